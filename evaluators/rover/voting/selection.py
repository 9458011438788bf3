"""Choosing a region's entities by their scores, for the votes that rate each span by itself."""

from collections.abc import Sequence
from functools import cache

from runtally.evaluators.rover.formats.spans import Span, Spans, share_characters
from runtally.evaluators.rover.voting.interface import Outcome
from runtally.evaluators.rover.voting.regions import Region

# Scores are compared to this many places, so that the order of a sum cannot break a tie.
PLACES = 9
_NOTHING, _OPEN_TIE = Outcome(()), Outcome((), tied=True)


def select(region: Region, scores: Sequence[float], least: float, omit_ties: bool) -> Outcome:
    """Accept the spans that score `least` or more, the best first, but never two rivals.

    Two spans are rivals if they share a character, unless they go together: at least half of those
    who gave one of them gave the other too. Whatever its score, a span is accepted if all voters
    gave it, or if most voters gave it together with an accepted span that it overlaps.

    It is a tie if a span scores as much as its best rival, or as the share of the voters who gave
    neither it nor a rival. A span below `least` ties only if nothing beats it, and is not
    accepted.

    Args:
        region: The region.
        scores: The score of each of its `spans`, rounded to `PLACES`.
        least: The lowest score that is accepted.
        omit_ties: Leave out the spans that are tied.
    """
    spans, backers, voters = region.spans, region.backers, region.voters
    votes = [bits.bit_count() for bits in backers]
    order = sorted(
        [(n < voters, -scores[at], -n, spans[at].label, at) for at, n in enumerate(votes)]
    )
    overlapping = _overlapping(spans)
    accepted: set[int] = set()
    tied: set[int] = set()
    beaten: set[int] = set()
    for _, _, _, _, at in order:
        if at in beaten:
            continue
        score, given = scores[at], backers[at]
        is_sure, is_level, rivals, spoken = votes[at] == voters, False, [], given
        for other in overlapping[at]:
            together = 2 * (given & backers[other]).bit_count()
            if together < votes[at] and together < votes[other]:
                rivals.append(other)
                spoken |= backers[other]
                is_level |= scores[other] == score and other not in beaten
            elif together > voters and other in accepted:
                is_sure = True
        nothing = _rounded_share(voters - spoken.bit_count(), voters)
        is_tied = not is_sure and (is_level or score == nothing) and score >= min(least, nothing)
        if is_tied:
            tied.add(at)
        if is_sure or score >= least:
            accepted.add(at)
        if is_sure or score >= least or is_tied:
            beaten.update(rivals)
    if not accepted:
        return _OPEN_TIE if tied else _NOTHING
    kept = [spans[at] for at in sorted(accepted) if not (omit_ties and at in tied)]
    return Outcome(tuple(kept), bool(tied))


def _overlapping(spans: Spans) -> list[list[int]]:
    """List, for each of some sorted spans, the indexes of those that share a character with it."""
    found: list[list[int]] = [[] for _ in spans]
    for at, span in enumerate(spans):
        for later in range(at + 1, len(spans)):
            other = spans[later]
            if other.start >= span.end:
                break
            if not (span.fragments or other.fragments) or share_characters(
                span.ranges, other.ranges
            ):
                found[at].append(later)
                found[later].append(at)
    return found


@cache
def _rounded_share(part: int, whole: int) -> float:
    return round(part / whole, PLACES)


def leaders(region: Region, scores: Sequence[float]) -> list[tuple[Span, float, int]]:
    """Return the spans that won, or else the best that did not, each with its score and votes."""
    rated = list(zip(region.spans, scores, map(int.bit_count, region.backers), strict=True))
    voted = set(region.voted)
    won = [one for one in rated if one[0] in voted]
    return won or [min(rated, key=lambda one: (-one[1], -one[2], one[0].label))]
