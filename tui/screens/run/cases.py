"""The Cases tab: each case's text, and how well each chosen system did on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, permutations
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size

from runtally.plugin.display import counted, one_line
from runtally.records.cases import STATUSES, CaseFilter, Result
from runtally.tui.screens.case import CaseScreen, case_heading, shows_keys
from runtally.tui.screens.run.tab import OpenRun, Scope, Tab
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.cases import case_report, result_grade

_STATUS_FILTERS: dict[str, Sequence[str]] = {
    "": (),
    "not passed": ("fail", "error", "skip"),
    **{status: (status,) for status in STATUSES},
}


@dataclass(frozen=True)
class _Order:
    """An order of cases: by the worst result of `systems`, if any, or by their loss to `rival`.

    With `is_own`, the filters too look at the results of those systems alone.
    """

    words: str
    systems: Sequence[str] = ()
    rival: str | None = None
    is_own: bool = False


class CasesTab(Tab):
    """Lists a run's cases, which are read from the store a page at a time."""

    NAME = "Cases"
    HELP = (
        "A row for each case, with the metric on that case alone for each chosen system, or the"
        " status and steps. A filter keeps a case if any of their results passes it; words are"
        " sought in key, name, group, status and message. While one system's worst come first,"
        " only its results count."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "status", "Status", id="status", tooltip="Show only the next status."),
        Binding(
            "o,O",
            "order",
            "Order",
            id="order",
            tooltip="The worst first; where one system loses most to another; as in the files.",
        ),
    ]

    def __init__(self, shared: OpenRun) -> None:
        super().__init__(shared)
        self._status_number = self._order_number = 0
        self._listed: tuple[object, ...] = ()
        self._scope_shown = Scope()
        self._focus: str | None = None

    def show_run(self) -> None:
        """Find and order the cases that pass the filters, in the background."""
        shared, scope = self.shared, self.scope
        run, metric, systems = shared.run, shared.metric, shared.systems
        if scope != self._scope_shown:
            self._scope_shown, self._status_number = scope, 0
        if shared.in_focus != self._focus:
            self._focus, self._order_number = shared.in_focus, 0
        status = list(_STATUS_FILTERS)[self._status_number % len(_STATUS_FILTERS)]
        orders = self._orders()
        order = orders[self._order_number % len(orders)]
        wanted = CaseFilter(
            order.systems if order.is_own else systems,
            _STATUS_FILTERS[status],
            scope.group if scope.positions is None else None,
            search=self.search,
            worst_first=bool(order.systems),
        )
        graded = run.scored_by(metric)

        def read() -> tuple[Sequence[int], list[Result]]:
            positions = self.bench.case_positions(run, wanted)
            if scope.positions is not None:
                among = set(scope.positions)
                positions = [position for position in positions if position in among]
            if order.systems:
                positions = self.bench.worst_first(
                    run, metric, positions, order.systems, order.rival
                )
            return positions, self.bench.results_at(run, positions[:10], systems)

        def show(positions: Sequence[int], first: list[Result]) -> None:
            is_named = any(result.case.name for result in first)
            sample = ((one.case.key, one.case.name) for one in first)
            is_keyed = shows_keys(sample, systems, self.table.size.width or self.app.size.width)

            def fetch(start: int, stop: int) -> list[list[Result]]:
                results = self.bench.results_at(run, positions[start:stop], systems)
                return [list(row) for _, row in groupby(results, key=lambda one: one.case.key)]

            def cells(results: list[Result]) -> list[Text]:
                case = results[0].case
                grades = {result.system: result_grade(graded, result) for result in results}
                key = [one_line(case.key, "dim" if is_named else "")] * is_keyed
                name = [one_line(case.name or case.key)] * is_named
                return [*key, *name, *(grades.get(system, Text()) for system in systems)]

            named = ["Case"] * is_keyed + ["Text"] * is_named
            empty = "No case matches. s changes the status, and / the words."
            rows = Rows(
                [*named, *systems], len(positions), fetch, cells, empty, elastic=[len(named) - 1]
            )
            listed = (wanted, scope, order)
            self.table.show(rows, None if listed == self._listed else 0)
            self._listed = listed
            self.set_heading(counted(len(positions), "case"), scope.words, status, order.words)

        if (wanted, scope, order) != self._listed:
            self.set_heading("reading…")
            if self._listed[1:2] != (scope,):  # Those rows would pass for this part's.
                self.table.show(Rows.of([], [], lambda _: []))
        self.background("list", read, lambda found: show(*found), in_turn=True)

    def describe(self, item: list[Result], size: Size) -> tuple[str, RenderableType]:
        """Show a case as its evaluator does."""
        run, places = self.shared.run, {name: n for n, name in enumerate(self.shared.systems)}
        results = sorted(item, key=lambda result: places.get(result.system, 0))
        view = self.bench.case_view(results, run)
        return case_heading(view.case), case_report(run.evaluator, view)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Give the chosen case the whole screen."""
        sources = [(self.shared.run, system) for system in self.shared.systems]
        self.open(CaseScreen(self.bench, event.item[0].case.key, sources))

    def action_status(self) -> None:
        """Filter by the next status."""
        self._status_number += 1
        self.show_run()

    def action_order(self) -> None:
        """List the cases in the next order."""
        self._order_number += 1
        self.show_run()

    def _orders(self) -> list[_Order]:
        """List the orders on offer. A running run's list would not hold still in any but one."""
        systems, metric = self.shared.systems, self.shared.metric.name
        if self.shared.run.status == "running":
            return [_Order("in order")]
        losses = [
            _Order(f"where {one} loses most {metric} to {other}", [one], other)
            for one, other in permutations(systems[:2], 2)
        ]
        is_main = self.shared.metric == self.shared.run.layout.main_metric
        worst = "worst first" if is_main else f"worst {metric} first"
        if focus := self.shared.in_focus:
            own = _Order(f"{focus}'s {worst}", [focus], is_own=True)
            return [own, *losses, _Order(worst, systems), _Order("in order")]
        return [_Order(worst, systems), *losses, _Order("in order")]
