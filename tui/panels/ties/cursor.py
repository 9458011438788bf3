"""Where a person is in the panel: the queue, the region, and the reading at the pointer."""

from bisect import bisect_left, bisect_right

from runtally.evaluators.rover.formats.spans import Spans, touching
from runtally.evaluators.rover.review.queue_entry import QueueEntry
from runtally.evaluators.rover.review.session import QUEUES, WORK_QUEUES, ReviewSession
from runtally.tui.panels.ties import drawing


class Cursor:
    """Moves through a session's queues. It begins in `queue`, or else in the most urgent.

    Attributes:
        queue: The name of the open queue.
        entry: The region that is shown, or None if that queue is empty.
        pointer: The index of the reading at the pointer.
        repeats: In how many other places the region's string is disputed.
    """

    def __init__(self, session: ReviewSession, queue: str | None) -> None:
        self._session = session
        self.entry: QueueEntry | None = None
        self.pointer = self._usual_pointer = self.repeats = 0
        self.open(queue or self.most_urgent() or "ties")

    def most_urgent(self) -> str | None:
        """Name the most urgent queue that has work left."""
        queues = self._session.queues
        return next((name for name in (*WORK_QUEUES, "deferred") if queues[name]), None)

    def open(self, queue: str) -> None:
        """Go to a queue's first region."""
        self.queue = queue
        self._show_from(0)

    def turn(self, step: int) -> None:
        """Open the next or the previous queue that is not empty."""
        names = [name for name in QUEUES if self._session.queues[name] or name == self.queue]
        self.open(names[(names.index(self.queue) + step) % len(names)])

    def step(self, step: int) -> None:
        """Go to the queue's next or previous region."""
        queue = self._session.queues[self.queue]
        if self.entry and queue:
            number = self._session.position(self.entry, self.queue)
            place = bisect_right(queue, number) if step > 0 else bisect_left(queue, number) - 1
            self.show(self._session.entry_at(queue[place % len(queue)], self.queue))

    def show_after(self, entry: QueueEntry) -> None:
        """Go to the region that follows one in the queue, even if that has left it."""
        self._show_from(self._session.position(entry, self.queue) + 1)

    def show(self, entry: QueueEntry | None) -> None:
        """Go to a region, with the pointer on the reading that won the vote."""
        self.entry, self.pointer = entry, 0
        offered = [reading.spans for reading in entry.region.readings] if entry else []
        if entry and entry.region.doubt is None and entry.region.voted in offered:
            # An open tie that is left out has not been won by "no entity".
            is_omitted = entry.region.tied and not entry.region.voted
            self.pointer = 0 if is_omitted else offered.index(entry.region.voted)
        self.repeats = len(self._session.repeats.others(entry)) if entry else 0
        self._usual_pointer = self.pointer

    def point(self, step: int) -> None:
        """Move the pointer by some readings, from the last to the first again."""
        if self.entry:
            self.pointer = (self.pointer + step) % len(drawing.offers(self.entry))

    def pointed_spans(self) -> Spans:
        """Return the reading at the pointer, or the region's decision if that has not moved."""
        entry = self.entry
        assert entry is not None
        ranges = entry.region.ranges
        if entry.queue in ("decided", "changed") and self.pointer == self._usual_pointer:
            decided = {s for choice in entry.state.choices_on(ranges) for s in choice.spans or ()}
            return touching(sorted(decided), ranges)
        return drawing.offers(entry)[self.pointer].spans

    def _show_from(self, number: int) -> None:
        """Go to the queue's first region from this number on, wrapping round at the end."""
        queue = self._session.queues[self.queue]
        position = queue[bisect_left(queue, number) % len(queue)] if queue else None
        self.show(None if position is None else self._session.entry_at(position, self.queue))
