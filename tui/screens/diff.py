"""Diff: the cases on which systems differ, under the conclusion."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from rich.console import Group, RenderableType
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size

from runtally.browser import Browser
from runtally.plugin.display import counted, one_line, plain, warning_text
from runtally.records.cases import ALL
from runtally.records.diffs import Difference
from runtally.records.errors import RuntallyError
from runtally.store.run_names import RunSelection
from runtally.tui.screens.base import TableScreen, warning_lines
from runtally.tui.screens.case import CaseScreen, read_case, shows_keys
from runtally.tui.screens.dialogs import Ask, Report
from runtally.tui.screens.findings import DeltasScreen, Place, WhereScreen
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views import diffs, significance

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff

_MOST_PAIRS = 3
_ORDERS: Sequence[Literal["losses", "gains"] | None] = ("losses", "gains", None)


class DiffList(TableScreen):
    """A comparison's conclusion, its cases and their detail. A subclass calls `compare_anew`."""

    HELP = (
        "The cases on which the systems differ, each under the first level that applies:"
        " 1, who passed; 2, steps or score; 3, time. The first system is the base."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "1",
            "level(1)",
            "Level",
            show=False,
            id="level-1",
            tooltip="List only the cases where they differ in who passed.",
        ),
        Binding("2", "level(2)", "Those of steps and scores too.", show=False, id="level-2"),
        Binding("3", "level(3)", "Those of time too.", show=False, id="level-3"),
        Binding(
            "O", "order", "Order", id="order", tooltip="Losses first, gains first, or by level."
        ),
        Binding("m", "deltas", "Real?", id="deltas", tooltip="Each metric's change and interval."),
        Binding(
            "w", "where", "Where?", id="where", tooltip="Which groups and tags hold the change."
        ),
        Binding("i", "info", "Report", id="report", tooltip="Every pair, group and warning."),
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

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._references: Sequence[int | str] = ()
        self._place: Place = (None, ALL)
        self._diff: Diff | None = None
        self._level, self._first = 2, _ORDERS[0]
        self._options: dict[str, Any] = {}
        self._listed: tuple[object, ...] = ()

    def compare_anew(self, references: Sequence[int | str], **options: Any) -> None:
        """Drop what is shown, and compare these runs or systems."""
        self._references, self._diff, self._place = references, None, (None, ALL)
        self._first = _ORDERS[0]
        self.set_text(".summary", "")
        self.table.show(Rows.of([], [], lambda _: []))
        self._compare(**options)

    def relist(self) -> None:
        """List the differences again if the level, the order, the filter or the place is new."""
        wanted = (self._level, self._first, self.search, self._place)
        if self._diff and wanted != self._listed:
            self._listed = wanted
            try:
                self._list(self._diff)
            except RuntallyError as error:
                self.tell(error, error=True)

    def describe(self, item: Difference, size: Size) -> tuple[str, RenderableType]:
        """Show a case with each side's result."""
        _, heading, report = read_case(self.bench, item.case, self._sources(item), compared=False)
        return f"{heading} · {item.change}", report

    def _sources(self, difference: Difference) -> list[RunSelection]:
        """List all the sides, since a case's key may be the one that a run without it would use."""
        sides = [outcome.side for outcome in difference.outcomes]
        if (diff := self._diff) and difference.comparison_group < len(diff.comparison_groups):
            sides = list(diff.comparison_groups[difference.comparison_group])
        return [(side.run, side.system) for side in sides]

    def _list(self, diff: "Diff") -> None:
        tag, value = self._place
        place: dict[str, Any] = {"tag": (tag, value)} if tag else {"group": value}
        diff.select(self._level, self.search, first=self._first, **place)
        self._show_heading(diff)
        groups, first = diff.comparison_groups, diff.pairs[0].base
        has_one_base = all(pair.base is first for pair in diff.pairs)
        runs = list(dict.fromkeys(side.run.id for side in diff.sides))
        metric = self._options.get("metrics") or None

        def cells(difference: Difference) -> list[Text]:
            sides = groups[difference.comparison_group]
            outcomes = diffs.grade_cells(difference, sides, metric)
            if not has_one_base:
                by_run = {side.run.id: cell for side, cell in zip(sides, outcomes, strict=True)}
                outcomes = [by_run.get(number, Text()) for number in runs]
            if len(groups) > 1:
                outcomes.insert(0, one_line(sides[0].system))
            named = [one_line(difference.case, "dim"), one_line(difference.name)]
            return [*named, *outcomes, diffs.change_text(difference)]

        columns = [first.label, *(pair.other.label for pair in diff.pairs)]
        columns = columns if has_one_base else [f"run {number}" for number in runs]
        columns = ["System", *columns] if len(groups) > 1 else columns
        sample = ((one.case, one.name) for one in diff.differences(0, 10))
        width = self.table.size.width or self.app.size.width
        is_keyed = shows_keys(sample, [*columns, "Change"], width)
        rows = Rows(
            ["Case", "Text", *columns, "Change"][not is_keyed :],
            diff.listed,
            lambda start, stop: list(diff.differences(start, stop)),
            lambda difference: cells(difference)[not is_keyed :],
            empty="No case differs here. 1, 2 and 3 choose the level; / filters.",
            elastic=[int(is_keyed)],
        )
        self.table.show(rows, cursor=0)

    def _show_heading(self, diff: "Diff") -> None:
        tag, value = self._place
        within = f" with {tag}={value}" if tag else "" if value == ALL else f" in {value}"
        whose = f"{diff.pairs[0].other.label}'s " if len(diff.pairs) == 1 else ""
        order = f"{whose}largest {self._first} first" if self._first else ""
        if self._first and whose and _has_none(diff, self._first, self._options.get("metrics")):
            order = f"{diff.pairs[0].other.label} has no {self._first} here"
        self.set_heading(counted(diff.listed, "case") + within, order, f"up to level {diff.level}")

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Give the case the whole screen, with the items that changed."""
        self.open(CaseScreen(self.bench, event.item.case, self._sources(event.item), compared=True))

    def action_level(self, level: int) -> None:
        """List the differences up to this level."""
        self._level = level
        self.relist()

    def action_order(self) -> None:
        """List the differences in the next order."""
        self._first = _ORDERS[(_ORDERS.index(self._first) + 1) % len(_ORDERS)]
        self.relist()

    def action_deltas(self) -> None:
        """Open the list of the metrics' changes."""
        if self._diff:
            self.open(DeltasScreen(self.bench, self._diff, self._narrow))

    def action_where(self) -> None:
        """Open the list of the groups and tags that hold the change."""
        if self._diff:
            self.open(WhereScreen(self.bench, self._diff, self._narrow))

    def step_back(self) -> None:
        """List all the cases again if they were narrowed to a group or a tag, or else go back."""
        if self._place == (None, ALL):
            super().step_back()
        else:
            self._narrow((None, ALL))

    def action_info(self) -> None:
        """Show the full report, without its cases."""
        if not (diff := self._diff):
            return

        def show(_: object) -> None:
            warnings = map(warning_text, diff.warnings)
            self.app.push_screen(Report(Group(*warnings, diffs.diff_report(diff, 0, full=True))))

        self.background("report", lambda: diff.item_summaries, show)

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
        options, references = self._options | changed, self._references

        def take(diff: "Diff") -> None:
            self._options, self._listed = options, ()
            self._take(diff)

        self.set_heading("comparing…")
        self.background(
            "compare",
            lambda: self.bench.diff(*references, **options).complete(),
            take,
            self._refuse,
        )

    def _narrow(self, place: Place) -> None:
        self._place = place
        self.relist()

    def _take(self, diff: "Diff") -> None:
        self._diff = diff
        lines = warning_lines(diff.warnings)
        is_one = len(diff.pairs) == 1
        lines += [significance.conclusion(p, brief=not is_one) for p in diff.pairs[:_MOST_PAIRS]]
        if is_one:
            facts = [diffs.counts_line(diff.pairs[0]), *diffs.where_lines(diff.pairs[0], 1)]
            lines.append(Text("; ").join(facts))
        if len(diff.pairs) > _MOST_PAIRS:
            lines.append(Text(f"i shows all {len(diff.pairs)} pairs."))
        self.set_text(".summary", Group(*lines))
        self.relist()

    def _refuse(self, message: str) -> None:
        if self._diff:
            self.tell(message, error=True)
            self._show_heading(self._diff)
            return
        self.set_heading("Diff")
        advice = "To compare runs, go back to their list, mark them with space, and press d."
        self.set_text(".summary", Group(plain(message), Text(advice)))


def _has_none(diff: "Diff", first: str, metric: str | None) -> bool:
    """Tell whether a list lacks the losses, or the gains, that would stand at its top."""
    top = next(diff.differences(0, 1), None)
    if top is None or len(sides := diff.comparison_groups[top.comparison_group]) != 2:
        return False
    grades = {outcome.side: outcome.grade for outcome in top.outcomes}
    before, after = (grades.get(side) for side in sides)
    if before is None or after is None:
        return False
    run = sides[1].run
    graded_by = run.metric(metric) if metric else run.layout.main_metric
    gain = after - before if graded_by.higher_is_better else before - after
    return gain >= 0 if first == "losses" else gain <= 0


class DiffScreen(DiffList):
    """Compares several runs; with `system`, that system alone."""

    def __init__(self, bench: Browser, run_ids: Sequence[int], system: str | None = None) -> None:
        super().__init__(bench, f"Diff of runs {' and '.join(map(str, run_ids))}")
        self._references = [f"{run}:{system}" if system else run for run in run_ids]

    def on_mount(self) -> None:
        """Start the comparison."""
        self.compare_anew(self._references)

    def reload(self) -> None:
        """Apply the filter."""
        self.relist()
