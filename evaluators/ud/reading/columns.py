"""Text columns without an object for each word."""

import unicodedata
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Array = NDArray[Any]
# A pyarrow array of strings.
Texts = Any


def slice_texts(data: bytes, starts: Array, ends: Array) -> Texts:
    """The slices of `data`, which must be in order, as one column."""
    offsets = np.empty(2 * len(starts), np.int32)
    offsets[0::2], offsets[1::2] = starts, ends
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    slices_and_gaps = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
    return pc.take(slices_and_gaps, np.arange(0, len(offsets), 2), boundscheck=False)


def concatenated(texts: Texts) -> bytes:
    """All of a column's values, end to end."""
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return b""
    bounds = np.frombuffer(offsets, np.int32)
    return bytes(data[bounds[texts.offset] : bounds[texts.offset + len(texts)]])


def to_mask(mask: Any) -> Array:
    return np.array(mask.to_numpy(zero_copy_only=False))


def equal(left: Texts, right: Texts | str) -> Array:
    return to_mask(pc.equal(left, right))


def distinct(texts: Texts) -> tuple[list[Any], Array]:
    """The distinct values, and each row's place among them."""
    encoded = pc.dictionary_encode(texts)
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def narrow(numbers: Array) -> Array:
    """Numbers from 0 up in the fewest bytes: ten million words must fit in memory twice."""
    return np.asarray(numbers, np.min_scalar_type(int(numbers.max(initial=0))))


def segment_of(bounds: Array) -> Array:
    """For items in consecutive runs with these bounds, the run of each."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def index_in_segment(lengths: Array) -> Array:
    """0, 1, ... within each of consecutive runs of these lengths."""
    starts: Array = np.repeat(np.cumsum(lengths) - lengths, lengths)
    return np.arange(len(starts)) - starts


def factorize(keys: Iterable[Hashable]) -> Array:
    """Equal keys get equal numbers, and None gets -1."""
    seen: dict[Hashable, int] = {}
    numbers = [-1 if key is None else seen.setdefault(key, len(seen)) for key in keys]
    return np.array(numbers, np.int32)


class Vocabulary:
    """A number for each value of a column with few distinct ones, which is then studied once."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    @property
    def values(self) -> list[str]:
        return list(self._numbers)

    def encode(self, values: list[str], rows: Array) -> Array:
        known = self._numbers
        numbers = [known.setdefault(unicodedata.normalize("NFC", v), len(known)) for v in values]
        codes: Array = narrow(np.array(numbers))[rows]
        return codes

    def map(self, function: Callable[[str], Any], kind: Any = bool) -> Array:
        return np.array([function(value) for value in self._numbers], kind)

    def classes(self, key: Callable[[str], Hashable]) -> Array:
        return factorize(map(key, self._numbers))


@dataclass(frozen=True)
class Vocabularies:
    """Shared by the files that are compared, so that equal numbers mean equal text."""

    upos: Vocabulary = field(default_factory=Vocabulary)
    xpos: Vocabulary = field(default_factory=Vocabulary)
    feats: Vocabulary = field(default_factory=Vocabulary)
    head: Vocabulary = field(default_factory=Vocabulary)
    deprel: Vocabulary = field(default_factory=Vocabulary)
    deps: Vocabulary = field(default_factory=Vocabulary)
