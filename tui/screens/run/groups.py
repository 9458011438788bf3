"""The Groups tab: a metric in each group. For a matrix, such as checklist's, these are tests."""

import math
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size

from runtally.plugin.display import counted, one_line, percent, plain
from runtally.records.cases import ALL, CaseFilter
from runtally.records.metrics import Metric
from runtally.records.runs import Run
from runtally.records.search import holds_words
from runtally.tui.screens.run.tab import Scope, Tab
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.cases import case_report
from runtally.views.summaries import GroupRow, group_rows, ranked_table

# What a row of tests needs for its type, the cursor's mark and the scroll bar.
_OTHER_CELLS = 8


class GroupsTab(Tab):
    """Lists the groups with the chosen systems' scores. The detail ranks all systems in one."""

    NAME = "Groups"
    HELP = (
        "The chosen systems in each group, or on each test. A test's rate has its 95% interval, and"
        " ✗ if it is past its limit. Open a row to see its cases, the worst first."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("b", "split", "Errors", id="errors", tooltip="This row's errors, or its fillings."),
    ]

    _listed: tuple[Sequence[str], str | None, Sequence[GroupRow]] | None = None

    def on_paged_table_resized(self) -> None:
        """Give the rows their counts and intervals if there is now room, or take those away."""
        if self._listed and self.is_open:
            self._list(*self._listed)

    def show_run(self) -> None:
        """Score the groups in the background, since intervals may take a while."""
        run, metric, systems = self.shared.run, self.shared.metric, self.shared.systems
        focus = self.shared.in_focus

        def read() -> Sequence[GroupRow]:
            rows = group_rows(run, metric, systems)
            return _worst_first(rows, run, metric, focus) if focus else rows

        self.background("list", read, partial(self._list, systems, focus))

    def describe(self, item: GroupRow, size: Size) -> tuple[str, RenderableType]:
        """Rank the systems in a group. A test also says what it is, and shows its worst case."""
        run, focus = self.shared.run, self.shared.in_focus
        systems = [focus] if focus else self.shared.systems
        ranked = ranked_table(run, self.shared.metric, item.name, size.width)
        if (test := run.layout.groups.get(item.name)) is None:
            return item.name, ranked
        limit = "" if test.limit is None else f", limit {percent(test.limit)}"
        about = plain(test.title, "bold") + plain(
            f"  {test.row}, {test.column}{limit}", "not bold dim"
        )
        parts: list[RenderableType] = [about, ranked]
        wanted = CaseFilter(systems, ["fail"], item.name, worst_first=True)
        if worst := self.bench.results_at(run, self.bench.case_positions(run, wanted)[:1], systems):
            shown = case_report(run.evaluator, self.bench.case_view(worst, run))
            parts += [
                "",
                one_line(f"{focus}'s worst case" if focus else "Its worst case", "bold"),
                shown,
            ]
        return item.name, Group(*parts)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Go to the chosen group's cases."""
        self.follow("Cases", _scope(event.item))

    def action_split(self) -> None:
        """Go to the breakdowns of the cursor's group."""
        if self.table.current and "Errors" in self.shared.tabs:
            self.follow("Errors", _scope(self.table.current))

    def action_metrics(self) -> None:
        """List the metrics of the cursor's group."""
        self.choose_metric(self.table.current.name if self.table.current else ALL)

    def _list(self, systems: Sequence[str], focus: str | None, found: Sequence[GroupRow]) -> None:
        is_reordered = self._listed is not None and self._listed[1] != focus
        self._listed, tests = (systems, focus, found), self.shared.run.layout.groups

        widths = (sum(c.cell_len + 2 for c in (Text(r.name), *r.scores)) for r in found)
        fits = max(widths, default=0) + _OTHER_CELLS <= self.table.size.width

        def words(row: GroupRow) -> str:
            test = tests.get(row.name)
            return f"{row.name} {test.title} {test.row} {test.column}" if test else row.name

        def cells(row: GroupRow) -> list[Text]:
            kind = (
                [one_line(tests[row.name].column if row.name in tests else "", "dim")]
                if tests
                else []
            )
            return [one_line(row.name), *kind, *(row.scores if fits else row.brief or row.scores)]

        listed = [row for row in found if holds_words(words(row), self.search)]
        named = ["Test", "Type"] if tests else ["Group"]
        number = sum(row.name != ALL for row in listed)
        order = f"{focus}'s worst first" if focus else ""
        self.set_heading(counted(number, named[0].lower()), self.shared.metric.name, order)
        rows = Rows.of(
            [*named, *systems],
            listed,
            cells,
            empty="Nothing matches. Esc clears the filter.",
            right=range(len(named), len(named) + len(systems)),
        )
        self.table.show(rows, 0 if is_reordered else None, refit=True)


def _worst_first(rows: Sequence[GroupRow], run: Run, metric: Metric, system: str) -> list[GroupRow]:
    """Sort groups by a system's score. Those in which it has none, and the total, come last."""
    sign = 1 if metric.higher_is_better else -1
    merits = {
        score.group: sign * score.value
        for score in run.scored_by(metric).metrics
        if score.system == system and score.group != ALL and score.value is not None
    }
    return sorted(rows, key=lambda row: merits.get(row.name, math.inf))


def _scope(row: GroupRow) -> Scope:
    return Scope() if row.name == ALL else Scope(row.name, row.name)
