"""Regions: stretches where annotations touch each other, with each voter's reading of them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import combinations, compress
from operator import attrgetter, itemgetter, or_
from typing import NamedTuple

from runtally.evaluators.rover.formats.spans import Range, Span, Spans, covered

IDENTICAL = "identical"
ONLY_SOME = "annotated by only some"
OTHER_LABEL = "different label"
NESTED = "nested"
OVERLAPPING = "overlapping"
OTHER_NUMBER = "different number of spans"

# A span, with a bit set for each voter who gave it.
_Backed = tuple[Span, int]
# A document's spans are merged this many characters at a time, which bounds the memory needed.
_WINDOW = 1 << 16


class Reading(NamedTuple):
    """One answer for a region.

    Attributes:
        spans: Its entities, possibly none.
        systems: The voters who gave exactly those.
        grounds: Where it comes from, if no voter gave it.
    """

    spans: Spans
    systems: tuple[str, ...]
    grounds: str = ""

    @property
    def votes(self) -> int:
        """The number of voters who gave it."""
        return len(self.systems)


class Voters:
    """The voters on a document. A set of them is an integer, with a bit for each of the `names`.

    Attributes:
        everyone: The set of them all.
        named: Lists the names in a set. Regions share the results, as a large corpus has millions.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = listed = tuple(names)
        self.everyone = (1 << len(listed)) - 1
        self.named: Callable[[int], tuple[str, ...]] = cache(
            lambda bits: tuple(name for number, name in enumerate(listed) if bits >> number & 1)
        )


class Region:
    """A stretch of text whose spans share characters, directly or through a chain.

    Most regions of a run are never looked at, so their `readings` are made only on demand.

    Attributes:
        spans: The distinct spans that the voters gave, in order.
        backers: For each of those, the set of the `Voters` who gave it.
        start: The offset of its first character.
        end: The offset after its last character.
        kind: How its readings differ, such as `NESTED`.
        voted: The outcome of the vote, which holds until someone decides.
        tied: The vote was a tie.
        doubt: Only on a proposal: the share of the string's occurrences that do not support it.
    """

    __slots__ = (
        *("_ranges", "_readings", "_voters", "backers", "doubt", "end", "kind", "spans", "start"),
        *("tied", "voted"),
    )

    def __init__(
        self, spans: Spans, backers: tuple[int, ...], voters: Voters, start: int, end: int
    ) -> None:
        self.spans, self.backers, self._voters = spans, backers, voters
        self.start, self.end = start, end
        self.kind = ""
        self.voted: Spans = ()
        self.tied = False
        self.doubt: float | None = None
        self._ranges: tuple[Range, ...] = ()
        self._readings: Sequence[Reading] = ()

    @classmethod
    def of(cls, ranges: tuple[Range, ...], readings: Sequence[Reading], kind: str) -> "Region":
        """Make a region that the voters' spans do not give by themselves, such as a proposal."""
        voters = Voters(name for reading in readings for name in reading.systems)
        ballots = {name: reading.spans for reading in readings for name in reading.systems}
        backed = dict(backed_spans([ballots[name] for name in voters.names]))
        region = cls(tuple(backed), tuple(backed.values()), voters, ranges[0][0], ranges[-1][1])
        region._ranges, region._readings, region.kind = ranges, readings, kind
        return region

    @property
    def ranges(self) -> tuple[Range, ...]:
        """Its characters. Only discontinuous spans give it more than one range."""
        return self._ranges or ((self.start, self.end),)

    @property
    def readings(self) -> Sequence[Reading]:
        """The rival answers, best first."""
        self._readings = self._readings or self.count_readings()
        return self._readings

    def count_readings(self) -> list[Reading]:
        """Work out the voters' readings, best first, without keeping them."""
        groups = [self._voters.everyone]
        for backers in set(self.backers):
            groups = [part for bits in groups for part in (bits & backers, bits & ~backers) if part]
        readings = [
            Reading(
                tuple(compress(self.spans, [bits & backers for backers in self.backers])),
                self._voters.named(bits),
            )
            for bits in groups
        ]
        return sorted(readings, key=_rank)

    def offer(self, spans: Spans, grounds: str) -> None:
        """Add a reading that no voter gave, unless one did."""
        agreeing, offered = self._voters.everyone, set(spans)
        for span, backers in zip(self.spans, self.backers, strict=True):
            agreeing &= backers if span in offered else ~backers
        if not (agreeing and offered.issubset(self.spans)):
            self._readings = [*self.readings, Reading(spans, (), grounds)]

    @property
    def voters(self) -> int:
        """The number of voters who have a file for its document."""
        return len(self._voters.names)

    @property
    def margin(self) -> int:
        """How many more votes the first reading has than the second."""
        return margin_of(self.readings)

    @property
    def has_majority(self) -> bool:
        """True if more than half of the voters gave the first reading."""
        return 2 * self.readings[0].votes > self.voters

    def shares(self) -> list[float]:
        """Give, for each of its `spans`, the share of the voters who gave it."""
        voters = len(self._voters.names)
        return [backers.bit_count() / voters for backers in self.backers]


