"""How labels are spelt: which spellings are one label, and labels that are numbers or sets."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from runtally.evaluators.checklist.shapes import SENTIMENT, Label

EMPTY_SET = "[]"
# What one number is the probability of, where the labels say.
AFFIRMATIVE = ("positive", "duplicate")

_ALIASES = {
    **{name[:3]: name for name in SENTIMENT},
    **dict.fromkeys(("duplicated", "duplicates", "paraphrase", "equivalent"), "duplicate"),
    **dict.fromkeys(
        ("non_duplicate", "not_duplicates", "not_paraphrase", "not_equivalent", "different"),
        "not_duplicate",
    ),
}
_LONGEST_SET = 10_000


@lru_cache(maxsize=4096)
def spelling(name: str) -> str:
    """Return the name without case and punctuation, and a set's members in one order."""
    name = name.strip().casefold()
    if (number := whole_number(name)) is not None:
        return str(number)
    if (members := set_members(name)) is not None:
        return set_name(map(spelling, members))
    # Signs are kept where they may be all that differs, as in -0.5 and 0.5.
    if re.fullmatch(r"[-+\d.]*\d|\W+", name):
        return name
    return re.sub(r"[\W_]+", "_", name).strip("_")


def canonical_name(name: str) -> str:
    """Return the name's spelling, with a known short form such as `pos` written out."""
    return _ALIASES.get(spelling(name), spelling(name))


def whole_number(value: object) -> int | None:
    """Return the integer that `2`, `2.0` or `"2.0"` stands for, and None for anything else."""
    text = str(value).strip().replace("\N{MINUS SIGN}", "-")
    found = re.fullmatch(r"([-+]?\d{1,9})(?:\.0+)?(?:[eE]\+?0+)?", text)
    return int(found[1]) if found else None


def set_members(text: str) -> list[str] | None:
    """Return the labels of a list that is written as JSON or Python writes it, or else None."""
    if not (text.startswith("[") and text.endswith("]") and len(text) <= _LONGEST_SET):
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            items = parse(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
        if isinstance(items, list) and all(isinstance(item, str | int | float) for item in items):
            return [
                str(item).strip() if (number := whole_number(item)) is None else str(number)
                for item in items
            ]
    return None


def set_name(members: Iterable[str]) -> str:
    """Return the one name of a set of labels. A set of one is named as its label is."""
    members = list(members)
    if not is_indicator_row(members):
        members = sorted(set(members), key=lambda name: (name.casefold(), name))
    if len(members) == 1:
        return members[0]
    items = [name if (number := whole_number(name)) is None else number for name in members]
    return json.dumps(items, ensure_ascii=False)


def is_indicator_row(members: list[str]) -> bool:
    """Whether the list has a 0 or a 1 for each label, so that its order matters."""
    return len(members) > 1 and {*members} <= {"0", "1"}


def set_label(
    members: Sequence[str], labels: Sequence[str], place_of: Callable[[Any], int]
) -> Label:
    """Make the label of a set in a multi-label suite, so that equal sets have equal labels.

    Args:
        members: Its labels' names or numbers, or a row with a 0 or a 1 for each of `labels`.
        labels: The suite's labels.
        place_of: Finds a name or a number among them.

    Returns:
        The number of its only label, or else the names of its labels as a JSON list.
    """
    given: list[Any] = [name if (n := whole_number(name)) is None else n for name in members]
    # Beside the labels 0 and 1 alone, [0, 1] is both of them.
    is_row = len(members) == len(labels) and {*labels} != {"0", "1"}
    if is_row and is_indicator_row(list(members)):
        given = [place for place, flag in enumerate(given) if flag]
    places = {place_of(member) for member in given}
    if len(places) == 1:
        return places.pop()
    return json.dumps(sorted(labels[place] for place in places), ensure_ascii=False)


def names_in(label: str) -> list[str]:
    """List the labels in a multi-label suite's set, given as a result shows it."""
    return json.loads(label) if set_members(label) is not None else [label]
