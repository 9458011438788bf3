"""Matching a system's entities one to one with a reference's, in every mode at once."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from runtally.evaluators.rover.formats.span_table import (
    Integers,
    SpanTable,
    each,
    pairs_in_ranges,
    touch,
)
from runtally.evaluators.rover.formats.spans import Span

MODES = ("exact", "overlap", "approx", "exact.unlabelled", "overlap.unlabelled")
EXACT, OVERLAP, APPROX, SAME_BOUNDS, ANY_OVERLAP = BITS = (16, 4, 8, 2, 1)
EVERY_MODE = sum(BITS)


def match(
    reference: SpanTable, answer: SpanTable, words: Callable[[Span], str], least: float
) -> tuple[Integers, Integers]:
    """Pair a system's entities with a reference's, one to one, in each of the `MODES`.

    Each mode's matching is a largest one, so no order of lines or ids can change its size.

    Args:
        reference: Its entities, sorted.
        answer: The system's entities, sorted.
        words: Gives an entity's text.
        least: How alike the texts of an approximate match must be, up to 1.

    Returns:
        For each entity of the reference, and then of the answer, the `BITS` of the modes in which
        it has a partner.
    """
    left, right = _overlapping(reference, answer)
    modes = _allowed_modes(reference.take(left), answer.take(right), words, least)
    found, given = np.zeros(len(reference), np.int64), np.zeros(len(answer), np.int64)
    # Most pairs compete with no other, and so are matched in every mode that allows them.
    is_alone = (np.bincount(left)[left] == 1) & (np.bincount(right)[right] == 1)
    found[left[is_alone]] = given[right[is_alone]] = modes[is_alone]
    # Of the rest, closer pairs are tried first, so that labels are credited where they agree.
    order = np.lexsort((right, left, -modes))
    order = order[~is_alone[order]]
    for bit in BITS if len(order) else ():
        allowed = order[modes[order] & bit > 0]
        edges = list(zip(each(left[allowed]), each(right[allowed]), strict=True))
        left_of = _largest_matching(edges)
        found[list(left_of.values())] |= bit
        given[list(left_of)] |= bit
    return found, given


def match_strays(reference: Sequence[Span], answer: Sequence[Span]) -> tuple[list[int], list[int]]:
    """Do as `match` does for spans that cover no text, which match only an identical one."""

    def twinned(these: Sequence[Span], those: Sequence[Span]) -> list[int]:
        left = Counter(those)
        marks = []
        for span in these:
            marks.append(EVERY_MODE if left[span] > 0 else 0)
            left[span] -= 1
        return marks

    return twinned(reference, answer), twinned(answer, reference)


def _overlapping(reference: SpanTable, answer: SpanTable) -> tuple[Integers, Integers]:
    """Pair the rows of two sorted tables whose entities share a character."""
    # Either the answer's entity starts within the reference's, or that starts later within it.
    left, right_within = pairs_in_ranges(
        answer.start.searchsorted(reference.start), answer.start.searchsorted(reference.end)
    )
    right, left_within = pairs_in_ranges(
        reference.start.searchsorted(answer.start, "right"),
        reference.start.searchsorted(answer.end),
    )
    left, right = np.concatenate([left, left_within]), np.concatenate([right_within, right])
    touching = touch(reference, left, answer, right)
    return left[touching], right[touching]


def _allowed_modes(
    these: SpanTable, those: SpanTable, words: Callable[[Span], str], least: float
) -> Integers:
    """Give, row by row, the `BITS` of the modes in which two overlapping entities may be paired."""
    same_label, same_bounds = these.label == those.label, these.has_bounds_of(those)
    modes: Integers = ANY_OVERLAP + OVERLAP * same_label + SAME_BOUNDS * same_bounds
    modes[same_label & same_bounds] = EVERY_MODE
    for row in each((same_label & ~same_bounds).nonzero()[0]):
        if _alike(words(these[row]), words(those[row]), least):
            modes[row] |= APPROX
    return modes


def _alike(one: str, other: str, least: float) -> bool:
    """Tell whether two texts are close enough, by edit distance, for an approximate match.

    This is floating point, as in BRATEval, so a likeness of exactly 0.8 falls short of 0.8.
    """
    allowed = math.floor((1 - least) * max(len(one), len(other)))
    return bool(one) and Levenshtein.distance(one, other, score_cutoff=allowed) <= allowed


def _largest_matching(edges: Sequence[tuple[int, int]]) -> dict[int, int]:
    """Choose as many (left, right) edges as share no end, and map each one's right to its left.

    They are taken greedily in their order, and then grown along augmenting paths.
    """
    right_of: dict[int, int] = {}
    left_of: dict[int, int] = {}
    for left, right in edges:
        if left not in right_of and right not in left_of:
            right_of[left], left_of[right] = right, left
    if len(left_of) == len(edges):
        return left_of
    partners = defaultdict(list)
    for left, right in edges:
        partners[left].append(right)
    # What a failed search reached leads nowhere for any later one either.
    reached_from: dict[int, int] = {}
    for origin in [left for left in partners if left not in right_of]:
        waiting, free, visited = [origin], None, []
        while waiting and free is None:
            left = waiting.pop()
            for right in partners[left]:
                if right not in reached_from:
                    reached_from[right] = left
                    visited.append(right)
                    if right not in left_of:
                        free = right
                        break
                    waiting.append(left_of[right])
        if free is not None:
            while free is not None:
                left = reached_from[free]
                left_of[free] = left
                right_of[left], free = free, right_of.get(left)
            for right in visited:
                del reached_from[right]
    return left_of
