"""The base classes of screens: a place in the trail, slow work, and a list with its detail."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import Any, ClassVar, TypeVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.geometry import Size
from textual.screen import Screen
from textual.widgets import Static

from runtally.browser import Browser
from runtally.plugin.display import counted, one_line, plain
from runtally.tui.background import Background
from runtally.tui.widgets.detail import Detail
from runtally.tui.widgets.filter_bar import FilterBar
from runtally.tui.widgets.key_bar import KeyBar
from runtally.tui.widgets.paged_table import PagedTable
from runtally.tui.widgets.trail import Trail

Value = TypeVar("Value")


class WorkbenchScreen(Screen[None]):
    """A screen that shows something from the store.

    A subclass overrides `reload`, and does whatever may be slow through `background`.

    Attributes:
        HELP: What `?` says about the screen, above the list of its keys.
        bench: The store.
        trail: The top line, for a subclass to compose.
        steps: What this screen adds to the trail.
    """

    HELP = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", "Back", id="back", tooltip="Go back."),
    ]

    def __init__(self, bench: Browser, *steps: str) -> None:
        super().__init__()
        self.bench, self.trail = bench, Trail()
        self.steps: Sequence[str] = steps
        self.jobs = Background(self, lambda: self.is_open)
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
            self.show_trail()
            self.reload()
            if waiting:
                self.when_on_top(waiting)

    def show_trail(self, tabs: Sequence[str] = (), current: str = "") -> None:
        """Draw the steps of the screens that lead to this one, its own, and any tabs."""
        under = takewhile(lambda screen: screen is not self, self.app.screen_stack)
        steps = [step for s in (*under, self) if isinstance(s, WorkbenchScreen) for step in s.steps]
        self.trail.show(steps, tabs, current)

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
        **how: bool,
    ) -> None:
        """Do as `Background.start`. By default, an error is shown as a notification."""
        self.jobs.start(name, work, then, on_error or partial(self.tell, error=True), **how)


class TableScreen(WorkbenchScreen):
    """A screen with a summary, a table that `/` filters, and the detail of the cursor's row.

    Attributes:
        HAS_DETAIL: False gives the table the whole screen.
        table: The table, which a subclass fills in `reload`.
        detail: The pane that shows what `describe` makes of a row.
        search: The words in the filter bar, which that `reload` must apply.
    """

    HAS_DETAIL = True
    AUTO_FOCUS = "PagedTable"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "filter", "Filter", id="filter", tooltip="Keep rows with these words."),
        Binding(
            "tab", "pane", "Pane", id="pane", tooltip="Go to the detail, to scroll it, or back."
        ),
        Binding(
            "z", "zoom", "Zoom", id="zoom", tooltip="Give the detail the whole screen, or not."
        ),
    ]

    def __init__(self, bench: Browser, *steps: str) -> None:
        super().__init__(bench, *steps)
        self.table: PagedTable[Any] = PagedTable()
        self.detail = Detail()
        self.detail.display = self.HAS_DETAIL
        self.filter_bar = FilterBar()
        self.search = ""

    def describe(self, item: Any, size: Size) -> tuple[str, RenderableType]:
        """Make the title and the content of a row's detail. It runs on a thread."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        """Lay out the trail, the summary, the table and its detail, the filter and the keys."""
        yield self.trail
        summary = Static(classes="summary", markup=False)
        summary.display = False
        yield summary
        yield Container(self.table, self.detail, id="split", classes="-both" * self.HAS_DETAIL)
        yield self.filter_bar
        yield KeyBar()

    def set_heading(self, *parts: str) -> None:
        """Say in the table's frame what it lists. Empty parts are left out."""
        self.table.border_title = one_line(" · ".join(filter(None, parts)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer the keys of the detail only where there is one."""
        return self.HAS_DETAIL or action not in ("pane", "zoom")

    def on_paged_table_moved(self, event: PagedTable.Moved) -> None:
        """Show the detail of the row that is now under the cursor."""
        if self.HAS_DETAIL and self.is_open:
            item = self.table.current
            self.detail.show(None if item is None else partial(self.describe, item))

    def action_filter(self) -> None:
        """Open the filter bar."""
        self.table.display = True
        self.filter_bar.open()

    def action_pane(self) -> None:
        """Move the focus from the table to the detail, or back."""
        self.table.display = True
        self.set_focus(self.detail if self.focused is self.table else self.table)

    def action_zoom(self) -> None:
        """Hide the table, or show it again."""
        self.table.display = not self.table.display
        self.set_focus(self.table if self.table.display else self.detail)

    def action_back(self) -> None:
        """Return from the detail to the table, or else clear the filter, or else `step_back`."""
        if self.focused is self.detail:
            self.action_pane()
        elif self.search:
            self.filter_bar.action_clear()
        else:
            self.step_back()

    def step_back(self) -> None:
        """Do what Esc does when there is no filter to clear."""
        self.leave()

    def on_filter_bar_changed(self, event: FilterBar.Changed) -> None:
        """Reload with the new words, from the first row."""
        self.search = event.text
        self.table.cursor = 0
        self.reload()


def warning_lines(warnings: Sequence[str]) -> list[Text]:
    """Make one line for any warnings: how many they are, and the beginning of the first."""
    if not warnings:
        return []
    line = one_line(f"{counted(len(warnings), 'warning')} (i): {warnings[0]}", "yellow")
    line.no_wrap, line.overflow = True, "ellipsis"
    return [line]
