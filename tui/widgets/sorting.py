"""The order of a table's cells, by what they show."""

import re
from typing import Any

_PERCENT = re.compile(r"(-?\d+(?:\.\d+)?)%")
_QUANTITY = re.compile(r"([-+<]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)( ms| s| to \S+| of \d+)?")

SortKey = tuple[int, float, tuple[Any, ...]]


def sort_key(text: str) -> SortKey:
    """Make a key that sorts percentages and quantities by size, then words (2 before 10)."""
    from natsort import natsort_key

    text = text.strip().lstrip("*✓▁▂▃▄▅▆▇█ ")
    words = natsort_key(text.casefold())
    if found := _PERCENT.search(text):
        return 0, float(found[1]), words
    if found := _QUANTITY.fullmatch(text):
        return 0, float(found[1].lstrip("<")) / (1000 if found[2] == " ms" else 1), words
    return 1, 0, words
