"""Choosing a region's entities by their scores, for the votes that rate each span by itself."""

from collections.abc import Mapping

from runtally.evaluators.rover.formats.spans import Span, share_characters
from runtally.evaluators.rover.voting.interface import Outcome
from runtally.evaluators.rover.voting.regions import Region

# Scores are compared to this many places, so that the order of a sum cannot break a tie.
PLACES = 9


def select(region: Region, scores: Mapping[Span, float], least: float, omit_ties: bool) -> Outcome:
    """Accept the spans that score `least` or more, the best first, but never two rivals.

    Two spans are rivals if they share a character, unless they go together: at least half of those
    who gave one of them gave the other too. Whatever its score, a span is accepted if all voters
    gave it, or if most voters gave it together with an accepted span that it overlaps.

    It is a tie if a span scores as much as its best rival, or as the share of the voters who gave
    neither it nor a rival. A span below `least` ties only if nothing beats it, and is not
    accepted.

    Args:
        region: The region, with the voters' readings.
        scores: The score of each span in those readings, rounded to `PLACES`.
        least: The lowest score that is accepted.
        omit_ties: Leave out the spans that are tied.
    """
    if len(region.readings) == 1:
        return Outcome(region.readings[0].spans)
    votes, voters = region.votes(), region.voters
    order = sorted(votes, key=lambda s: (votes[s] < voters, -scores[s], -votes[s], s.label, s))
    together = _votes_together(region)
    accepted: list[Span] = []
    tied: set[Span] = set()
    beaten: set[Span] = set()
    for span in order:
        if span in beaten:
            continue
        score = scores[span]
        overlapped = [other for other in order if other != span and _overlap(span, other)]
        rivals = {
            other
            for other in overlapped
            if 2 * together.get((span, other), 0) < min(votes[span], votes[other])
        }
        is_sure = votes[span] == voters or any(
            2 * together.get((span, other), 0) > voters for other in overlapped if other in accepted
        )
        silent = sum(
            len(systems)
            for spans, systems, _ in region.readings
            if span not in spans and rivals.isdisjoint(spans)
        )
        nothing = round(silent / voters, PLACES)
        is_level = score == nothing or any(scores[other] == score for other in rivals - beaten)
        is_tied = is_level and not is_sure and (score >= least or score >= nothing)
        if is_tied:
            tied.add(span)
        if is_sure or score >= least:
            accepted.append(span)
        if is_sure or score >= least or is_tied:
            beaten |= rivals
    kept = [span for span in accepted if not (omit_ties and span in tied)]
    return Outcome(tuple(sorted(kept)), bool(tied))


def _overlap(one: Span, other: Span) -> bool:
    if one.start >= other.end or other.start >= one.end:
        return False
    return not (one.fragments or other.fragments) or share_characters(one.ranges, other.ranges)


def _votes_together(region: Region) -> dict[tuple[Span, Span], int]:
    """Count the voters who gave both of two spans that overlap, for each order of the two."""
    together: dict[tuple[Span, Span], int] = {}
    for spans, systems, _ in region.readings:
        for index, one in enumerate(spans):
            for other in spans[index + 1 :]:
                if other.start >= one.end:
                    break
                for pair in ((one, other), (other, one)):
                    together[pair] = together.get(pair, 0) + len(systems)
    return together


def leaders(region: Region, scores: Mapping[Span, float]) -> list[Span]:
    """Return the spans that explain an outcome: those that won, or else the best that did not."""
    return [*region.voted] or sorted(scores, key=lambda span: (-scores[span], span))[:1]
