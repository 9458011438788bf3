"""True and false positives and false negatives, by line and label.

All of a cell's counts are fields of one integer, so that adding an entity is a single addition.
"""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.brat import Annotations
from runtally.evaluators.rover.scoring.matching import BITS, EVERY_MODE, match, match_strays

FIELDS = 3 * len(BITS)
_WIDTH = 32
_TP, _FP, _FN = range(3)

# The packed counts of each label on one line.
Cell = dict[str, int]


def field(number: int) -> int:
    """Return the integer that adds one to a field of packed counts."""
    return 1 << _WIDTH * number


@cache
def _increments(first: int) -> tuple[list[int], list[int]]:
    """Tabulate what an entity of the reference, and of the system, adds for each set of modes."""
    places = [(bit, first + 3 * number) for number, bit in enumerate(BITS)]
    masks = range(EVERY_MODE + 1)
    return (
        [sum(field(at + (_TP if mask & bit else _FN)) for bit, at in places) for mask in masks],
        [sum(field(at + _FP) for bit, at in places if not mask & bit) for mask in masks],
    )


def count(
    cells: Sequence[Cell],
    first: int,
    document: Document,
    reference: Annotations,
    answer: Annotations,
    threshold: float,
) -> None:
    """Match a system's entities with a reference's, and add the counts to each line's cell.

    A true positive goes to the line and label of the reference's entity, as a false negative does.

    Args:
        cells: One for each line of the document.
        first: The first of the `FIELDS` fields to add to: tp, fp and fn for each mode in turn.
        document: The text.
        reference: The gold or the vote.
        answer: The system's annotations.
        threshold: How alike the texts of an approximate match must be.
    """
    modes = match(reference.spans, answer.spans, document.words, threshold)
    strays = match_strays(reference.strays, answer.strays)
    bounds = document.bounds
    for side, annotations in enumerate((reference, answer)):
        increments = _increments(first)[side]
        spans = [*annotations.spans, *annotations.strays]
        for (start, _, label, _), matched in zip(spans, modes[side] + strays[side], strict=True):
            if increment := increments[matched]:
                cell = cells[bisect_right(bounds, start)]
                cell[label] = cell.get(label, 0) + increment


def unpacked(packed: int, size: int) -> tuple[int, ...]:
    """Split packed counts into their first `size` fields."""
    return tuple(memoryview(packed.to_bytes(size * _WIDTH // 8, "little")).cast("I"))
