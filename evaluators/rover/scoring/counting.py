"""True and false positives and false negatives, by line and label.

All of a cell's counts are fields of one integer, so that adding an entity is a single addition.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import islice

import numpy as np

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.brat import Annotations
from runtally.evaluators.rover.formats.span_table import Integers, Objects, SpanTable, each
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
    """Match a system's entities with each reference's, and give the counts of each line in turn.

    A true positive goes to the line and label of the reference's entity, as a false negative does.

    Args:
        document: The text.
        references: The gold or the vote or both, each under the first of its `FIELDS` fields: tp,
            fp and fn for each mode in turn. One that is None adds nothing.
        answer: The system's annotations.
        threshold: How alike the texts of an approximate match must be.
    """
    starts, labels, added = [], [], []
    for first, reference in references.items():
        if reference is None:
            continue
        for side, spans, modes in _matched(document, reference, answer, threshold):
            increments = _increments(first)[side][modes]
            counts = increments.astype(bool)
            starts.append(spans.start[counts])
            labels.append(spans.label[counts])
            added.append(increments[counts])
    if not starts:
        return ({} for _ in document.lines)
    order, sizes = document.order_by_line(np.concatenate(starts))
    rows = zip(np.concatenate(labels)[order], np.concatenate(added)[order], strict=True)
    return (_cell(islice(rows, size)) for size in each(sizes))


def _matched(
    document: Document, reference: Annotations, answer: Annotations, threshold: float
) -> Iterator[tuple[int, SpanTable, Integers]]:
    """Yield tables of entities with their side, 0 for the reference, and the modes matched."""
    found, given = match(reference.spans, answer.spans, document.words, threshold)
    yield from ((0, reference.spans, found), (1, answer.spans, given))
    if reference.strays or answer.strays:
        strays = reference.strays, answer.strays
        for side, modes in enumerate(match_strays(*strays)):
            yield side, SpanTable.of(strays[side]), np.array(modes, np.int64)


def _cell(increments: Iterable[tuple[str, int]]) -> Cell:
    """Add up what the entities of one line count for, by label."""
    cell: Cell = {}
    for label, increment in increments:
        cell[label] = cell.get(label, 0) + increment
    return cell


def unpacked(packed: int, size: int) -> tuple[int, ...]:
    """Split packed counts into their first `size` fields."""
    return tuple(memoryview(packed.to_bytes(size * _WIDTH // 8, "little")).cast("I"))
