"""True and false positives and false negatives, by line and label.

All of a cell's counts are fields of one integer, so that adding an entity is a single addition.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice

import numpy as np

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.brat import Annotations
from runtally.evaluators.rover.formats.span_table import Integers, Objects, each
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
def _increments(first: int) -> Objects:
    """Tabulate what an entity of the reference, and of the system, adds for each set of modes."""
    places = [(bit, first + 3 * number) for number, bit in enumerate(BITS)]
    masks = range(EVERY_MODE + 1)
    found = [sum(field(at + (_TP if mask & bit else _FN)) for bit, at in places) for mask in masks]
    given = [sum(field(at + _FP) for bit, at in places if not mask & bit) for mask in masks]
    return np.array([found, given], object)


def count(
    document: Document,
    references: Mapping[int, Annotations | None],
    answer: Annotations,
    threshold: float,
) -> Iterator[Cell]:
    """Match a system's entities with each reference's, and yield the counts of each line in turn.

    A true positive goes to the line and label of the reference's entity, as a false negative does.

    Args:
        document: The text.
        references: The gold or the vote or both, each under the first of its `FIELDS` fields: tp,
            fp and fn for each mode in turn. One that is None adds nothing.
        answer: The system's annotations.
        threshold: How alike the texts of an approximate match must be.
    """
    rows, sizes = _increments_by_line(document, references, answer, threshold)
    for size in each(sizes):
        cell: Cell = {}
        for label, increment in islice(rows, size):
            cell[label] = cell.get(label, 0) + increment
        yield cell


def _increments_by_line(
    document: Document,
    references: Mapping[int, Annotations | None],
    answer: Annotations,
    threshold: float,
) -> tuple[Iterator[tuple[str, int]], Integers]:
    """Return each entity's label and what it adds, line by line, and how many each line has."""
    starts, labels, added = [np.empty(0, np.int64)], [np.empty(0, object)], [np.empty(0, object)]
    for first, reference in references.items():
        if reference is None:
            continue
        modes = match(reference.spans, answer.spans, document.words, threshold)
        strays = match_strays(reference.strays, answer.strays)
        for side, spans in enumerate((reference.scored(), answer.scored())):
            table = _increments(first)[side]
            increments = np.concatenate([table[modes[side]], table[strays[side]]])
            counts = increments.astype(bool)
            starts.append(spans.start[counts])
            labels.append(spans.label[counts])
            added.append(increments[counts])
    order, sizes = document.order_by_line(np.concatenate(starts))
    return zip(np.concatenate(labels)[order], np.concatenate(added)[order], strict=True), sizes


def unpacked(packed: int, size: int) -> tuple[int, ...]:
    """Split packed counts into their first `size` fields."""
    return tuple(memoryview(packed.to_bytes(size * _WIDTH // 8, "little")).cast("I"))
