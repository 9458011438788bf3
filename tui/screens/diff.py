"""Diff: the cases on which systems differ."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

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
from runtally.tui.screens.dialogs import Ask, Report
from runtally.tui.screens.findings import DeltasScreen, Place, WhereScreen
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views import diffs, significance

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff

_MOST_PAIRS = 3


class DiffScreen(TableScreen):
    """Compares the systems of one run, or several runs; with `system`, that system alone."""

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
        Binding(
            "w", "where", "Where?", id="where", tooltip="Which groups and tags hold the change."
        ),
        Binding("i", "info", "Totals", id="info", tooltip="Scores by group, totals and warnings."),
        Binding(
            "o",
            "metric",
            "Metric",
            show=False,
            id="diff-metric",
            tooltip="Compare by another metric.",
        ),
        Binding(
            "s",
            "seeds",
            "Seeds",
            show=False,
            id="seeds",
            tooltip="Take seeds singly, or as one configuration.",
        ),
        Binding(
            "u",
            "unit",
            "Unit",
            show=False,
            id="unit",
            tooltip="Choose what is taken as drawn by chance.",
        ),
    ]

    def __init__(self, bench: Browser, run_ids: Sequence[int], system: str | None = None) -> None:
        super().__init__(bench)
        self._run_ids = run_ids
        self._references = [f"{run}:{system}" if system else run for run in run_ids]
        self._place: Place = (None, ALL)
        self._diff: Diff | None = None
        self._level = 2
        self._options: dict[str, Any] = {}
        self._listed: tuple[int, str, Place] | None = None

    def on_mount(self) -> None:
        """Start the comparison."""
        runs = " and ".join(map(str, self._run_ids))
        self._title = Text.assemble(("Diff", "bold"), f"  run{'s' * (' ' in runs)} {runs}")
        self._compare()

    def reload(self) -> None:
        """List the differences again if the level, the filter or the place has changed."""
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
        groups, first = diff.comparison_groups, diff.pairs[0].base
        has_one_base = all(pair.base is first for pair in diff.pairs)

        def cells(difference: Difference) -> list[Text]:
            sides = groups[difference.comparison_group]
            outcomes = diffs.outcome_cells(difference, sides)
            if not has_one_base:
                by_run = {side.run.id: cell for side, cell in zip(sides, outcomes, strict=True)}
                outcomes = [by_run.get(number, Text()) for number in self._run_ids]
            if len(groups) > 1:
                outcomes.insert(0, one_line(sides[0].system))
            change = diffs.change_text(difference)
            return [one_line(difference.case), change, *outcomes, one_line(difference.name, "dim")]

        columns = [first.label, *(pair.other.label for pair in diff.pairs)]
        columns = columns if has_one_base else [f"run {number}" for number in self._run_ids]
        columns = ["System", *columns] if len(groups) > 1 else columns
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
        """Open the case, beginning with the items that changed."""
        sources = [(outcome.side.run, outcome.side.system) for outcome in event.item.outcomes]
        self.open(CaseScreen(self.bench, event.item.case, sources, compared=True))

    def action_level(self, level: int) -> None:
        """List the differences up to this level."""
        self._level = level
        self.reload()

    def action_deltas(self) -> None:
        """Open the list of the metrics' changes."""
        if self._diff:
            self.open(DeltasScreen(self.bench, self._diff, self._narrow))

    def action_where(self) -> None:
        """Open the list of the groups and tags that hold the change."""
        if self._diff:
            self.open(WhereScreen(self.bench, self._diff, self._narrow))

    def action_back(self) -> None:
        """Clear the filter, or else the group or tag, or else leave."""
        if self.search or self._place == (None, ALL):
            super().action_back()
        else:
            self._narrow((None, ALL))
            self.reload()

    def action_info(self) -> None:
        """Show the full report, without its cases."""
        if diff := self._diff:
            warnings = map(warning_text, diff.warnings)
            self.app.push_screen(Report(Group(*warnings, diffs.diff_report(diff, 0, full=True))))

    def action_metric(self) -> None:
        """Ask which metric is to be the main one."""
        if self._diff:
            names = [metric.name for metric in self._diff.sides[-1].run.layout.metrics]
            question = Ask(f"Which metric? Such as {', '.join(names[:5])}.", known=names)
            self.app.push_screen(
                question, lambda name: self._compare(metrics=name) if name else None
            )

    def action_seeds(self) -> None:
        """Switch between taking seeds as one configuration and taking each system by itself."""
        self._compare(seeds=None if self._options.get("seeds") is False else False)

    def action_unit(self) -> None:
        """Ask which tags are to be taken as drawn by chance."""

        def choose(answer: str | None) -> None:
            if answer is not None:
                self._compare(unit=[tag.strip() for tag in answer.split(",") if tag.strip()])

        question = "What was drawn by chance? Give tags, or 'case', or nothing for the default."
        self.app.push_screen(Ask(question, ", ".join(self._options.get("unit", ()))), choose)

    def _compare(self, **changed: Any) -> None:
        """Compare in the background. The options are changed only if that succeeds."""
        options = self._options | changed

        def take(diff: "Diff") -> None:
            self._options, self._listed = options, None
            self._take(diff)

        self.set_text(".title", self._title + Text("  comparing…"))
        self.background(
            "compare",
            lambda: self.bench.diff(*self._references, **options).complete(),
            take,
            self._refuse,
        )

    def _narrow(self, place: Place) -> None:
        self._place = place

    def _take(self, diff: "Diff") -> None:
        self._diff = diff
        lines = warning_lines(diff.warnings)
        for pair in diff.pairs[:_MOST_PAIRS]:
            lines.append(significance.conclusion(pair))
            if len(diff.pairs) == 1:
                lines += [
                    Text("  ") + line
                    for line in (diffs.counts_line(pair), *diffs.where_lines(pair, 1))
                ]
        if len(diff.pairs) > _MOST_PAIRS:
            lines.append(Text(f"i shows all {len(diff.pairs)} pairs."))
        self.set_text(".summary", Group(*lines, Text(f"Differ: {diffs.level_counts(diff)}"), ""))
        self.reload()

    def _refuse(self, message: str) -> None:
        if self._diff:
            self.tell(message, error=True)
            self._list(self._diff)
            return
        self.set_text(".title", self._title)
        advice = "To compare runs, go back to the list, mark them with space, and press d."
        self.set_text(".summary", Group("", plain(message), "", Text(advice)))
