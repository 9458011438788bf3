"""A reading while someone edits it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from runtally.evaluators.rover.formats.spans import (
    Range,
    Span,
    Spans,
    covered,
    share_characters,
    span_of,
)
from runtally.evaluators.rover.formats.words import WORD
from runtally.evaluators.rover.voting.document_state import DocumentState
from runtally.evaluators.rover.voting.regions import Region

# How far from a bound to look for the next word.
_REACH = 2000


class SpanEditor:
    """The spans of a reading, with the edits that the panel offers.

    Edits act on the `current` span, and a discontinuous one moves its outermost bounds. A `step` is
    1 for forward and -1 for back.

    Args:
        state: The document.
        region: The region that is being decided.
        spans: The reading to start from. If it is empty, one span covers the region.
        label: The label for a span that has no other to copy.

    Attributes:
        index: The place of the current span in `spans`.
        by_character: Bounds move by characters, and not by words.
        keeps_neighbours: Entities of other regions stay, even where the spans overlap them.
    """

    def __init__(
        self, state: DocumentState, region: Region, spans: Sequence[Span], label: str
    ) -> None:
        self.state, self.region = state, region
        self.spans = list(spans) or [Span(*region.ranges[0], label)]
        self.index = 0
        self.by_character = False
        self.keeps_neighbours = any(r.reach != r.covers for r in state.choices_on(region.ranges))
        self._label = label
        self._text = state.document.text

    @property
    def current(self) -> Span | None:
        """The span that edits act on, or None if all were removed."""
        return self.spans[self.index] if self.spans else None

    @property
    def neighbours(self) -> list[Span]:
        """The entities of other regions that the spans reach into."""
        others = self.state.reference(self.state.cover(self.region, tuple(self.spans)))
        return [span for span in others if not share_characters(span.ranges, self.region.ranges)]

    @property
    def displaced(self) -> list[Span]:
        """The neighbours that share a character with an edited span."""
        taken = covered(self.spans)
        return [span for span in self.neighbours if share_characters(span.ranges, taken)]

    @property
    def result(self) -> Spans:
        """The spans to decide on: the edited ones, and the neighbours that must be restated."""
        if self.keeps_neighbours:
            return tuple(self.spans)
        return (*self.spans, *(span for span in self.neighbours if span not in self.displaced))

    def select(self, step: int) -> None:
        """Make the next or the previous span the current one."""
        self.index = (self.index + step) % max(len(self.spans), 1)

    def relabel(self, label: str) -> None:
        """Give the current span another label."""
        if self.current:
            self.spans[self.index] = self.current._replace(label=label)

    def move_start(self, step: int) -> None:
        """Move the current span's start, unless that would empty it."""
        if span := self.current:
            (start, end), *rest = span.ranges
            if (moved := self._next(start, step, side=0)) < end:
                self.spans[self.index] = span_of(span.label, [(moved, end), *rest])

    def move_end(self, step: int) -> None:
        """Move the current span's end, unless that would empty it."""
        if span := self.current:
            *rest, (start, end) = span.ranges
            if (moved := self._next(end, step, side=1)) > start:
                self.spans[self.index] = span_of(span.label, [*rest, (start, moved)])

    def slide(self, step: int) -> None:
        """Move both bounds, the leading one first so that the span never empties."""
        before = self.current
        first, second = (self.move_end, self.move_start)[::step]
        first(step)
        if self.current != before:
            second(step)

    def add(self) -> None:
        """Add a span on the word after the current one, and make it current."""
        after = self.current.end if self.current else self.region.start
        words = self._words(after)
        later = (word for word in words if word[0] >= after)
        start, end = next(later, words[-1] if words else self.region.ranges[0])
        self.spans.append(Span(start, end, self.current.label if self.current else self._label))
        self.index = len(self.spans) - 1

    def remove(self) -> None:
        """Delete the current span."""
        if self.spans:
            del self.spans[self.index]
            self.select(0)

    def _next(self, offset: int, step: int, side: int) -> int:
        """Return the next place for a bound. `side` is 0 for a start and 1 for an end."""
        if self.by_character:
            return min(max(offset + step, 0), len(self._text))
        bounds = [word[side] for word in self._words(offset)]
        place = bisect_right(bounds, offset) if step > 0 else bisect_left(bounds, offset) - 1
        return bounds[place] if 0 <= place < len(bounds) else offset

    def _words(self, offset: int) -> list[Range]:
        """Return the ranges of the words near an offset."""
        found = WORD.finditer(self._text, max(offset - _REACH, 0), offset + _REACH)
        return [word.span() for word in found]
