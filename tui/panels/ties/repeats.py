"""The other places with a region's string, shown before a decision is copied to them."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from runtally.evaluators.rover.formats.spans import Spans
from runtally.evaluators.rover.formats.wording import NO_ENTITY, quoted, spans_in_words
from runtally.evaluators.rover.review.queue_entry import QueueEntry
from runtally.evaluators.rover.review.repeats import Copy
from runtally.plugin.display import counted, one_line
from runtally.tui.panels.ties.drawing import Canvas
from runtally.tui.panels.ties.passage import Passage
from runtally.tui.widgets.key_bar import KeyBar

_PLACE_CELLS = 14
_LONGEST_STRING = 30


class RepeatsScreen(Screen[list[Copy] | None]):
    """Lists places in their context, and is dismissed with those ticked, or None if cancelled.

    Args:
        entry: The region that is being decided.
        spans: Its chosen entities.
        copies: That decision in each other place. The identical places are ticked at first.
    """

    HELP = (
        "The same string may mean something else in another place, so read each and untick those."
        " Places marked ≠ have other readings or another case, and are not ticked at first."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "save", "Save", id="save", tooltip="Decide here, and where ticked."),
        Binding("space,x", "tick", "Tick", id="tick", tooltip="Tick or untick this place."),
        Binding("a", "tick_all", "All", id="tick-all", tooltip="Tick all, or untick all."),
        Binding("escape,q", "dismiss(None)", "Cancel", id="back", tooltip="Decide nothing."),
        Binding("down,j", "move(1)", "Down", show=False, id="down"),
        Binding("up,k", "move(-1)", "Up", show=False, id="up"),
        Binding("pagedown", "page(1)", "Next page", show=False, id="page-down"),
        Binding("pageup", "page(-1)", "Previous page", show=False, id="page-up"),
    ]

    def __init__(self, entry: QueueEntry, spans: Spans, copies: Sequence[Copy]) -> None:
        super().__init__()
        self._entry, self._spans, self._copies = entry, spans, copies
        self._ticked = {index for index, copy in enumerate(copies) if copy.is_identical}
        self._seen: set[int] = set()
        self._cursor, self._page_rows = 0, 1
        self._canvas = Canvas(self._rows, "ties-body")

    def compose(self) -> ComposeResult:
        """Lay out the title, the places and the footer."""
        text = self._entry.state.document.text
        nothing = f"{quoted(self._entry.text)}: {NO_ENTITY}"
        what = spans_in_words(self._spans, text) if self._spans else nothing
        yield Canvas(lambda *_: [Text("Same string  ", "bold") + one_line(what)], "title")
        yield self._canvas
        yield KeyBar()

    def action_save(self) -> None:
        """Close the list with the places that are ticked, once they have all been on the screen."""
        unseen = [index for index in sorted(self._ticked) if index not in self._seen]
        if unseen:
            self.action_move(unseen[0] - self._cursor)
        elif self.is_active:
            self.dismiss([self._copies[index] for index in sorted(self._ticked)])

    def action_tick(self) -> None:
        """Tick or untick the place at the cursor, and move down."""
        if self._copies:
            self._ticked ^= {self._cursor}
            self.action_move(1)

    def action_tick_all(self) -> None:
        """Tick every place, or none if all are ticked."""
        every = set(range(len(self._copies)))
        self._ticked = set() if self._ticked == every else every
        self._canvas.refresh()

    def action_move(self, step: int) -> None:
        """Move the cursor by some places."""
        self._cursor = max(min(self._cursor + step, len(self._copies) - 1), 0)
        self._canvas.refresh()

    def action_page(self, step: int) -> None:
        """Move the cursor by a page."""
        self.action_move(step * self._page_rows)

    def _rows(self, width: int, height: int) -> list[Text]:
        self._page_rows = room = max(height - 3, 1)
        top = self._cursor // room * room
        page = range(top, min(top + room, len(self._copies)))
        self._seen.update(page)
        ticked = f"{len(self._ticked)} of {counted(len(self._copies), 'other place')} ticked."
        unseen = len(self._ticked - self._seen)
        heading = f"{ticked} Enter shows the other {unseen} first." if unseen else ticked
        rows = [Text(heading), _in_context("  here ", self._entry, width), Text()]
        for index in page:
            copy = self._copies[index]
            gutter = "›" if index == self._cursor else " "
            gutter += (
                f"[{'x' if index in self._ticked else ' '}] {' ' if copy.is_identical else '≠'} "
            )
            rows.append(_in_context(gutter, copy.entry, width))
        return rows


def _in_context(gutter: str, entry: QueueEntry, width: int) -> Text:
    """Draw a region on one row, with the words around it and its place."""
    document, region = entry.state.document, entry.region
    room = max(width - len(gutter) - _PLACE_CELLS - 1, 0)
    passage = Passage(document.text, [region.start, region.end], _LONGEST_STRING, room)
    line = passage.line(region.ranges, [])
    line.truncate(room, overflow="ellipsis", pad=True)
    place = f"{document.name}:{document.line_at(region.start).number}"
    return Text(gutter) + line + one_line(f" {place[-_PLACE_CELLS:]}", "dim")
