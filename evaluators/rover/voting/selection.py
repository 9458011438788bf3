"""Choosing a region's entities by their scores, for the votes that rate each span by itself."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from runtally.evaluators.rover.formats.span_table import (
    Floats,
    Integers,
    SpanTable,
    each,
    pairs_in_ranges,
    ranks,
    touch,
)
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.voting.ballots import count_voters
from runtally.evaluators.rover.voting.region_block import RegionBlock
from runtally.evaluators.rover.voting.regions import NOTHING, OPEN_TIE, Outcome, Region

# Scores are compared to this many places, so that the order of a sum cannot break a tie.
PLACES = 9

# Two arrays of rows, sorted by the first.
_Pairs = tuple[Integers, Integers]


def select(
    block: RegionBlock, scores: Iterable[float], least: float, omit_ties: bool
) -> list[Outcome]:
    """Accept the spans that score `least` or more, the best first, but never two rivals.

    Two spans are rivals if they share a character, unless they go together: at least half of those
    who gave one of them gave the other too. Whatever its score, a span is accepted if all voters
    gave it, or if most voters gave it together with an accepted span that it overlaps.

    It is a tie if a span scores as much as its best rival, or as the share of the voters who gave
    neither it nor a rival. A span below `least` ties only if nothing beats it, and is not
    accepted.

    Args:
        block: Some regions.
        scores: The score of each of their `spans`, rounded to `PLACES`.
        least: The lowest score that is accepted.
        omit_ties: Leave out the spans that are tied.

    Returns:
        Each region's outcome.
    """
    accepted, tied = _Contest(block).play(np.fromiter(scores, float), least)
    region, outcomes = block.region_numbers(), [NOTHING] * len(block)
    for number in each(region[list(tied)]):
        outcomes[number] = OPEN_TIE
    kept = np.array(sorted(accepted - tied if omit_ties else accepted), np.int64)
    winners = defaultdict(list)
    for number, span in zip(each(region[kept]), block.spans.take(kept), strict=True):
        winners[number].append(span)
    for number, spans in winners.items():
        outcomes[number] = Outcome(tuple(spans), outcomes[number].tied)
    return outcomes


class _Contest:
    """The spans of one block of a document, and which of them are in each other's way."""

    def __init__(self, block: RegionBlock) -> None:
        self._spans, self._backers = block.spans, block.backers
        self._votes, self._voters = count_voters(block.backers), len(block.voters.names)
        one, other = _overlapping(block.spans, block.region_numbers())
        together = 2 * count_voters(self._backers[one] & self._backers[other])
        are_rivals = (together < self._votes[one]) & (together < self._votes[other])
        self._rivals = _both_ways(one[are_rivals], other[are_rivals])
        # Companions are those that most voters gave together.
        are_companions = together > self._voters
        self._companions = _both_ways(one[are_companions], other[are_companions])

    def play(self, scores: Floats, least: float) -> tuple[set[int], set[int]]:
        """Go through the spans, the best first, and return the rows accepted and those tied."""
        is_level = scores[self._rivals[0]] == scores[self._rivals[1]]
        level_rivals = self._rivals[0][is_level], self._rivals[1][is_level]
        nothing = self._share_for_nothing()
        is_unanimous, is_enough = self._votes == self._voters, scores >= least
        may_tie, ties_with_nothing = scores >= np.minimum(least, nothing), scores == nothing

        # Any other span can neither win nor tie, whatever happens around it.
        contends = is_unanimous | is_enough | ties_with_nothing
        contends[level_rivals[0]] |= may_tie[level_rivals[0]]
        contends[self._companions[0]] = True
        rows = contends.nonzero()[0]
        labels = ranks(self._spans.label[rows])
        rows = rows[np.lexsort((labels, -self._votes[rows], -scores[rows], ~is_unanimous[rows]))]

        accepted, tied, beaten = set[int](), set[int](), set[int]()
        flags = (each(flag[rows]) for flag in (is_unanimous, is_enough, may_tie, ties_with_nothing))
        others = (_partners(p, rows) for p in (self._rivals, level_rivals, self._companions))
        for row, unanimous, enough, can_tie, as_nothing, rivals, equals, companions in zip(
            each(rows), *flags, *others, strict=True
        ):
            if row in beaten:
                continue
            is_sure = unanimous or not accepted.isdisjoint(companions)
            is_tied = can_tie and not is_sure and (as_nothing or not beaten.issuperset(equals))
            if is_tied:
                tied.add(row)
            if is_sure or enough:
                accepted.add(row)
            if is_sure or enough or is_tied:
                beaten.update(rivals)
        return accepted, tied

    def _share_for_nothing(self) -> Floats:
        """Give, for each span, the share of the voters who gave neither it nor a rival."""
        spoken, voters = self._backers.copy(), self._voters
        np.bitwise_or.at(spoken, self._rivals[0], self._backers[self._rivals[1]])
        shares = np.array([round(silent / voters, PLACES) for silent in range(voters)])
        return shares[voters - count_voters(spoken)]


def _overlapping(spans: SpanTable, region: Integers) -> tuple[Integers, Integers]:
    """Pair each span with the later ones of its region that share a character with it."""
    # With each region moved past the one before it, all the starts are in order.
    shift = region * spans.end.max(initial=0)
    stop = (spans.start + shift).searchsorted(spans.end + shift)
    one, other = pairs_in_ranges(np.arange(1, len(spans) + 1), stop)
    touching = touch(spans, one, spans, other)
    return one[touching], other[touching]


def _both_ways(one: Integers, other: Integers) -> _Pairs:
    """List each pair a second time, the other way round."""
    first = np.concatenate([one, other])
    order = first.argsort(kind="stable")
    return first[order], np.concatenate([other, one])[order]


def _partners(pairs: _Pairs, rows: Integers) -> Iterator[Iterable[int]]:
    """Yield, for each of some rows, the rows that it is paired with."""
    first, stop = pairs[0].searchsorted(rows), pairs[0].searchsorted(rows, "right")
    return map(pairs[1].data.__getitem__, map(slice, each(first), each(stop)))


def leaders(region: Region, scores: Sequence[float]) -> list[tuple[Span, float, int]]:
    """Return the spans that won, or else the best that did not, each with its score and votes."""
    rated = list(zip(region.spans, scores, map(int.bit_count, region.backers), strict=True))
    voted = set(region.voted)
    won = [one for one in rated if one[0] in voted]
    return won or [min(rated, key=lambda one: (-one[1], -one[2], one[0].label))]


def score_in_words(score: float, least: float) -> str:
    """Give a span's score, and the score that it would need if that is too low to be accepted."""
    if score >= least:
        return f"scores {score:.2f}"
    shown = min(score, least - 0.01)  # Rounded up, it would seem to be enough.
    return f"scores {shown:.2f}, but needs {least:.2f} to enter the reference"
