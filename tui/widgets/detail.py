"""A scrolling pane whose content is read and laid out off the UI thread."""

import io
from collections.abc import Callable
from typing import ClassVar

from rich.console import Console, RenderableType
from rich.text import Text
from textual.binding import BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.timer import Timer

from runtally.plugin.display import one_line, plain
from runtally.tui.background import Background
from runtally.tui.widgets.page import Page

# Makes a title and a content for a pane of this size. It runs on a thread.
Describe = Callable[[Size], tuple[str, RenderableType]]

# How long the last row's detail may stand under the next row, before it is taken away.
_PATIENCE_SECONDS = 0.4


class Detail(ScrollView, can_focus=True):
    """Shows what a `Describe` function makes. A newer one cancels the one before."""

    BINDINGS: ClassVar[list[BindingType]] = Page.BINDINGS

    def __init__(self) -> None:
        super().__init__()
        self._jobs = Background(self, lambda: self.is_attached)
        self._describe: Describe | None = None
        self._lines: list[Strip] = []
        self._title = ""
        self._laid_out_for = Size()
        self._waiting: Timer | None = None

    def show(self, describe: Describe | None) -> None:
        """Replace the content as soon as it is ready, or with None empty the pane."""
        self._describe = describe
        size = self.scrollable_content_region.size
        if describe is None:
            self._jobs.cancel("detail")
            self._take("", [])
        elif size.width:

            def lay_out() -> tuple[str, list[Strip]]:
                title, content = describe(size)
                return title, _lines(content, size.width)

            def refuse(message: str) -> None:
                self._take("", _lines(plain(f"Error: {message}", "red"), size.width))

            self._jobs.start("detail", lay_out, lambda got: self._take(*got), refuse, in_turn=True)
            self._stop_waiting()
            self._waiting = self.set_timer(_PATIENCE_SECONDS, self._show_waiting)

    def on_resize(self) -> None:
        """Lay the content out again, if the pane's own size has changed."""
        if self.size != self._laid_out_for:
            self._laid_out_for = self.size
            self.show(self._describe)

    def render_line(self, y: int) -> Strip:
        """Draw one line."""
        index, style = round(self.scroll_y) + y, self.rich_style
        line = self._lines[index] if index < len(self._lines) else Strip([])
        return line.apply_style(style).crop_extend(0, self.size.width, style)

    def _show_waiting(self) -> None:
        if self._waiting:
            self._take("", _lines(Text("reading…", "dim"), self.size.width))

    def _stop_waiting(self) -> None:
        if self._waiting:
            self._waiting.stop()
            self._waiting = None

    def _take(self, title: str, lines: list[Strip]) -> None:
        self._stop_waiting()
        if title != self._title:
            self._title, self.border_title = title, one_line(title)
            self.scroll_to(y=0, animate=False, immediate=True)
        self._lines, self.virtual_size = lines, Size(0, len(lines))
        self.refresh()


def _lines(content: RenderableType, width: int) -> list[Strip]:
    console = Console(file=io.StringIO(), width=width, markup=False, highlight=False, emoji=False)
    return [Strip(line) for line in console.render_lines(content, pad=False)]
