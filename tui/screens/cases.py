"""The cases of a run, with a column for each system."""

from collections.abc import Sequence
from itertools import groupby
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from runtally.browser import Browser
from runtally.plugin.display import counted, one_line
from runtally.records.cases import STATUSES, CaseFilter, Result
from runtally.records.runs import Run
from runtally.tui.screens.base import TableScreen
from runtally.tui.screens.case import CaseScreen
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.cases import outcome_text
from runtally.views.runs import run_title

_STATUS_FILTERS: dict[str, Sequence[str]] = {
    "any status": (),
    "not passed": ("fail", "error", "skip"),
    **{status: (status,) for status in STATUSES},
}


class CasesScreen(TableScreen):
    """Lists some of a run's cases, which are read from the store a page at a time.

    Args:
        bench: The store.
        run: The run whose cases are listed.
        scope: The group to list. With `among`, it is only a description for the title.
        status: The status to filter by at first.
        among: The positions in the run of the cases to list, instead of a group's.
    """

    HELP = (
        "A row for each case, with each system's status and steps. A filter keeps a case if any"
        " system's result passes it; words are sought in key, name, group, status and message."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "status", "Status", id="status", tooltip="Show only the next status."),
    ]

    def __init__(
        self,
        bench: Browser,
        run: Run,
        scope: str,
        status: str | None = None,
        among: Sequence[int] | None = None,
    ) -> None:
        super().__init__(bench)
        self._run, self._scope = run, scope
        self._among = None if among is None else set(among)
        self._status_filter = status or next(iter(_STATUS_FILTERS))
        self._final_filter: CaseFilter | None = None

    def reload(self) -> None:
        """Find the positions of the cases that pass the filters, in the background."""
        among = self._among
        group = self._scope if among is None else None
        wanted = CaseFilter(
            statuses=_STATUS_FILTERS[self._status_filter],
            group=group,
            search=self.search,
            worst_first=bool(self._run.layout.groups),
        )
        if wanted == self._final_filter:
            return

        def read() -> tuple[Run, CaseFilter, Sequence[int]]:
            run = self.bench.show(self._run)
            positions = self.bench.case_positions(run, wanted)
            return run, wanted, positions if among is None else [p for p in positions if p in among]

        self._final_filter = None
        self.background("reload", read, lambda found: self._show(*found))

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Open the chosen case."""
        self.open(CaseScreen(self.bench, event.item[0].case.key, [(self._run, None)]))

    def action_status(self) -> None:
        """Filter by the next status."""
        filters = list(_STATUS_FILTERS)
        self._status_filter = filters[(filters.index(self._status_filter) + 1) % len(filters)]
        self.table.cursor = 0
        self.reload()

    def _show(self, run: Run, wanted: CaseFilter, positions: Sequence[int]) -> None:
        self._run = run
        # A finished run never changes, so other runs' progress need not cost a new index.
        self._final_filter = wanted if run.status == "finished" else None
        scope = f"  {self._scope}, {self._status_filter}: {counted(len(positions), 'case')}"
        self.set_text(".title", run_title(run) + one_line(scope))

        def fetch(start: int, stop: int) -> list[list[Result]]:
            results = self.bench.results_at(run, positions[start:stop])
            return [list(row) for _, row in groupby(results, key=lambda result: result.case.key)]

        rows = Rows(
            ["Case", "Name", *run.systems],
            len(positions),
            fetch,
            self._cells,
            empty="No case matches. s changes the status, and / the words.",
            elastic=[1],
        )
        self.table.show(rows)

    def _cells(self, results: list[Result]) -> list[Text]:
        outcomes = {result.system: outcome_text(result.status, result.steps) for result in results}
        case = results[0].case
        cells = [outcomes.get(system, Text()) for system in self._run.systems]
        return [one_line(case.key), one_line(case.name), *cells]
