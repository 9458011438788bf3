"""Regions: stretches where annotations touch each other, with each voter's reading of them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from runtally.evaluators.rover.formats.spans import Range, Span, Spans
from runtally.evaluators.rover.voting.ballots import Voters


class Outcome(NamedTuple):
    """The entities that win a region, in order, and whether a person should break a tie there."""

    spans: Spans
    tied: bool = False


# Most regions of a noisy corpus have one of these two outcomes, and share it.
NOTHING, OPEN_TIE = Outcome(()), Outcome((), tied=True)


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


class Region:
    """A stretch of text whose spans share characters, directly or through a chain.

    Most regions of a run are never looked at, so their `readings` are made only on demand.

    Attributes:
        spans: The distinct spans that the voters gave, in order.
        backers: For each of those, the set of the `Voters` who gave it.
        start: The offset of its first character.
        end: The offset after its last character.
        kind: How its readings differ, such as `kinds.NESTED`.
        voted: The outcome of the vote, which holds until someone decides.
        tied: The vote was a tie.
        doubt: Only on a proposal: the share of the string's occurrences that do not support it.
    """

    __slots__ = (
        *("_ranges", "_readings", "_voters", "backers", "doubt", "end", "kind", "spans", "start"),
        *("tied", "voted"),
    )

    def __init__(
        self,
        spans: Spans,
        backers: tuple[int, ...],
        voters: Voters,
        ranges: tuple[Range, ...],
        kind: str,
    ) -> None:
        self.spans, self.backers, self._voters = spans, backers, voters
        self.start, self.end = ranges[0][0], ranges[-1][1]
        self.kind = kind
        self.voted: Spans = ()
        self.tied = False
        self.doubt: float | None = None
        self._ranges = ranges if len(ranges) > 1 else ()
        self._readings: Sequence[Reading] = ()

    @classmethod
    def of(cls, ranges: tuple[Range, ...], readings: Sequence[Reading], kind: str) -> "Region":
        """Make a region that the voters' spans do not give by themselves, such as a proposal."""
        voters = Voters(name for reading in readings for name in reading.systems)
        ballots = [reading.spans for reading in readings for _ in reading.systems]
        backers: dict[Span, int] = defaultdict(int)
        for number, ballot in enumerate(ballots):
            for span in ballot:
                backers[span] |= 1 << number
        spans = tuple(sorted(backers))
        region = cls(spans, tuple(backers[span] for span in spans), voters, ranges, kind)
        region._readings = readings
        return region

    @property
    def ranges(self) -> tuple[Range, ...]:
        """Its characters. Only discontinuous spans give it more than one range."""
        return self._ranges or ((self.start, self.end),)

    @property
    def readings(self) -> Sequence[Reading]:
        """The rival answers, best first."""
        self._readings = self._readings or self._count_readings()
        return self._readings

    def _count_readings(self) -> list[Reading]:
        """Work out the voters' readings, best first."""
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

    def settle(self, outcome: Outcome, grounds: str) -> None:
        """Take the vote's outcome. If no voter gave it, it becomes a reading on `grounds`."""
        self.voted, self.tied = outcome
        if not self.voted:
            return
        agreeing, offered = self._voters.everyone, set(self.voted)
        for span, backers in zip(self.spans, self.backers, strict=True):
            agreeing &= backers if span in offered else ~backers
        if not (agreeing and offered.issubset(self.spans)):
            self._readings = [*self.readings, Reading(self.voted, (), grounds)]

    @property
    def voters(self) -> int:
        """The number of voters who have a file for its document."""
        return len(self._voters.names)

    @property
    def margin(self) -> int:
        """How many more votes the first reading has than the second."""
        first, *others = self.readings
        return first.votes - (others[0].votes if others else 0)

    @property
    def has_majority(self) -> bool:
        """True if more than half of the voters gave the first reading."""
        return 2 * self.readings[0].votes > self.voters

    def shares(self) -> list[float]:
        """Give, for each of its `spans`, the share of the voters who gave it."""
        voters = len(self._voters.names)
        return [backers.bit_count() / voters for backers in self.backers]


def _rank(reading: Reading) -> tuple[object, ...]:
    """Order readings by votes; then an entity before nothing, the first label, the first span."""
    spans = reading.spans
    return -len(reading.systems), not spans, sorted([(span.label, span) for span in spans])
