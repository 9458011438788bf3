"""The tests of a run whose groups form a matrix, such as checklist's, each with its rate."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from runtally.browser import Browser
from runtally.plugin.display import one_line
from runtally.records.runs import Run
from runtally.tui.screens.base import TableScreen, holds_words
from runtally.tui.screens.breakdown import BreakdownScreen
from runtally.tui.screens.cases import CasesScreen
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.matrix import member_headers, member_rows
from runtally.views.runs import run_title


class MembersScreen(TableScreen):
    """Lists the tests in one `row` of a run's matrix, or all its tests if `row` is None."""

    HELP = (
        "Each test's rate with its 95% interval; ✗ marks one that is past its limit."
        " Open a test to see its cases, the worst first."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("b", "split", "Split", id="split", tooltip="This test's rate by its fillings."),
    ]

    def __init__(self, bench: Browser, run: Run, row: str | None) -> None:
        super().__init__(bench)
        self._run, self._row = run, row

    def reload(self) -> None:
        """Read the run again, in the background."""
        self.background("reload", lambda: self.bench.show_with_rates(self._run), self._show)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Open the chosen test's cases."""
        self.open(CasesScreen(self.bench, self._run, event.item[0]))

    def on_paged_table_moved(self, event: PagedTable.Moved) -> None:
        """Show the title of the test that is now under the cursor."""
        self._show_test_title()

    def action_split(self) -> None:
        """Break the current test's rate down by its tags."""
        if self.table.current:
            self.open(BreakdownScreen(self.bench, self._run, self.table.current[0]))

    def _show(self, run: Run) -> None:
        """List the tests that pass the filter. The last column, the title, goes above the table."""
        self._run = run
        self.set_text(".title", run_title(run) + one_line(f"  {self._row or 'All tests'}"))
        listed = [
            (group, cells[:-1])
            for group, cells in member_rows(run, self._row)
            if holds_words(" ".join(cell.plain for cell in cells), self.search)
        ]
        headers = member_headers(run)[:-1]
        rows = Rows.of(
            headers,
            listed,
            lambda row: row[1],
            empty="No test matches. Esc clears the filter.",
            right=range(2, len(headers)),
            elastic=[0],
        )
        self.table.show(rows)
        self._show_test_title()

    def _show_test_title(self) -> None:
        current = self.table.current
        title = self._run.layout.groups[current[0]].title if current else ""
        self.set_text(".summary", one_line(f"› {title}", "italic"))
