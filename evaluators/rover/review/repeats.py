"""Other places with the same string as a region, to which a decision on it can be copied."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from runtally.evaluators.rover.formats.spans import Span, Spans, covered, span_of
from runtally.evaluators.rover.review.queue_entry import UNDECIDED, QueueEntry


class Copy(NamedTuple):
    """A decision as it would be in another place.

    Attributes:
        entry: The region there.
        spans: Its entities, with that place's offsets.
        is_identical: The string has the same case there, and the voters gave the same readings.
    """

    entry: QueueEntry
    spans: Spans
    is_identical: bool


def likeness(entry: QueueEntry) -> Hashable:
    """Return what identical places have in common: the string and the readings, not their votes."""
    shift = -entry.region.start
    readings = (
        r.spans for r in entry.region.readings if r.systems or entry.region.doubt is not None
    )
    return entry.text, frozenset(tuple([_moved(s, shift) for s in spans]) for spans in readings)


class Repeats:
    """Finds the undecided places that have a region's string, in any case."""

    def __init__(self, entries: Iterable[QueueEntry]) -> None:
        self._places: dict[str, list[QueueEntry]] = defaultdict(list)
        for entry in entries:
            self._places[entry.text.casefold()].append(entry)

    def others(self, entry: QueueEntry) -> list[QueueEntry]:
        """List the other undecided places with this string. Two identical files count as one."""
        places = {_place(entry): entry}
        for other in self._places.get(entry.text.casefold(), ()):
            if other.queue in UNDECIDED and len(other.text) == len(entry.text):
                places.setdefault(_place(other), other)
        return list(places.values())[1:]

    def copies(self, entry: QueueEntry, spans: Spans) -> list[Copy]:
        """Fit a region's chosen entities to the `others`: the identical first, in the texts' order.

        An entity may reach out of the region. It is then copied only to places that have the same
        words around them, and no other region or decision there.
        """
        text, key, copies = entry.state.document.text, likeness(entry), []
        words = [span.words(text).casefold() for span in spans]
        for other in self.others(entry):
            state, region = other.state, other.region
            moved = tuple(_moved(span, region.start - entry.region.start) for span in spans)
            if (
                all(span.start >= 0 for span in moved)
                and [span.words(state.document.text).casefold() for span in moved] == words
                and state.regions_on(covered(moved)) in ([], [region])
                and not state.choices_on(state.cover(region, moved))
            ):
                copies.append(Copy(other, moved, likeness(other) == key))
        return sorted(
            copies,
            key=lambda c: (not c.is_identical, c.entry.state.document.number, c.entry.region.start),
        )


def _place(entry: QueueEntry) -> tuple[str, int]:
    return entry.state.document.digest, entry.region.start


def _moved(span: Span, shift: int) -> Span:
    if not span.fragments:
        return Span(span.start + shift, span.end + shift, span.label)
    return span_of(span.label, [(start + shift, end + shift) for start, end in span.fragments])
