"""Unicode in forms and lemmas. Each distinct character is looked at once, and then few rows."""

import re
import unicodedata

import numpy as np
import pyarrow.compute as pc

from runtally.evaluators.ud.columns import Array, Texts, distinct, joined
from runtally.evaluators.ud.fields import SPACES

# Korean vowels and finals compose with what precedes them, though they are no marks.
_JAMO = range(0x1161, 0x11C3)


class Characters:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._points = np.frombuffer(joined(texts).decode().encode("utf-32-le"), np.uint32)
        self._alphabet = "".join(map(chr, np.flatnonzero(np.bincount(self._points)).tolist()))

    @property
    def has_spaces(self) -> bool:
        return re.search(SPACES, self._alphabet) is not None

    def decomposed_rows(self) -> Array:
        """The rows that NFC would change."""
        suspects = [ord(letter) for letter in self._alphabet if _may_change(letter)]
        if not suspects:
            return np.empty(0, int)
        ends = np.cumsum(pc.utf8_length(self._texts).to_numpy())
        hits = np.flatnonzero(np.isin(self._points, suspects))
        rows = np.unique(np.searchsorted(ends, hits, side="right"))
        values, places = distinct(self._texts.take(rows))
        changes = np.array([not unicodedata.is_normalized("NFC", value) for value in values])
        return np.asarray(rows[changes[places]])


def without_spaces(forms: Texts) -> Texts:
    return pc.replace_substring_regex(forms, SPACES, "")


def _may_change(letter: str) -> bool:
    is_mark = unicodedata.category(letter).startswith("M") or ord(letter) in _JAMO
    return is_mark or not unicodedata.is_normalized("NFC", letter)
