"""Helpers for NumPy and Arrow columns, and the vocabularies that code text as numbers."""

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
    """Make a text column of slices of `data`, which must be in order and not overlap."""
    offsets = np.empty(2 * len(starts), np.int32)
    offsets[0::2], offsets[1::2] = starts, ends
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    slices_and_gaps = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
    return pc.take(slices_and_gaps, np.arange(0, len(offsets), 2), boundscheck=False)


def concatenated(texts: Texts) -> bytes:
    """Return all of a text column's values, end to end, as UTF-8."""
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return b""
    bounds = np.frombuffer(offsets, np.int32)
    return bytes(data[bounds[texts.offset] : bounds[texts.offset + len(texts)]])


def to_mask(mask: Any) -> Array:
    """Copy an Arrow array of booleans into a NumPy array that may be changed."""
    return np.array(mask.to_numpy(zero_copy_only=False))


def equal(left: Texts, right: Texts | str) -> Array:
    """Compare a text column with another, or with one string, row by row."""
    return to_mask(pc.equal(left, right))


def distinct(texts: Texts) -> tuple[list[Any], Array]:
    """Return a column's distinct values, and each row's index among them."""
    encoded = pc.dictionary_encode(texts)
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def narrow(numbers: Array) -> Array:
    """Store non-negative integers in the fewest bytes, so that large files fit in memory."""
    return np.asarray(numbers, np.min_scalar_type(int(numbers.max(initial=0))))


def segment_of(bounds: Array) -> Array:
    """Number each item by the segment that holds it: bounds 0, 2, 3 give 0, 0, 1."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def index_in_segment(lengths: Array) -> Array:
    """Number each item within its segment: lengths 2, 3 give 0, 1, 0, 1, 2."""
    starts: Array = np.repeat(np.cumsum(lengths) - lengths, lengths)
    return np.arange(len(starts)) - starts


def factorize(keys: Iterable[Hashable]) -> Array:
    """Number the keys from 0, so that equal keys get equal numbers. None gets -1."""
    seen: dict[Hashable, int] = {}
    numbers = [-1 if key is None else seen.setdefault(key, len(seen)) for key in keys]
    return np.array(numbers, np.int32)


class Vocabulary:
    """Gives a code to each distinct value of a column, so that each is examined only once."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._numbers = {value: code for code, value in enumerate(values)}

    @property
    def values(self) -> list[str]:
        """The values, in the order of their codes."""
        return list(self._numbers)

    def encode(self, values: list[str], rows: Array) -> Array:
        """Return each row's code, given the output of `distinct`. New values are added, as NFC."""
        known = self._numbers
        numbers = [known.setdefault(unicodedata.normalize("NFC", v), len(known)) for v in values]
        codes: Array = narrow(np.array(numbers))[rows]
        return codes

    def map(self, function: Callable[[str], Any], kind: Any = bool) -> Array:
        """Apply `function` to each value, giving an array of type `kind` that codes index."""
        return np.array([function(value) for value in self._numbers], kind)

    def classes(self, key: Callable[[str], Hashable]) -> Array:
        """Give each code a number, which is shared by the values that have the same `key`."""
        return factorize(map(key, self._numbers))


@dataclass(frozen=True)
class Vocabularies:
    """A vocabulary for each coded column.

    The files that are compared share one, so that equal codes mean equal text.
    """

    upos: Vocabulary = field(default_factory=Vocabulary)
    xpos: Vocabulary = field(default_factory=Vocabulary)
    feats: Vocabulary = field(default_factory=Vocabulary)
    head: Vocabulary = field(default_factory=Vocabulary)
    deprel: Vocabulary = field(default_factory=Vocabulary)
    deps: Vocabulary = field(default_factory=Vocabulary)

    def branch(self) -> "Vocabularies":
        """Make a copy for one more file, whose new values the other files need not be tested on."""
        return Vocabularies(**{name: Vocabulary(own.values) for name, own in vars(self).items()})
