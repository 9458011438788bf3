"""What screens share: slow work off the UI thread, errors as notices, and filtered tables."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer, Static

from runtally.browser import Browser
from runtally.plugin.display import counted, one_line, plain
from runtally.records.errors import RuntallyError, describe
from runtally.tui.widgets.filter_bar import FilterBar
from runtally.tui.widgets.paged_table import PagedTable

Value = TypeVar("Value")


class WorkbenchScreen(Screen[None]):
    HELP = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", "Back", id="back", tooltip="Go back."),
    ]

    def __init__(self, bench: Browser) -> None:
        super().__init__()
        self.bench = bench
        self._latest: Counter[str] = Counter()
        self._waiting: Callable[[], object] | None = None

    def reload(self) -> None:
        """Read the store again: the screen has come to the top, or the store has changed."""

    @property
    def is_open(self) -> bool:
        """A screen that is closing is still attached, but has lost its widgets and `display`."""
        return self.is_attached and self.display

    def on_screen_resume(self) -> None:
        waiting, self._waiting = self._waiting, None
        if self.is_open:
            self.reload()
            if waiting:
                self.when_on_top(waiting)

    def when_on_top(self, move: Callable[[], object]) -> None:
        """A late answer or a repeated key must not close, or replace, another screen."""
        if self.is_active:
            move()
        else:
            self._waiting = move

    def open(self, screen: Screen[None]) -> None:
        if self.is_active:
            self.app.push_screen(screen)

    def leave(self) -> None:
        self.when_on_top(self.app.pop_screen)

    def action_back(self) -> None:
        self.leave()

    def set_text(self, selector: str, content: RenderableType) -> None:
        widget = self.query_one(selector, Static)
        widget.display = bool(content)
        widget.update(content)

    def tell(self, message: object, *, error: bool = False) -> None:
        severity: Any = "error" if error else "information"
        self.app.notify(plain(message).plain, severity=severity, markup=False)

    def background(
        self,
        name: str,
        work: Callable[[], Value],
        then: Callable[[Value], object],
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        """Only the newest call under a name is answered. A failure leaves the app running."""
        self._latest[name] += 1
        ticket, app = self._latest[name], self.app
        report = on_error or (lambda message: self.tell(message, error=True))

        def deliver(handler: Callable[[Any], object], value: Any) -> None:
            if self.is_open and ticket == self._latest[name]:
                try:
                    handler(value)
                except RuntallyError as error:
                    report(str(error))

        def job() -> None:
            try:
                value = work()
            except Exception as error:
                app.call_from_thread(deliver, report, describe(error))
            else:
                app.call_from_thread(deliver, then, value)

        self.run_worker(job, name=name, thread=True)


class TableScreen(WorkbenchScreen):
    """A title, a summary, and a table that `/` filters."""

    AUTO_FOCUS = "PagedTable"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "filter", "Filter", id="filter", tooltip="Keep rows with these words."),
    ]

    def __init__(self, bench: Browser) -> None:
        super().__init__(bench)
        self.table: PagedTable[Any] = PagedTable()
        self.filter_bar = FilterBar()
        self.search = ""

    def compose(self) -> ComposeResult:
        yield Static(classes="title", markup=False)
        summary = Static(classes="summary", markup=False)
        summary.display = False
        yield summary
        yield self.table
        yield self.filter_bar
        yield footer()

    def action_filter(self) -> None:
        self.filter_bar.open()

    def action_back(self) -> None:
        if self.search:
            self.filter_bar.action_clear()
        else:
            super().action_back()

    def on_filter_bar_changed(self, event: FilterBar.Changed) -> None:
        self.search = event.text
        self.table.cursor = 0
        self.reload()


def footer() -> Footer:
    return Footer(compact=True, show_command_palette=False)


def holds_words(text: str, search: str) -> bool:
    return all(word in text.casefold() for word in search.casefold().split())


def warning_lines(warnings: Sequence[str]) -> list[Text]:
    """The first warning, and where to find the rest."""
    lines = [one_line(f"Warning: {warning}", "yellow") for warning in warnings[:1]]
    if len(warnings) > 1:
        lines.append(Text(f"i shows {counted(len(warnings) - 1, 'more warning')}.", "yellow"))
    return lines
