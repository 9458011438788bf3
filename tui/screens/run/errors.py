"""The Errors tab: an evaluator's breakdowns of a run, whose rows lead to their cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import ClassVar

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size

from runtally.plugin.display import counted, one_line
from runtally.records.breakdowns import SideBySide
from runtally.records.search import holds_words
from runtally.tui.screens.case import case_heading
from runtally.tui.screens.run.tab import OpenRun, Scope, Tab
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views import breakdowns
from runtally.views.cases import case_report
from runtally.views.plots import Plot

# A row's examples are the shortest failures among its first cases.
_EXAMPLES, _LOOKED_AT = 3, 200
_TALLEST_PLOT = 16
# What a frame takes from its title, with room for a scroll bar.
_TITLE_MARGIN = 4


@dataclass(frozen=True)
class _Row:
    """The row with this key, in a breakdown of one system or of several."""

    table: SideBySide
    key: str


class ErrorsTab(Tab):
    """Shows one breakdown at a time: for the chosen systems side by side, or for one in full."""

    NAME = "Errors"
    HELP = (
        "What the chosen systems get wrong most often, with examples, and a plot of a table that"
        " lies on a scale. Open a row to see all its cases."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("b", "next(1, 0)", "Next table", id="next-table", tooltip="Show the next table."),
        Binding("B", "next(-1, 0)", "The previous table.", show=False, id="previous-table"),
        Binding(
            "s", "next(0, 1)", "System", id="next-system", tooltip="Each system alone, or all."
        ),
    ]

    def __init__(self, shared: OpenRun) -> None:
        super().__init__(shared)
        self._tables: Sequence[SideBySide] = ()
        self._read_for: tuple[object, ...] = ()
        self._table_number = self._view_number = 0
        self._focus: str | None = None

    def show_run(self) -> None:
        """Work out the chosen systems' breakdowns in the background, unless they are at hand."""
        run, systems, group = self.shared.run, self.shared.systems, self.scope.group
        if self.shared.in_focus != self._focus:
            self._focus, self._view_number, self.table.cursor = self.shared.in_focus, 0, 0
        # A running run's are not worked out again at each result that it stores.
        if (wanted := (run.status, systems, group)) == self._read_for:
            self._list()
            return

        def read() -> Sequence[SideBySide]:
            references = (f"{run.uuid}:{system}" for system in systems)
            return self.bench.side_by_side(*references, group=group, seeds=False)

        def take(found: Sequence[SideBySide]) -> None:
            self._tables = found
            self._say("This run has nothing to break down.")
            self._list()

        self._read_for, self._tables = wanted, ()
        self._say("working it out…")
        self.background("list", read, take, self._say)

    def describe(self, item: _Row, size: Size) -> tuple[str, RenderableType]:
        """Show a few of the cases that a row counts, under the table's plot if it has a scale."""
        run, positions = self.shared.run, item.table.positions(item.key)
        parts: list[RenderableType] = []
        title, count = item.key, counted(len(positions), "case")
        if cell_len(f"{title} · {count}") > size.width - _TITLE_MARGIN:
            # The list has cut this name short too, so it would be seen whole nowhere.
            parts.append(one_line(title, "bold"))
            title = ""
        if item.table.first.scale and isinstance(
            plot := breakdowns.breakdown_plot(item.table), Plot
        ):
            parts.append(replace(plot, height=min(size.height, _TALLEST_PLOT), widest=size.width))
        results = self.bench.results_at(run, positions[:_LOOKED_AT], list(item.table.tables))
        cases = [list(own) for _, own in groupby(results, key=lambda result: result.case.key)]
        cases.sort(key=lambda own: (all(r.status == "pass" for r in own), len(own[0].case.name)))
        for own in cases[:_EXAMPLES]:
            view = self.bench.case_view(own, run)
            parts += [Rule(one_line(case_heading(view.case), "dim"), align="left", style="dim")]
            parts += [case_report(run.evaluator, view)]
        return f"{title} · {count}" if title else count, Group(*parts)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer no choice of metric, since breakdowns have their own."""
        return action != "metrics" and super().check_action(action, parameters)

    def action_next(self, tables: int, views: int) -> None:
        """Move on by that many tables and systems, from the last to the first again."""
        self._table_number += tables
        self._view_number += views
        self.table.cursor = 0
        self._list()

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Go to the cases that the chosen row counts."""
        table, key = event.item.table, event.item.key
        whose = f"{table.first.system}: " if len(table.tables) == 1 else ""
        self.follow("Cases", Scope(whose + key, positions=table.positions(key)))

    def _say(self, message: str) -> None:
        self.set_heading("Errors", self.scope.words)
        self.table.show(Rows.of([], [], lambda _: [], empty=message))

    def _list(self) -> None:
        """Show the current table, less the rows that the filter leaves out."""
        if not self._tables:
            return
        whole = self._tables[number := self._table_number % len(self._tables)]
        views = _views(whole, self._focus)
        shown = views[self._view_number % len(views)]
        first, is_single = shown.first, len(shown.tables) == 1

        def cells(row: _Row) -> list[Text]:
            if is_single:
                return breakdowns.finding_cells(first, first.rows[row.key])
            return breakdowns.side_by_side_cells(shown, row.key)

        if is_single:
            title, keys = f"{first.system}: {first.title}", list(first.rows)
            headers = breakdowns.finding_headers(first)
        else:
            value, keys = first.compared[0], shown.keys
            title = first.title if value in first.title else f"{first.title}: {value}"
            headers = breakdowns.side_by_side_headers(shown)
        self.set_heading(f"Table {number + 1} of {len(self._tables)}", title, self.scope.words)
        gaps = [
            f"{one.system} is not measured on {', '.join(one.left_out)}."
            for (one,) in shown.tables.values()
            if one.left_out
        ]
        self.set_text(".summary", one_line(" ".join(gaps), "yellow"))
        rows = Rows.of(
            headers,
            [_Row(shown, key) for key in keys if holds_words(key, self.search)],
            cells,
            empty="Nothing here. b shows the next table, and s the next system.",
            right=range(1, len(headers)),
            elastic=[0],
        )
        self.table.show(rows)


def _views(whole: SideBySide, focus: str | None) -> list[SideBySide]:
    """List the ways to see a table: all its systems together, if they compare, and each alone.

    Of those alone, `focus` comes first, and systems without a row come last.
    """
    systems = sorted(whole.tables, key=lambda system: system != focus)
    alone = [SideBySide({system: whole.tables[system]}) for system in systems]
    alone.sort(key=lambda view: not view.first.rows)
    return [whole, *alone] if len(alone) > 1 and whole.first.compared else alone
