"""Matching a system's entities one to one with a reference's, in every mode at once."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from rapidfuzz.distance import Levenshtein

from runtally.evaluators.rover.formats.spans import Span, share_characters

MODES = ("exact", "overlap", "approx", "exact.unlabelled", "overlap.unlabelled")
EXACT, OVERLAP, APPROX, SAME_BOUNDS, ANY_OVERLAP = BITS = (16, 4, 8, 2, 1)
EVERY_MODE = sum(BITS)

# The modes in which two entities may be paired, and their places in the two lists.
_Pair = tuple[int, int, int]


def match(
    reference: Sequence[Span], answer: Sequence[Span], words: Callable[[Span], str], least: float
) -> tuple[list[int], list[int]]:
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
    # Closer pairs are tried first, so that labels are credited where they agree.
    pairs = sorted(_candidates(reference, answer, words, least), key=lambda pair: -pair[0])
    found, given = [0] * len(reference), [0] * len(answer)
    for bit in BITS:
        for right, left in _largest_matching([(i, j) for modes, i, j in pairs if modes & bit]):
            found[left] |= bit
            given[right] |= bit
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


def _candidates(
    reference: Sequence[Span], answer: Sequence[Span], words: Callable[[Span], str], least: float
) -> list[_Pair]:
    """List the pairs of entities that share a character, with the modes that allow each."""
    pairs = []
    reaching: list[int] = []
    entered, size = 0, len(answer)
    for left, span in enumerate(reference):
        start, end, label, fragments = span
        while entered < size and answer[entered].start < end:
            reaching.append(entered)
            entered += 1
        reaching = [right for right in reaching if answer[right].end > start]
        for right in reaching:
            other = answer[right]
            if other == span:
                modes = EVERY_MODE
            elif other.start >= end or (
                (fragments or other.fragments) and not share_characters(span.ranges, other.ranges)
            ):
                continue
            elif other.label == label:
                alike = _alike(words(span), words(other), least)
                modes = ANY_OVERLAP | OVERLAP | (APPROX if alike else 0)
            elif other.start == start and other.end == end and other.fragments == fragments:
                modes = ANY_OVERLAP | SAME_BOUNDS
            else:
                modes = ANY_OVERLAP
            pairs.append((modes, left, right))
    return pairs


def _alike(one: str, other: str, least: float) -> bool:
    """Tell whether two texts are close enough, by edit distance, for an approximate match.

    This is floating point, as in BRATEval, so a likeness of exactly 0.8 falls short of 0.8.
    """
    allowed = math.floor((1 - least) * max(len(one), len(other)))
    return bool(one) and Levenshtein.distance(one, other, score_cutoff=allowed) <= allowed


def _largest_matching(edges: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Choose as many (left, right) edges as share no end, and return them as (right, left).

    They are taken greedily in their order, and then grown along augmenting paths.
    """
    right_of: dict[int, int] = {}
    left_of: dict[int, int] = {}
    for left, right in edges:
        if left not in right_of and right not in left_of:
            right_of[left], left_of[right] = right, left
    if len(left_of) == len(edges):
        return list(left_of.items())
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
    return list(left_of.items())
