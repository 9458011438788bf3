"""An evaluator's breakdowns of a run, whose rows lead to their cases."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from runtally.browser import Browser
from runtally.plugin.display import one_line
from runtally.records.breakdowns import Breakdown
from runtally.records.runs import Run
from runtally.tui.screens.base import TableScreen, holds_words
from runtally.tui.screens.cases import CasesScreen
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.breakdowns import finding_cells, finding_headers


class BreakdownScreen(TableScreen):
    """Shows one breakdown of one system at a time, for the whole run or one `group`."""

    HELP = "What one system gets wrong most often. Open a row to see its cases."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "b,tab", "turn(1, 0)", "Next table", id="next-table", tooltip="Show the next table."
        ),
        Binding("s", "turn(0, 1)", "System", id="next-system", tooltip="Show the next system."),
    ]

    def __init__(self, bench: Browser, run: Run, group: str | None = None) -> None:
        super().__init__(bench)
        self._run, self._group = run, group
        self._by_system: Mapping[str, Sequence[Breakdown]] = {}
        self._table_number = self._system_number = 0

    def on_mount(self) -> None:
        """Work out all the breakdowns once, in the background."""
        self.set_text(".title", f"Run {self._run.id}  working it out…")
        self.background(
            "read",
            lambda: self.bench.breakdowns(self._run, group=self._group),
            self._keep_and_show,
            self._leave_with_notice,
        )

    def action_turn(self, tables: int, systems: int) -> None:
        """Move on by that many tables and systems, from the last to the first again."""
        self._table_number += tables
        self._system_number += systems
        self.table.cursor = 0
        self.reload()

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Open the cases that the chosen row counts."""
        scope = f"{self._system}: {event.item.key}"
        self.open(CasesScreen(self.bench, self._run, scope, among=event.item.positions))

    def reload(self) -> None:
        """Show the current table, less the rows that the filter leaves out."""
        if not self._by_system:
            return
        tables = self._by_system[self._system]
        number = self._table_number % len(tables)
        shown = tables[number]
        title = one_line(f"Run {self._run.id}  {self._system}: {shown.caption}", "bold")
        self.set_text(
            ".title", title + one_line(f"  table {number + 1} of {len(tables)}", "not bold")
        )
        listed = [finding for finding in shown.findings if holds_words(finding.key, self.search)]
        headers = finding_headers(shown)
        rows = Rows.of(
            headers,
            listed,
            lambda finding: finding_cells(shown, finding),
            empty="Nothing here. b shows the next table, and s the next system.",
            right=range(1, len(headers)),
            elastic=[0],
        )
        self.table.show(rows)

    @property
    def _system(self) -> str:
        return list(self._by_system)[self._system_number % len(self._by_system)]

    def _leave_with_notice(self, reason: str) -> None:
        self.tell(reason)
        self.leave()

    def _keep_and_show(self, found: Mapping[str, Sequence[Breakdown]]) -> None:
        self._by_system = {system: tables for system, tables in found.items() if tables}
        self.reload()
