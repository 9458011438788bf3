"""The base classes of screens: slow work off the UI thread, notices, and filtered tables."""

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
    """A screen that shows something from the store.

    A subclass overrides `reload`, and does whatever may be slow through `background`.

    Attributes:
        HELP: What `?` says about the screen, above the list of its keys.
        bench: The store.
    """

    HELP = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", "Back", id="back", tooltip="Go back."),
    ]

    def __init__(self, bench: Browser) -> None:
        super().__init__()
        self.bench = bench
        self._latest_call: Counter[str] = Counter()
        self._when_resumed: Callable[[], object] | None = None

    def reload(self) -> None:
        """Read the store again. Called when the screen comes to the top or the store changes."""

    @property
    def is_open(self) -> bool:
        """True until the screen begins to close, after which its widgets may be gone."""
        return self.is_attached and self.display

    def on_screen_resume(self) -> None:
        """Reload, and do what `when_on_top` put off."""
        waiting, self._when_resumed = self._when_resumed, None
        if self.is_open:
            self.reload()
            if waiting:
                self.when_on_top(waiting)

    def when_on_top(self, navigate: Callable[[], object]) -> None:
        """Call `navigate` now if this screen is on top, and otherwise when it next is.

        This keeps a late result or a repeated key from closing or replacing another screen.
        """
        if self.is_active:
            navigate()
        else:
            self._when_resumed = navigate

    def open(self, screen: Screen[None]) -> None:
        """Open `screen` over this one, unless another is already open over it."""
        if self.is_active:
            self.app.push_screen(screen)

    def leave(self) -> None:
        """Close this screen as soon as it is on top."""
        self.when_on_top(self.app.pop_screen)

    def action_back(self) -> None:
        """Go back to the previous screen."""
        self.leave()

    def set_text(self, selector: str, content: RenderableType) -> None:
        """Put `content` in the `Static` that the CSS selector finds, and hide it if empty."""
        widget = self.query_one(selector, Static)
        widget.display = bool(content)
        widget.update(content)

    def tell(self, message: object, *, error: bool = False) -> None:
        """Show a notification. The message is never read as markup."""
        severity: Any = "error" if error else "information"
        self.app.notify(plain(message).plain, severity=severity, markup=False)

    def background(
        self,
        name: str,
        work: Callable[[], Value],
        then: Callable[[Value], object],
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        """Run `work` on a thread, and hand its result to `then` on the UI thread.

        Args:
            name: The kind of work. A result is dropped if a later call has used the same name, or
                if the screen has closed.
            work: The slow part. It must not touch widgets.
            then: Shows the result.
            on_error: Takes the message of any error in `work`, or of a `RuntallyError` in `then`.
                By default the message is shown as a notification.
        """
        self._latest_call[name] += 1
        ticket, app = self._latest_call[name], self.app
        report = on_error or (lambda message: self.tell(message, error=True))

        def deliver(handler: Callable[[Any], object], value: Any) -> None:
            if self.is_open and ticket == self._latest_call[name]:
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
    """A screen with a title, a summary, and a table that `/` filters.

    Attributes:
        table: The table, which a subclass fills in `reload`.
        search: The words in the filter bar, which that `reload` must apply.
    """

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
        """Lay out the title, the summary, the table, the filter bar and the footer."""
        yield Static(classes="title", markup=False)
        summary = Static(classes="summary", markup=False)
        summary.display = False
        yield summary
        yield self.table
        yield self.filter_bar
        yield footer()

    def action_filter(self) -> None:
        """Open the filter bar."""
        self.filter_bar.open()

    def action_back(self) -> None:
        """Clear the filter if there is one, and otherwise go back."""
        if self.search:
            self.filter_bar.action_clear()
        else:
            super().action_back()

    def on_filter_bar_changed(self, event: FilterBar.Changed) -> None:
        """Reload with the new words, from the first row."""
        self.search = event.text
        self.table.cursor = 0
        self.reload()


def footer() -> Footer:
    """Make the line of keys at the bottom of a screen."""
    return Footer(compact=True, show_command_palette=False)


def holds_words(text: str, search: str) -> bool:
    """True if every word of `search` occurs in `text`, in upper or lower case."""
    return all(word in text.casefold() for word in search.casefold().split())


def warning_lines(warnings: Sequence[str]) -> list[Text]:
    """Make a line for the first warning, and one that says how to see any others."""
    lines = [one_line(f"Warning: {warning}", "yellow") for warning in warnings[:1]]
    if len(warnings) > 1:
        lines.append(Text(f"i shows {counted(len(warnings) - 1, 'more warning')}.", "yellow"))
    return lines
