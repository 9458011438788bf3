"""Finding the regions in one block of a document, as arrays."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from runtally.evaluators.rover.formats.span_table import (
    Floats,
    Integers,
    SpanTable,
    begins_run,
    each,
)
from runtally.evaluators.rover.formats.spans import Range, Span, covered
from runtally.evaluators.rover.voting.ballots import Ballots, count_voters
from runtally.evaluators.rover.voting.kinds import name_kinds
from runtally.evaluators.rover.voting.regions import Region


class RegionBlock:
    """Groups some ballots' spans into regions, which are numbered from 0 in the order of the text.

    Attributes:
        voters: Those who have a file for the document.
        spans: The distinct spans that they gave, region by region and in order within each.
        backers: For each span, the set of the voters who gave it.
        kinds: For each region, how its readings differ.
    """

    def __init__(self, ballots: Ballots) -> None:
        distinct, places = ballots.spans.distinct()
        region = _number_regions(distinct)
        order = region.argsort(kind="stable")
        rows = order.argsort(kind="stable")[places]
        self.voters, self.spans = ballots.voters, distinct.take(order)
        self.backers = ballots.backers(rows, len(distinct))
        self.kinds = name_kinds(
            self.spans, region[order], self.backers, self.voters.everyone, (ballots.voter, rows)
        )
        # Region n has the rows from _bounds[n] up to _bounds[n + 1].
        self._bounds = np.append(0, np.bincount(region).cumsum())

    def __len__(self) -> int:
        return len(self.kinds)

    def region_numbers(self) -> Integers:
        """Give, for each of the `spans`, the number of its region."""
        return np.arange(len(self)).repeat(np.diff(self._bounds))

    def shares(self) -> Floats:
        """Give, for each of the `spans`, the share of the voters who gave it."""
        return count_voters(self.backers) / len(self.voters.names)

    def starts(self) -> Integers:
        """Give, for each region, the offset of its first character."""
        return self.spans.start.take(self._bounds[:-1])

    def pieces(self) -> Iterator[tuple[int, int, int]]:
        """Yield the start and end of each stretch of text that a region has, and its number."""
        start, end, row, stretch = _stretches(self.spans)
        first = begins_run(stretch).nonzero()[0]
        columns = start[first], np.maximum.reduceat(end, first), self.region_numbers()[row[first]]
        return zip(*map(each, columns), strict=True)

    def make_regions(self, first: int = 0, stop: int | None = None) -> Iterator[Region]:
        """Make an object for each region, or for those from the number `first` up to `stop`."""
        kinds = self.kinds[first:stop]
        bounds = self._bounds[first : first + len(kinds) + 1]
        rows = slice(bounds[0], bounds[-1])
        spans, backers = iter(self.spans.take(rows)), iter(self.backers[rows])
        for kind, size in zip(kinds, each(np.diff(bounds)), strict=True):
            own = tuple(islice(spans, size))
            yield Region(own, tuple(islice(backers, size)), self.voters, _ranges(own), kind)


def _ranges(spans: Sequence[Span]) -> tuple[Range, ...]:
    """Return the characters of a region's spans."""
    starts, ends, _, fragments = zip(*spans, strict=True)
    return covered(spans) if any(fragments) else ((starts[0], max(ends)),)


def _stretches(spans: SpanTable) -> tuple[Integers, Integers, Integers, Integers]:
    """Find the unbroken stretches of text whose fragments share characters, through any chain.

    Returns:
        For each fragment, in the order of the text: its start, its end, its span's row, and the
        number of its stretch. A continuous span is one fragment.
    """
    is_broken = spans.is_discontinuous()
    whole = (~is_broken).nonzero()[0]
    fragments = [(*piece, n) for n in each(is_broken.nonzero()[0]) for piece in spans.fragments[n]]
    columns = np.concatenate(
        [[spans.start[whole], spans.end[whole], whole], np.array(fragments, int).reshape(-1, 3).T],
        axis=1,
    )
    start, end, row = columns[:, columns[0].argsort(kind="stable")]
    begins = np.ones(len(start), bool)
    begins[1:] = start[1:] >= np.maximum.accumulate(end)[:-1]
    return start, end, row, begins.cumsum() - 1


def _number_regions(spans: SpanTable) -> Integers:
    """Give each span the number of its region: a stretch, or those that fragments link together."""
    _, _, row, stretch = _stretches(spans)
    stretch_of_span = np.empty(len(spans), np.int64)
    stretch_of_span[row] = stretch
    # A union-find, in which each stretch leads to an earlier one of its region or to itself.
    leaders = np.arange(len(row))

    def leader(number: int) -> int:
        while leaders[number] != number:
            leaders[number] = leaders[leaders[number]]
            number = leaders[number]
        return number

    is_link = stretch != stretch_of_span[row]
    for linked in zip(stretch[is_link], stretch_of_span[row[is_link]], strict=True):
        earlier, later = sorted(map(leader, linked))
        leaders[later] = earlier
    is_leader = leaders == np.arange(len(row))
    for number in each((~is_leader).nonzero()[0]):
        leaders[number] = leader(number)
    region: Integers = (is_leader.cumsum() - 1)[leaders[stretch_of_span]]
    return region
