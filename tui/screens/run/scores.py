"""The Scores tab: a run's systems as ranked rows, which are kept up to date while it runs."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size

from runtally.analysis.tables.scores import SystemScore, ranked_scores
from runtally.plugin.display import counted, plain
from runtally.records.cases import ALL
from runtally.records.search import holds_words
from runtally.tui.screens.base import warning_lines
from runtally.tui.screens.run.tab import OpenRun, Scope, Tab
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.runs import MOST_SYSTEM_COLUMNS, run_status
from runtally.views.scores import coverage_column, score_cells, score_headers
from runtally.views.summaries import bar_room, basis_lines, state_lines, system_summary

# The cursor's mark, that of a chosen system, and the scroll bar.
_MARK_CELLS = 4


class ScoresTab(Tab):
    """Ranks the systems by one metric. The detail sets the cursor's beside the chosen ones."""

    NAME = "Scores"
    HELP = (
        "The run's systems, the best first, each with its 95% interval. The other tabs show the"
        " systems that you choose with space (●). Until then they show all, or of many the best"
        " two (○). Intervals may overlap though a difference is real: the Diff tab tests that."
        " A system that was given other data than the rest shows its coverage, and has no rank."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "mark", "Choose", id="mark", tooltip="Choose this system, or no longer."),
        Binding("d", "tab('Diff')", "Diff", id="diff", tooltip="Compare the chosen systems."),
    ]

    def __init__(self, shared: OpenRun) -> None:
        super().__init__(shared)
        self._with_intervals: dict[str, Sequence[SystemScore]] = {}
        self._bar_cells = -1

    def reload(self) -> None:
        """Show the run. People's decisions change what it rests on, though not the run itself."""
        super().reload()
        self._show_state()

    def show_run(self) -> None:
        """Rank the systems at once, and add their intervals when those are worked out."""
        run, metric = self.shared.run, self.shared.metric

        def take(scores: Sequence[SystemScore]) -> None:
            self._with_intervals[metric.name] = scores
            self._list()

        self._list()
        self._show_state()
        if run.status == "finished" and metric.name not in self._with_intervals:
            read = partial(self.bench.scores, run, metric.name)
            self.background(f"intervals of {metric.name}", read, take, in_turn=True)

    def describe(self, item: SystemScore, size: Size) -> tuple[str, RenderableType]:
        """Show a system's scores, beside those of the systems that it is compared with."""
        shared = self.shared
        systems = list(dict.fromkeys([item.system, *shared.systems]))[:MOST_SYSTEM_COLUMNS]
        return item.system, system_summary(shared.run, shared.metric, systems)

    def on_paged_table_resized(self) -> None:
        """Fit the bars to the table's new width."""
        if self.is_open and self._room() != self._bar_cells:
            self._list()

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Go to the cases, or to a matrix's tests, with this system among those shown."""
        shared, system = self.shared, event.item.system
        if system not in shared.systems:
            shared.chosen += [system] if shared.chosen else []
            shared.opened = system
        shared.studied = system
        self.follow("Groups" if shared.run.layout.groups else "Cases", Scope())

    def action_mark(self) -> None:
        """Choose the cursor's system or let it go, and move down."""
        if score := self.table.current:
            chosen = self.shared.chosen
            (chosen.remove if score.system in chosen else chosen.append)(score.system)
            self.reload()
            self.table.action_move(1)

    def _show_state(self) -> None:
        """Say above the table how far the run is, what its scores rest on, and what went wrong."""
        run, metric = self.shared.run, self.shared.metric

        def show(lines: list[Text]) -> None:
            lines += [plain(f"Error: {run.error}", "red")] if run.error else []
            lines += warning_lines(run.warnings)
            self.set_text(".summary", Group(*lines) if lines else "")

        self.background("state", lambda: state_lines(run) + basis_lines(run, metric), show)

    def _room(self) -> int:
        width = self.table.size.width - _MARK_CELLS
        return bar_room(self.shared.run, self.shared.metric, width, intervals=True)

    def _list(self) -> None:
        shared, room = self.shared, self._room()
        run, metric, shown = shared.run, shared.metric, shared.systems
        scores = self._with_intervals.get(metric.name) or ranked_scores(run, metric, ALL)
        sign = "●" if shared.chosen else "○" if shared.has_many else " "
        beside, coverage = coverage_column(scores)
        marks = [Text(sign if score.system in shown else " ", "yellow") for score in scores]
        parts = zip(scores, marks, score_cells(scores, room), coverage, strict=True)
        cells = {score.system: [mark, *own, *covered] for score, mark, own, covered in parts}
        status = run_status(run).plain
        compared = f"{sign} {'chosen' if shared.chosen else 'compared; space chooses others'}"
        self.set_heading(
            status,
            counted(len(scores), "system"),
            "" if metric.higher_is_better else "lower is better",
            compared if sign.strip() else "",
        )
        listed = [score for score in scores if holds_words(score.system, self.search)]
        # The cursor keeps its system when the ranks change, unless it is on the best.
        under = self.table.current if self.table.cursor else None
        rows = Rows.of(
            ["", *score_headers(metric.name), *beside],
            listed,
            lambda score: cells[score.system],
            empty="No system matches. Esc clears the filter.",
            right=[1, 3, 5],
        )
        self.table.show(rows, refit=True)
        self._bar_cells = room
        if under and under.system in (names := [score.system for score in listed]):
            self.table.find(lambda score: score.system == under.system, names.index(under.system))
