"""One run's scores, by group and system, which are kept up to date while it runs."""

from typing import ClassVar

from rich.console import Group
from rich.text import Text
from textual.binding import Binding, BindingType

from runtally.browser import Browser
from runtally.plugin.display import bar, one_line, plain
from runtally.records.cases import ALL
from runtally.records.metrics import Metric
from runtally.records.runs import Run
from runtally.runner.registry import evaluator_names
from runtally.tui.panels import has_panel, open_panel
from runtally.tui.screens.base import holds_words, warning_lines
from runtally.tui.screens.breakdown import BreakdownScreen
from runtally.tui.screens.cases import CasesScreen
from runtally.tui.screens.dialogs import Report
from runtally.tui.screens.diff import DiffScreen
from runtally.tui.screens.members import MembersScreen
from runtally.tui.screens.metrics import MetricsScreen
from runtally.tui.screens.run_controls import RunControls
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.matrix import interval_note, matrix_headers, matrix_rows
from runtally.views.runs import (
    run_details,
    run_facts,
    run_title,
    score_rows,
    shown_groups,
    totals_rows,
)

_BAR_CELLS = 30
_STATUS_ROWS = ("pass", "fail", "error", "skip")

# The group and the status that a row leads to, and its cells.
_Row = tuple[str, str | None, list[Text]]


class RunScreen(RunControls):
    """Shows one metric of a run at a time, and leads to its cases, breakdowns, diff and ties.

    A row is a group. If the evaluator places its groups in a matrix, as checklist does with
    capabilities and types of test, the main metric is shown as that matrix instead.
    """

    HELP = (
        "One run: a row for each group, a column for each system, and then each system's totals."
        " Open a row to see its cases."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d", "diff", "Diff", id="diff", tooltip="Compare this run's systems."),
        Binding("i", "info", "Info", id="info", tooltip="Warnings, options and provenance."),
        Binding("m", "metrics", "Metrics", id="metrics", tooltip="Every metric of this group."),
        Binding("b", "breakdown", "Errors", id="breakdown", tooltip="The commonest errors."),
        Binding("v", "tests", "Tests", id="tests", tooltip="Every test, with its rate."),
        Binding("t", "ties", "Ties", id="ties", tooltip="Resolve this run's ties."),
    ]

    def __init__(self, bench: Browser, run: Run) -> None:
        super().__init__(bench)
        self._run = run
        self._metric = run.layout.main_metric

    @property
    def selected_run(self) -> Run:
        """The run that is shown."""
        return self._run

    @property
    def _as_matrix(self) -> bool:
        """True if the run's groups form a matrix, and the main metric is the one shown."""
        layout = self._run.layout
        return bool(layout.groups) and self._metric.name == layout.main_metric.name

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer only the keys that this run's evaluator and layout have a use for."""
        if action == "breakdown":
            return self._run.evaluator in evaluator_names()
        if action == "tests":
            return bool(self._run.layout.groups)
        if action == "ties":
            return has_panel(self._run.evaluator)
        if action == "metrics":
            return len(self._run.layout.metrics) > 1
        return super().check_action(action, parameters)

    def reload(self) -> None:
        """Read the run again, in the background."""
        self.background("reload", lambda: self.bench.show_with_rates(self._run), self._show)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Open the chosen row's cases, or its tests if it is a row of the matrix."""
        group, status, _ = event.item
        if self._as_matrix:
            self.open(MembersScreen(self.bench, self._run, group))
        else:
            self.open(CasesScreen(self.bench, self._run, group, status))

    def action_tests(self) -> None:
        """List every test of the matrix."""
        self.open(MembersScreen(self.bench, self._run, None))

    def action_diff(self) -> None:
        """Compare this run's systems with each other."""
        self.open(DiffScreen(self.bench, [self._run.id]))

    def action_info(self) -> None:
        """Show the run's warnings, options and provenance."""
        self.app.push_screen(Report(run_details(self._run)))

    def action_breakdown(self) -> None:
        """Open the evaluator's breakdowns of this run."""
        self.open(BreakdownScreen(self.bench, self._run))

    def action_ties(self) -> None:
        """Load the run's ties in the background, and then open their panel."""
        bench, run = self.bench, self._run
        self.background(
            "ties",
            lambda: bench.review(run),
            lambda review: self.open(open_panel(bench, run, review)),
        )

    def action_metrics(self) -> None:
        """List the current group's metrics, and show the one that the user chooses."""

        def choose(metric: Metric) -> None:
            self._metric = metric

        group = self.table.current[0] if self.table.current and not self._as_matrix else ALL
        self.open(MetricsScreen(self.bench, self._run, group, choose))

    def _show(self, run: Run) -> None:
        """Draw the title, the summary with any warning or failed gate, and the table."""
        self._run = run
        self.set_text(".title", run_title(run))
        lines = [run_facts(run), *_progress_lines(run), *warning_lines(run.warnings)]
        metric = self._metric
        if failures := run.gate_failures:
            more = f", and {len(failures) - 1} more" if len(failures) > 1 else ""
            lines.append(one_line(f"✗ Gate failed: {failures[0]}{more}", "bold red"))
        about = interval_note(run) if self._as_matrix else metric.about
        self.set_text(".summary", Group(*lines, one_line(about, "dim")))
        self.table.show(
            self._matrix_rows(run) if self._as_matrix else self._group_rows(run, metric)
        )
        self.refresh_bindings()

    def _matrix_rows(self, run: Run) -> Rows[_Row]:
        """Make the rows of the matrix that pass the filter."""
        listed: list[_Row] = [
            (row, None, cells) for row, cells in matrix_rows(run) if holds_words(row, self.search)
        ]
        return self._rows(matrix_headers(run), listed, first_number=2)

    def _group_rows(self, run: Run, metric: Metric) -> Rows[_Row]:
        """Make a row for each group that passes the filter, then the systems' totals."""
        listed: list[_Row] = [
            (group, None, cells)
            for group, cells in zip(shown_groups(run, metric), score_rows(run, metric), strict=True)
            if run.tallies and holds_words(group, self.search)
        ]
        if listed and not self.search:
            whole = {tally.system: tally for tally in run.tallies if tally.group == ALL}
            for name, cells in totals_rows([whole.get(system) for system in run.systems]).items():
                status = name if name in _STATUS_ROWS else None
                listed.append((ALL, status, [Text(f"  {name}", "dim"), *map(plain, cells)]))
        return self._rows([metric.name, *run.systems], listed, first_number=1)

    def _rows(self, headers: list[str], listed: list[_Row], first_number: int) -> Rows[_Row]:
        """Wrap rows for the table. Columns from `first_number` on are aligned to the right."""
        return Rows.of(
            headers,
            listed,
            lambda row: row[2],
            empty="No group matches. Esc clears the filter." if self.search else "No results yet.",
            right=range(first_number, len(headers)),
        )


def _progress_lines(run: Run) -> list[Text]:
    """Make the progress line of an unfinished run. A finished run has none."""
    if run.status == "finished":
        return []
    done = bar(run.done, run.total, _BAR_CELLS, "cyan")
    advice = "c cancels" if run.status == "running" else "r resumes"
    return [done + one_line(f" {run.progress}; scores are partial; {advice}")]
