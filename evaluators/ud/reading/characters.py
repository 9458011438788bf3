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
        self._rows = np.flatnonzero(
            np.diff(np.searchsorted(np.flatnonzero(marked), ends), prepend=0)
        )
        self._values, self._locations = distinct(texts.take(self._rows))
        # Most files are tidy, and one test of all the values together shows it.
        self._joined = "\0".join(["", *self._values, ""])

    @property
    def has_spaces(self) -> bool:
        """Whether any value holds a space of any kind."""
        return re.search(SPACES, self._joined) is not None

    def white_rows(self) -> Array:
        """Return the rows that are nothing but spaces."""
        return self._rows_where(is_white, re.search(f"\0{SPACES}+\0", self._joined) is not None)

    def padded_rows(self) -> Array:
        """Return the rows that begin or end with white space."""
        return self._rows_where(
            is_padded, re.search(r"\0(?:\s|(?<=\s\0))", self._joined) is not None
        )

    def decomposed_rows(self) -> Array:
        """Return the rows that NFC would change."""
        return self._rows_where(is_decomposed, is_decomposed(self._joined))

    def _rows_where(self, test: Callable[[str], bool], may_pass: bool) -> Array:
        if not may_pass:
            return self._rows[:0]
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
