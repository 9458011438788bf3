"""One document's regions with the choices that stand on them: together, its reference."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.spans import (
    Range,
    Span,
    Spans,
    covered,
    merged,
    pack,
    share_characters,
    touching,
    without,
)
from runtally.evaluators.rover.voting.decision_log import LoggedChoice, SpanChoice
from runtally.evaluators.rover.voting.region_table import RegionTable
from runtally.evaluators.rover.voting.regions import Reading, Region
from runtally.plugin import short_digest

RegionStatus = Literal["open", "deferred", "conflict", "changed", "decided"]
UNPROPOSED = "annotated by no system"

_BUCKET_CHARACTERS = 128


class DocumentState:
    """The vote on a document, overlaid with people's choices.

    Attributes:
        document: The text and its annotations.
        regions: The voters' regions, then any that a choice made where no system marked anything.
        voters: Those who have a file for this document.
        choices: The standing choices, as an ordered set.
        outdated: The standing choices whose own words were edited since, likewise.
    """

    def __init__(self, document: Document, regions: RegionTable, voters: Sequence[str]) -> None:
        self.document = document
        self.regions = regions
        self.voters = tuple(voter for voter in voters if voter in document.answers)
        self.choices: dict[LoggedChoice, None] = {}
        self.outdated: dict[LoggedChoice, None] = {}
        self._buckets: dict[int, dict[LoggedChoice, None]] = defaultdict(dict)

    def set_standing(self, choice: LoggedChoice, stands: bool) -> None:
        """Add a choice that stands, or remove one that does not."""
        if not choice.covers:
            self.outdated.pop(choice, None)
            if stands and choice.outdated is not None:
                self.outdated[choice] = None
                self._ensure_region(choice.outdated)
            return
        for held in (self.choices, *map(self._buckets.__getitem__, _buckets(choice.reach))):
            if stands:
                held[choice] = None
            else:
                held.pop(choice, None)
        if stands:
            for ranges in (choice.covers, *(span.ranges for span in choice.spans or ())):
                self._ensure_region(ranges)

    def _ensure_region(self, ranges: Sequence[Range]) -> None:
        """Add a region where there is none, so that the panel can reach a choice there."""
        if ranges and not self.regions_on(ranges):
            self.regions.append(Region.of(merged(ranges), [Reading((), self.voters)], UNPROPOSED))

    def regions_on(self, ranges: Iterable[Range]) -> list[Region]:
        """Return the regions that share a character with some ranges."""
        return [self.regions[number] for number in self.regions.numbers_on(ranges)]

    def _numbers_with_choices(self) -> set[int]:
        """Return the numbers of the regions in which the vote may not stand."""
        return set(self.regions.numbers_on(p for choice in self.choices for p in choice.covers))

    def choices_on(self, ranges: Sequence[Range]) -> list[LoggedChoice]:
        """Return the standing choices that cover a character of some ranges."""
        return [r for r in self._choices_near(ranges) if share_characters(r.covers, ranges)]

    def is_in_force(self, choice: LoggedChoice) -> bool:
        """True unless the choice is undone, replaced, deferred or contradicted by another."""
        return (
            choice in self.choices
            and choice.spans is not None
            and all(_agree(choice, other) for other in self.choices_on(choice.covers))
        )

    def status(self, region: Region) -> RegionStatus:
        """Say how far a region is decided. It is `changed` if its readings differ since then."""
        choices = self.choices_on(region.ranges)
        decisions = [choice for choice in choices if choice.spans is not None]
        if not decisions:
            return "deferred" if choices else "open"
        if not all(map(self.is_in_force, decisions)):
            return "conflict"
        informed = any(map(self.saw_these_readings, decisions))
        return "decided" if informed else "changed"

    def tie(self, region: Region) -> tuple[bool, bool]:
        """Return whether a region is a tie, as a conflict is too, and whether that is open."""
        if not self.choices:
            return region.tied, region.tied
        status = self.status(region)
        if status == "changed" and region.tied:
            # A region that has grown past its choices has a part that nobody has judged.
            choices = [r for r in self.choices_on(region.ranges) if r.spans is not None]
            judged = merged(piece for choice in choices for piece in choice.covers)
            return True, merged([*judged, *region.ranges]) != judged
        is_tie = region.tied or status == "conflict"
        return is_tie, is_tie and status != "decided"

    def ties(self) -> Iterator[tuple[int, bool]]:
        """Yield the start of each region that is a `tie`, and whether that is open."""
        regions, with_choices = self.regions, self._numbers_with_choices()
        for number, (_, tied) in enumerate(regions.outcomes):
            is_tie, is_open = self.tie(regions[number]) if number in with_choices else (tied, tied)
            if is_tie:
                yield regions.starts[number], is_open

    def undecided_spans(self, region: Region) -> Spans:
        """Return the entities that won a region, but for those that a choice overrules."""
        if not self.choices:
            return region.voted
        choices = self.choices_on(region.ranges)
        judged = [
            piece for choice in choices if self.is_in_force(choice) for piece in choice.covers
        ]
        if not judged:
            return region.voted
        return tuple(span for span in region.voted if not share_characters(span.ranges, judged))

    def reference(self, within: Sequence[Range] | None = None) -> list[Span]:
        """Return the reference's entities in order: all, or those that touch some ranges."""
        regions = self.regions
        if within is None:
            near, choices = self._numbers_with_choices(), list(self.choices)
            others = (won for n, (won, _) in enumerate(regions.outcomes) if n not in near)
            spans = {span for won in others for span in won}
        else:
            near, choices = set(regions.numbers_on(within)), self._choices_near(within)
            spans = set()
        spans.update(span for number in near for span in self.undecided_spans(regions[number]))
        spans.update(span for r in choices if self.is_in_force(r) for span in r.spans or ())
        return sorted(s for s in spans if within is None or share_characters(s.ranges, within))

    def cover(self, region: Region, spans: Spans, *, keep: bool = False) -> tuple[Range, ...]:
        """Return the ranges that a choice of `spans` for a region would decide.

        They are the region, the spans, and the other regions that those reach into. With `keep`,
        those other regions are left out instead.
        """
        reached = covered(spans)
        others = [p for one in self.regions_on(reached) if one is not region for p in one.ranges]
        return merged(
            [*region.ranges, *(without(reached, others) if keep else [*reached, *others])]
        )

    def remainder(self, choice: LoggedChoice, covers: Sequence[Range]) -> SpanChoice | None:
        """Return what is left of a choice when a new one takes `covers`, if anything is.

        A region that would lose one of its entities is not left, but goes back to the vote.
        """
        if choice.spans is None:
            return None
        lost = touching(choice.spans, without(covers, without(covers, choice.covers)))
        spoilt = [piece for region in self.regions_on(covered(lost)) for piece in region.ranges]
        left = without(choice.covers, [*covers, *covered(lost), *spoilt])
        spans = tuple(span for span in touching(choice.spans, left) if span not in lost)
        if not (spans or self.regions_on(left)):
            return None
        informed = self.saw_these_readings(choice)
        return SpanChoice(left, spans, self.fingerprint(left) if informed else choice.readings)

    def saw_these_readings(self, choice: LoggedChoice) -> bool:
        """Tell whether a choice was made on the readings that are there now."""
        return choice.readings == self.fingerprint(choice.covers, choice.shift)

    def to_decide_again(self) -> list[LoggedChoice]:
        """Return the choices whose words were edited, unless the new words are decided."""
        return [
            choice
            for choice in self.outdated
            if all(other.spans is None for other in self.choices_on(choice.outdated or ()))
        ]

    def outdated_on(self, ranges: Sequence[Range]) -> list[LoggedChoice]:
        """Return the choices whose edited words became part of some ranges."""
        return [r for r in self.outdated if share_characters(r.outdated or (), ranges)]

    def fingerprint(self, ranges: Sequence[Range], shift: int = 0) -> str:
        """Hash the readings and votes on some ranges, whatever the systems' names or order.

        The offsets are hashed as they were before an edit moved them by `shift`.
        """
        return short_digest(
            sorted(
                (
                    [[label, *(n - shift for n in ends)] for label, *ends in pack(reading.spans)],
                    reading.votes,
                )
                for region in self.regions_on(ranges)
                for reading in region.readings
                if reading.spans and reading.systems
            )
        )

    def _choices_near(self, ranges: Sequence[Range]) -> list[LoggedChoice]:
        """Look up the choices that may touch some ranges, without going through them all."""
        if not self.choices:
            return []
        return list({choice: None for n in _buckets(ranges) for choice in self._buckets.get(n, ())})


def _agree(one: LoggedChoice, other: LoggedChoice) -> bool:
    """Tell whether two choices have the same entities where both decide."""
    if one is other or one.spans is None or other.spans is None:
        return True
    shared = without(one.covers, without(one.covers, other.covers))
    return touching(one.spans, shared) == touching(other.spans, shared)


def _buckets(ranges: Iterable[Range]) -> list[int]:
    """Number the blocks of text that some ranges touch, by which choices are indexed."""
    size = _BUCKET_CHARACTERS
    return [n for start, end in ranges for n in range(start // size, (end - 1) // size + 1)]


def choices_in_force(
    documents: Iterable[Document], standing: Sequence[LoggedChoice]
) -> list[LoggedChoice]:
    """Return the standing choices that neither defer nor are contradicted, without any vote."""
    decided = {choice.decision.subject for choice in standing}
    states = {
        document.digest: DocumentState(document, RegionTable(), ())
        for document in documents
        if document.digest in decided
    }
    for choice in standing:
        states[choice.decision.subject].set_standing(choice, True)
    return [choice for choice in standing if states[choice.decision.subject].is_in_force(choice)]
