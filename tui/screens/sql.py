"""SQL: read-only DuckDB queries on the store's views."""

from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, Static

from runtally.browser import Browser
from runtally.plugin.display import counted, plain
from runtally.tui.screens.base import WorkbenchScreen
from runtally.tui.widgets.key_bar import KeyBar
from runtally.tui.widgets.line_input import LineInput
from runtally.tui.widgets.page import Page
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.queries import EXAMPLES, answer_cells, number_columns, views_table

if TYPE_CHECKING:
    from runtally.analysis.duckdb.queries import QueryResult

_HINT = "F2 runs an example. Tab moves to the list of views, which scrolls."


class SqlScreen(WorkbenchScreen):
    """A line for a query, over a table of its rows."""

    HELP = "One DuckDB query, which cannot change the store. An empty query lists the views."
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f2", "example", "Example", id="example", tooltip="Run the next example."),
        Binding("tab", "app.focus_next", "Rows or query", id="switch"),
        Binding("f1", "app.help", "Help", id="form-help"),
    ]

    def __init__(self, bench: Browser) -> None:
        super().__init__(bench, "SQL")
        self._query = LineInput("")
        self._query.placeholder = "Type a query and press Enter"
        self._table: PagedTable[tuple[object, ...]] = PagedTable()
        self._table.display = False
        self._views = Page(Static(views_table()), classes="page")
        self._examples = cycle(EXAMPLES)

    def compose(self) -> ComposeResult:
        """Lay out the query's line, the list of views and the table."""
        yield self.trail
        yield self._query
        yield Static(plain(_HINT, "dim"), classes="summary")
        yield self._views
        yield self._table
        yield KeyBar()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        """Run the query that was typed."""
        self._run_query(event.value)

    def action_example(self) -> None:
        """Put the next example in the query's line, and run it."""
        self._query.value = next(self._examples)
        self._run_query(self._query.value)

    def _run_query(self, query: str) -> None:
        """Run a query in the background, or list the views again if it is empty."""
        has_query = bool(query.strip())
        self._table.display, self._views.display = has_query, not has_query
        if not has_query:
            self.set_text(".summary", plain(_HINT, "dim"))
            return
        self.set_text(".summary", Text("working it out…", "dim"))
        self.background("query", partial(self.bench.sql, query), self._show, self._show_error)

    def _show(self, answer: "QueryResult") -> None:
        """Show the answer's rows, which the table reads a page at a time."""
        self.set_text(".summary", Text(counted(answer.count, "row"), "dim"))
        rows = Rows(
            answer.columns,
            answer.count,
            lambda start, stop: list(answer.rows(start, stop)),
            answer_cells,
            right=number_columns(list(answer.rows(0, 20))),
        )
        self._table.show(rows, cursor=0)

    def _show_error(self, message: str) -> None:
        self.set_text(".summary", plain(f"Error: {message}", "red"))
        self._table.show(Rows.of([], [], answer_cells))
