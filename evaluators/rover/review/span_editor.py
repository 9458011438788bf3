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
    """Edits act on the `current` span. A discontinuous one moves its outermost bounds."""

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
        return self.spans[self.index] if self.spans else None

    @property
    def neighbours(self) -> list[Span]:
        """The entities of other regions that the draft reaches into."""
        others = self.state.reference(self.state.cover(self.region, tuple(self.spans)))
        return [span for span in others if not share_characters(span.ranges, self.region.ranges)]

    @property
    def displaced(self) -> list[Span]:
        taken = covered(self.spans)
        return [span for span in self.neighbours if share_characters(span.ranges, taken)]

    @property
    def result(self) -> Spans:
        if self.keeps_neighbours:
            return tuple(self.spans)
        return (*self.spans, *(span for span in self.neighbours if span not in self.displaced))

    def select(self, step: int) -> None:
        self.index = (self.index + step) % max(len(self.spans), 1)

    def relabel(self, label: str) -> None:
        if self.current:
            self.spans[self.index] = self.current._replace(label=label)

    def move_start(self, step: int) -> None:
        if span := self.current:
            (start, end), *rest = span.ranges
            if (moved := self._next(start, step, side=0)) < end:
                self.spans[self.index] = span_of(span.label, [(moved, end), *rest])

    def move_end(self, step: int) -> None:
        if span := self.current:
            *rest, (start, end) = span.ranges
            if (moved := self._next(end, step, side=1)) > start:
                self.spans[self.index] = span_of(span.label, [*rest, (start, moved)])

    def slide(self, step: int) -> None:
        """Both bounds, the leading one first so that the span never empties."""
        before = self.current
        first, second = (self.move_end, self.move_start)[::step]
        first(step)
        if self.current != before:
            second(step)

    def add(self) -> None:
        """On the word after the current span, from where it can be slid anywhere."""
        after = self.current.end if self.current else self.region.start
        words = self._words(after)
        later = (word for word in words if word[0] >= after)
        start, end = next(later, words[-1] if words else self.region.ranges[0])
        self.spans.append(Span(start, end, self.current.label if self.current else self._label))
        self.index = len(self.spans) - 1

    def remove(self) -> None:
        if self.spans:
            del self.spans[self.index]
            self.select(0)

    def _next(self, offset: int, step: int, side: int) -> int:
        if self.by_character:
            return min(max(offset + step, 0), len(self._text))
        bounds = [word[side] for word in self._words(offset)]
        place = bisect_right(bounds, offset) if step > 0 else bisect_left(bounds, offset) - 1
        return bounds[place] if 0 <= place < len(bounds) else offset

    def _words(self, offset: int) -> list[Range]:
        found = WORD.finditer(self._text, max(offset - _REACH, 0), offset + _REACH)
        return [word.span() for word in found]