def margin_of(readings: Sequence[Reading]) -> int:
    """Return how many more votes the first of some readings has than the second."""
    return readings[0].votes - (readings[1].votes if len(readings) > 1 else 0)


def find_regions(ballots: Mapping[str, Sequence[Span]]) -> list[Region]:
    """Group a document's spans, given by voter, into regions that are yet to be voted on."""
    voters, backed = Voters(ballots), backed_spans(ballots.values())
    is_broken = any(any(map(attrgetter("fragments"), spans)) for spans in ballots.values())
    regions = (_group_discontinuous if is_broken else _group_contiguous)(backed, voters)
    for region in regions:
        region.kind = _kind(region, voters)
    return regions


def backed_spans(ballots: Iterable[Sequence[Span]]) -> Iterator[_Backed]:
    """Yield the distinct spans of some ballots in order, each with its voters."""
    ordered = [sorted(spans) for spans in ballots]
    last = max((spans[-1].start for spans in ordered if spans), default=-1)
    for low in range(0, last + 1, _WINDOW):
        backers: dict[Span, int] = {}
        for number, spans in enumerate(ordered):
            first, stop = (bisect_left(spans, (offset,)) for offset in (low, low + _WINDOW))
            bit = 1 << number
            for span in spans[first:stop]:
                backers[span] = backers.get(span, 0) | bit
        yield from sorted(backers.items(), key=itemgetter(0))


def _rank(reading: Reading) -> tuple[object, ...]:
    """Order readings by votes; then an entity before nothing, the first label, the first span."""
    spans = reading.spans
    return -len(reading.systems), not spans, sorted([(span.label, span) for span in spans])


def _group_contiguous(backed: Iterable[_Backed], voters: Voters) -> list[Region]:
    """Make the regions of sorted spans without fragments."""
    regions = []
    spans: list[Span] = []
    backers: list[int] = []
    reach = 0
    for span, bits in backed:
        if spans and span.start >= reach:
            regions.append(Region(tuple(spans), tuple(backers), voters, spans[0].start, reach))
            spans, backers = [], []
        spans.append(span)
        backers.append(bits)
        if span.end > reach:
            reach = span.end
    if spans:
        regions.append(Region(tuple(spans), tuple(backers), voters, spans[0].start, reach))
    return regions


def _group_discontinuous(backed: Iterable[_Backed], voters: Voters) -> list[Region]:
    """Do as `_group_contiguous` for any spans. What lies between fragments stays apart."""
    claims = list(backed)
    leaders = list(range(len(claims)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    pieces = sorted((*piece, n) for n, (span, _) in enumerate(claims) for piece in span.ranges)
    reach = previous = 0
    for start, end, index in pieces:
        if start < reach:
            leaders[leader(index)] = leader(previous)
        reach, previous = max(reach, end), index
    groups: dict[int, list[_Backed]] = {}
    for index, claim in enumerate(claims):
        groups.setdefault(leader(index), []).append(claim)
    regions = []
    for members in groups.values():
        spans, backers = zip(*members, strict=True)
        ranges = covered(spans)
        regions.append(Region(spans, backers, voters, ranges[0][0], ranges[-1][1]))
        regions[-1]._ranges = ranges
    return regions


def _kind(region: Region, voters: Voters) -> str:
    """Name the gravest difference between any two readings that have spans."""
    spans, backers = region.spans, region.backers
    if len(set(backers)) == 1:
        return IDENTICAL if backers[0] == voters.everyone else ONLY_SOME
    if sum(backers) == reduce(or_, backers):  # No voter gave two spans, so each is a reading.
        return _kind_of_pairs(combinations(spans, 2))
    marked = [reading.spans for reading in region.count_readings() if reading.spans]
    if len({len(spans) for spans in marked}) > 1:
        return OTHER_NUMBER
    return _kind_of_pairs(
        pair for these, those in combinations(marked, 2) for pair in zip(these, those, strict=True)
    )


def _kind_of_pairs(pairs: Iterable[tuple[Span, Span]]) -> str:
    """Name the gravest difference between the two spans of any pair."""
    kind = OTHER_LABEL
    for one, other in pairs:
        if one.start != other.start or one.end != other.end or one.fragments != other.fragments:
            if not (_holds(one, other) or _holds(other, one)):
                return OVERLAPPING
            kind = NESTED
    return kind


def _holds(outer: Span, inner: Span) -> bool:
    """Tell whether one span lies wholly within another."""
    if not outer.fragments:
        return outer.start <= inner.start and inner.end <= outer.end
    return all(any(a <= c and d <= b for a, b in outer.fragments) for c, d in inner.ranges)
