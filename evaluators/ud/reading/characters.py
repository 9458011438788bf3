"""Finds spaces and decomposed Unicode in forms and lemmas, without testing every word."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from runtally.evaluators.ud.reading.columns import Array, Texts, concatenated, distinct
from runtally.evaluators.ud.reading.fields import SPACES

# The first bytes of every space, and of every character that NFC can change or compose with.
_IS_SUSPECT_BYTE = bytes(
    b in (0x20, 0xC2) or (b >= 0xCC and b not in (0xD0, 0xD1)) for b in range(256)
)


class UnicodeScan:
    """The few rows of a column that could hold a space, or that NFC could change."""

    def __init__(self, texts: Texts) -> None:
        marked = np.frombuffer(concatenated(texts).translate(_IS_SUSPECT_BYTE), bool)
        ends = np.cumsum(pc.binary_length(texts).to_numpy())
        self._rows = np.unique(np.searchsorted(ends, np.flatnonzero(marked), side="right"))
        self._values, self._locations = distinct(texts.take(self._rows))

    @property
    def has_spaces(self) -> bool:
        """Whether any value holds a space of any kind."""
        return re.search(SPACES, "".join(self._values)) is not None

    def rows_where(self, test: Callable[[str], bool]) -> Array:
        """Return the rows that pass `test`, which only spaces or normalisation may make true."""
        passes = np.array([test(value) for value in self._values], bool)
        return np.asarray(self._rows[passes[self._locations]])


def is_decomposed(value: str) -> bool:
    """Say whether Unicode's NFC would change the value."""
    return not unicodedata.is_normalized("NFC", value)


def is_padded(value: str) -> bool:
    """Say whether the value begins or ends with white space."""
    return value != value.strip()


def is_white(value: str) -> bool:
    """Say whether the value is nothing but spaces."""
    return re.fullmatch(f"{SPACES}+", value) is not None


def without_spaces(forms: Texts) -> Texts:
    """Remove spaces of every kind from each form, as the CoNLL 2018 alignment does."""
    return pc.replace_substring_regex(forms, SPACES, "")
