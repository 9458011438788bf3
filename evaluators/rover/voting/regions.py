"""Regions: stretches where annotations touch each other, with each voter's reading of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

from runtally.evaluators.rover.formats.spans import Range, Span, Spans, covered

IDENTICAL = "identical"
ONLY_SOME = "annotated by only some"
OTHER_LABEL = "different label"
NESTED = "nested"
OVERLAPPING = "overlapping"
OTHER_NUMBER = "different number of spans"

_VoterSpan = tuple[Span, int]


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


@dataclass(slots=True, eq=False)
class Region:
    """A stretch of text whose spans share characters, directly or through a chain.

    Attributes:
        ranges: Its characters. Only discontinuous spans give it more than one range.
        readings: The rival answers, best first.
        kind: How they differ, such as `NESTED`.
        voted: The outcome of the vote, which holds until someone decides.
        tied: The vote was a tie.
        doubt: Only on a proposal: the share of the string's occurrences that do not support it.
    """

    ranges: tuple[Range, ...]
    readings: Sequence[Reading]
    kind: str
    voted: Spans = ()
    tied: bool = False
    doubt: float | None = None

    @property
    def start(self) -> int:
        """The offset of its first character."""
        return self.ranges[0][0]

    @property
    def end(self) -> int:
        """The offset after its last character."""
        return self.ranges[-1][1]

    @property
    def margin(self) -> int:
        """How many more votes the first reading has than the second."""
        return self.readings[0].votes - (self.readings[1].votes if len(self.readings) > 1 else 0)

    @property
    def has_majority(self) -> bool:
        """True if more than half of the voters gave the first reading."""
        return 2 * self.readings[0].votes > self.voters

    @property
    def voters(self) -> int:
        """The number of voters who have a file for its document."""
        return sum([len(reading.systems) for reading in self.readings])

    def votes(self) -> dict[Span, int]:
        """Count the voters who gave each span, whatever else they gave."""
        votes: dict[Span, int] = {}
        for spans, systems, _ in self.readings:
            for span in spans if systems else ():
                votes[span] = votes.get(span, 0) + len(systems)
        return votes

    def shares(self) -> dict[Span, float]:
        """Give each span's `votes` as a share of the voters."""
        voters = self.voters
        return {span: votes / voters for span, votes in self.votes().items()}


def find_regions(ballots: Mapping[str, Sequence[Span]]) -> list[Region]:
    """Group a document's spans, given by voter, into regions that are yet to be voted on."""
    voters = list(ballots)

    @cache  # So that regions share these, of which a large corpus has millions.
    def named(bits: int) -> tuple[str, ...]:
        return tuple(name for voter, name in enumerate(voters) if bits >> voter & 1)

    claims = sorted(
        (span, voter) for voter, spans in enumerate(ballots.values()) for span in set(spans)
    )
    broken = any(span.fragments for span, _ in claims)
    regions = []
    for ranges, members in _group_discontinuous(claims) if broken else _group_contiguous(claims):
        given: list[Spans] = [()] * len(voters)
        for span, voter in members:
            given[voter] += (span,)
        backers: dict[Spans, int] = {}
        for voter, spans in enumerate(given):
            backers[spans] = backers.get(spans, 0) | 1 << voter
        readings = tuple(sorted(map(Reading, backers, map(named, backers.values())), key=_rank))
        regions.append(Region(ranges, readings, _classify(readings)))
    return regions


def _rank(reading: Reading) -> tuple[object, ...]:
    """Order readings by votes; then an entity before nothing, the first label, the first span."""
    spans = reading.spans
    return -len(reading.systems), not spans, sorted([(span.label, span) for span in spans])


def _group_contiguous(
    claims: list[_VoterSpan],
) -> Iterator[tuple[tuple[Range, ...], list[_VoterSpan]]]:
    """Yield the ranges and members of each region, from sorted spans without fragments."""
    first, start, reach = 0, 0, 0
    for index, (span, _) in enumerate(claims):
        if span.start >= reach:
            if index:
                yield ((start, reach),), claims[first:index]
            first, start = index, span.start
        if span.end > reach:
            reach = span.end
    if claims:
        yield ((start, reach),), claims[first:]


def _group_discontinuous(
    claims: list[_VoterSpan],
) -> Iterator[tuple[tuple[Range, ...], list[_VoterSpan]]]:
    """Do as `_group_contiguous` for any spans. What lies between fragments stays apart."""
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
    groups: dict[int, list[_VoterSpan]] = {}
    for index, claim in enumerate(claims):
        groups.setdefault(leader(index), []).append(claim)
    for members in groups.values():
        yield covered(span for span, _ in members), members


def _classify(readings: Sequence[Reading]) -> str:
    """Name the gravest difference between any two readings that have spans."""
    marked = [reading.spans for reading in readings if reading.spans]
    if len(marked) == 1:
        return IDENTICAL if len(readings) == 1 else ONLY_SOME
    if len({len(spans) for spans in marked}) > 1:
        return OTHER_NUMBER
    kind = OTHER_LABEL
    for these, those in combinations(marked, 2):
        for one, other in zip(these, those, strict=True):
            if one.ranges != other.ranges:
                if not (_holds(one, other) or _holds(other, one)):
                    return OVERLAPPING
                kind = NESTED
    return kind


def _holds(outer: Span, inner: Span) -> bool:
    """Tell whether one span lies wholly within another."""
    if not outer.fragments:
        return outer.start <= inner.start and inner.end <= outer.end
    return all(any(a <= c and d <= b for a, b in outer.fragments) for c, d in inner.ranges)
