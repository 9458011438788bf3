"""Diff: the cases on which systems differ."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from rich.console import Group
from rich.text import Text
from textual.binding import Binding, BindingType

from runtally.browser import Browser
from runtally.plugin.display import counted, one_line, plain, warning_text
from runtally.records.cases import ALL
from runtally.records.diffs import Difference
from runtally.records.errors import RuntallyError
from runtally.tui.screens.base import TableScreen, warning_lines
from runtally.tui.screens.case import CaseScreen
from runtally.tui.screens.dialogs import Report
from runtally.tui.screens.findings import DeltasScreen, HotspotsScreen, Place
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views import diffs

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff

_MOST_PAIRS = 3


class DiffScreen(TableScreen):
    HELP = (
        "The cases on which the systems differ, each under the first level that applies:"
        " 1, who passed; 2, steps or score; 3, time. Counts are against the first system."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "1",
            "level(1)",
            "Level",
            key_display="1 2 3",
            id="level-1",
            tooltip="List who passed; steps and scores too; times too.",
        ),
        Binding("2", "level(2)", show=False),
        Binding("3", "level(3)", show=False),
        Binding("m", "deltas", "Real?", id="deltas", tooltip="Each metric's change and interval."),
        Binding("w", "hotspots", "Where?", id="where", tooltip="Where the changes concentrate."),
        Binding("i", "info", "Totals", id="info", tooltip="Scores by group, totals and warnings."),
    ]

    def __init__(self, bench: Browser, run_ids: Sequence[int], system: str | None = None) -> None:
        super().__init__(bench)
        self._run_ids = run_ids
        self._references = [f"{run}:{system}" if system else run for run in run_ids]
        self._place: Place = (None, ALL)
        self._diff: Diff | None = None
        self._level = 2
        self._listed: tuple[int, str, Place] | None = None

    def on_mount(self) -> None:
        runs = " and ".join(map(str, self._run_ids))
        self._title = Text.assemble(("Diff", "bold"), f"  run{'s' * (' ' in runs)} {runs}")
        self.set_text(".title", self._title + Text("  comparing…"))
        self.background(
            "compare",
            lambda: self.bench.diff(*self._references).complete(),
            self._take,
            self._refuse,
        )

    def reload(self) -> None:
        diff = self._diff
        if diff and self._listed != (self._level, self.search, self._place):
            try:
                self._list(diff)
            except RuntallyError as error:
                self.tell(error, error=True)

    def _list(self, diff: "Diff") -> None:
        self._listed = self._level, self.search, self._place
        tag, value = self._place
        if tag:
            diff.select(self._level, self.search, tag=(tag, value))
        else:
            diff.select(self._level, self.search, group=value)
        within = f" with {tag}={value}" if tag else "" if value == ALL else f" in {value}"
        scope = f"  up to level {diff.level}: {counted(diff.listed, 'case')}{within}"
        self.set_text(".title", self._title + one_line(scope))
        groups = diff.comparison_groups
        by_name = len(groups) > 1

        def cells(difference: Difference) -> list[Text]:
            sides = groups[difference.comparison_group]
            outcomes = diffs.outcome_cells(difference, sides)
            if by_name:
                by_run = {side.run.id: cell for side, cell in zip(sides, outcomes, strict=True)}
                outcomes = [
                    one_line(sides[0].system),
                    *(by_run.get(n, Text()) for n in self._run_ids),
                ]
            change = diffs.change_text(difference)
            return [one_line(difference.case), change, *outcomes, one_line(difference.name, "dim")]

        columns = [side.label for side in diff.sides]
        if by_name:
            columns = ["System", *(f"run {number}" for number in self._run_ids)]
        rows = Rows(
            ["Case", "Change", *columns, "Name"],
            diff.listed,
            lambda start, stop: list(diff.differences(start, stop)),
            cells,
            empty="No case differs here. 1, 2 and 3 choose the level; / filters.",
            elastic=range(2, len(columns) + 3),
        )
        self.table.show(rows, cursor=0)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        sources = [(outcome.side.run, outcome.side.system) for outcome in event.item.outcomes]
        self.open(CaseScreen(self.bench, event.item.case, sources))

    def action_level(self, level: int) -> None:
        self._level = level
        self.reload()

    def action_deltas(self) -> None:
        if self._diff:
            self.open(DeltasScreen(self.bench, self._diff, self._narrow))

    def action_hotspots(self) -> None:
        if self._diff:
            self.open(HotspotsScreen(self.bench, self._diff, self._narrow))

    def action_back(self) -> None:
        if self.search or self._place == (None, ALL):
            super().action_back()
        else:
            self._narrow((None, ALL))
            self.reload()

    def action_info(self) -> None:
        if diff := self._diff:
            warnings = map(warning_text, diff.warnings)
            pairs = [line for pair in diff.pairs for line in diffs.pair_report(pair)]
            self.app.push_screen(Report(Group(*warnings, diffs.systems_report(diff), "", *pairs)))

    def _narrow(self, place: Place) -> None:
        self._place = place

    def _take(self, diff: "Diff") -> None:
        self._diff = diff
        lines = warning_lines(diff.warnings)
        for pair in diff.pairs[:_MOST_PAIRS]:
            lines += diffs.pair_report(pair)[: 3 if len(diff.pairs) == 1 else 2]
        if len(diff.pairs) > _MOST_PAIRS:
            lines.append(Text(f"i shows all {len(diff.pairs)} pairs."))
        self.set_text(".summary", Group(*lines, Text(f"Differ: {diffs.level_counts(diff)}"), ""))
        self.reload()

    def _refuse(self, message: str) -> None:
        self.set_text(".title", self._title)
        advice = "To compare runs, go back to the list, mark them with space, and press d."
        self.set_text(".summary", Group("", plain(message), "", Text(advice)))
