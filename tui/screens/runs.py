"""The app's first screen: every run in the store, with live progress."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size

from runtally.analysis.tables.curves import Curve
from runtally.analysis.tables.ranking import Ranking
from runtally.browser import Browser
from runtally.plugin.display import counted, warning_text
from runtally.records.errors import InputError
from runtally.records.export_formats import FORMATS_BY_EXTENSION
from runtally.records.pruning import Pruning
from runtally.records.runs import Run
from runtally.tui.panels import words_panel
from runtally.tui.screens.dialogs import Ask, Confirm, Report
from runtally.tui.screens.diff import DiffScreen
from runtally.tui.screens.new_run import NewRunScreen
from runtally.tui.screens.run import run_screen
from runtally.tui.screens.run_controls import RunControls
from runtally.tui.screens.sql import SqlScreen
from runtally.tui.screens.trends import TrendsScreen
from runtally.tui.screens.welcome import INTRODUCTION, OFFERS, Offer, offer_report, start_demo
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.curves import curve_report
from runtally.views.pruning import pruning_outcome, pruning_plan
from runtally.views.ranking import ranking_report
from runtally.views.runs import RUN_HEADERS, run_row
from runtally.views.summaries import run_summary

_NEEDING_A_RUN = ("diff", "mark", "trend", "table", "curve", "edit", "baseline", "export", "remove")


class RunsScreen(RunControls):
    """Lists the runs, newest first. Space marks several for a diff, a table or an export."""

    HELP = (
        "Every run in the store, newest first. Runs started from another shell appear here too."
        " A run started here goes on if you quit or lose the connection."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "new", "New", id="new-run", tooltip="Start a run."),
        Binding(
            "d",
            "diff",
            "Diff",
            id="diff",
            tooltip="Compare the marked runs; with none marked, this run's systems.",
        ),
        Binding("space", "mark", "Mark", id="mark", tooltip="Mark this run for a diff."),
        Binding("t", "trend", "Trend", id="trend", tooltip="Plot this evaluator's runs."),
        Binding("b", "table", "Table", id="table", tooltip="Rank the marked runs' systems."),
        Binding("s", "sql", "SQL", id="sql", tooltip="Ask the store in SQL."),
        *(
            Binding(key, action, name, show=False, id=name.lower(), tooltip=meaning)
            for key, action, name, meaning in (
                ("u", "curve", "Curve", "Plot the score against the number in the systems' names."),
                ("e", "edit('label')", "Label", "Change this run's label."),
                ("E", "edit('note')", "Note", "Change this run's note."),
                ("B", "baseline", "Baseline", "Make this run the baseline, or no longer."),
                ("X", "export", "Export", "Write the marked runs to a file."),
                ("I", "import", "Import", "Merge a file of runs."),
                ("x", "remove", "Delete", "Delete this run."),
                ("P", "prune", "Prune", "Delete old runs, by age or count, after showing them."),
                ("D", "demo", "Demo", "Run the bundled examples."),
                ("w", "words", "Words", "Pick words for a checklist lexicon."),
            )
        ),
        Binding("escape", "back", "Clear", show=False, id="back", tooltip="Clear the filter."),
    ]

    def __init__(self, bench: Browser) -> None:
        super().__init__(bench, "Runs")
        self._marked: set[int] = set()
        self._is_starting_demo = False

    @property
    def selected_run(self) -> Run | None:
        """The run under the cursor, or None if the list is empty."""
        return self.table.current if isinstance(self.table.current, Run) else None

    def reload(self) -> None:
        """Find the ids of the runs that pass the filter, in the background."""
        self.background("reload", partial(self.bench.run_ids, self.search), self._show)

    def describe(self, item: Run | Offer, size: Size) -> tuple[str, RenderableType]:
        """Show a run's ranked systems, or explain an offer."""
        if isinstance(item, Offer):
            return item.name, offer_report(item)
        title = f"Run {item.id} {item.evaluator} {item.label}".rstrip()
        return title, run_summary(item, size.width)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer the keys that act on a run only while there is one."""
        if action in _NEEDING_A_RUN:
            return self.selected_run is not None
        return super().check_action(action, parameters)

    async def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Open the chosen run, or take the chosen offer."""
        if isinstance(event.item, Offer):
            await self.run_action(event.item.action)
        else:
            self.open(run_screen(self.bench, event.item))

    def show_trail(self, tabs: Sequence[str] = (), current: str = "") -> None:
        """Say which store this is."""
        path, folder = self.bench.path, self.bench.folder
        store = path.relative_to(folder) if path.is_relative_to(folder) else path
        self.trail.show(["runtally", str(store), *self.steps])

    def step_back(self) -> None:
        """Stay, since there is no screen to go back to."""

    def action_demo(self) -> None:
        """Start the bundled examples, unless they are starting already."""

        def started(faults: list[str]) -> None:
            self._is_starting_demo = False
            for fault in faults:
                self.tell(fault, error=True)

        if not self._is_starting_demo:
            self._is_starting_demo = True
            self.tell("Starting the examples…")
            start = partial(start_demo, self.bench)
            self.background("demo", start, started, lambda fault: started([fault]))

    def action_new(self) -> None:
        """Open the form for a new run, filled in from the selected one."""
        self.open(NewRunScreen(self.bench, like=self.selected_run))

    def action_words(self) -> None:
        """Open the picker of words for a checklist lexicon."""
        self.open(words_panel(self.bench))

    def action_mark(self) -> None:
        """Mark or unmark the selected run, and move down."""
        if run := self.selected_run:
            self._marked ^= {run.id}
            self.table.redraw()
            self.table.action_move(1)

    def action_diff(self) -> None:
        """Compare the chosen runs, or the systems of the only one."""
        if len(ids := self._chosen_ids()) > 1:
            self.open(DiffScreen(self.bench, ids))
        elif run := self.selected_run:
            self.open(run_screen(self.bench, run, "Diff"))

    def action_trend(self) -> None:
        """Plot the runs of the selected run's evaluator."""
        if run := self.selected_run:
            self.open(TrendsScreen(self.bench, run))

    def action_table(self) -> None:
        """Rank the chosen runs' systems, in a dialog."""

        def show(ranking: Ranking) -> None:
            warnings = map(warning_text, ranking.warnings)
            self.app.push_screen(Report(Group(*warnings, ranking_report([ranking]))))

        if ids := self._chosen_ids():
            self.background("table", partial(self.bench.table, *ids), show)

    def action_curve(self) -> None:
        """Plot the marked runs' systems against the numbers in their names."""

        def show(curve: Curve) -> None:
            warnings = map(warning_text, curve.warnings)
            self.app.push_screen(Report(Group(*warnings, curve_report(curve))))

        if ids := self._chosen_ids():
            self.background("curve", partial(self.bench.curve, *ids), show)

    def action_sql(self) -> None:
        """Open the SQL screen."""
        self.open(SqlScreen(self.bench))

    def action_edit(self, field: str) -> None:
        """Ask for a new value of the selected run's `label` or `note`."""
        if run := self.selected_run:
            question = Ask(f"The {field} of run {run.id}:", getattr(run, field))
            self._ask(question, lambda text: self.bench.edit(run, **{field: text}))

    def action_baseline(self) -> None:
        """Make the selected run the baseline, or take that mark away."""
        if run := self.selected_run:
            mark = partial(self.bench.edit, run, baseline=not run.baseline)
            self.background("edit", mark, lambda _: self.reload(), writes=True)

    def action_export(self) -> None:
        """Ask for a file, and export the chosen runs in the format that its suffix names."""
        extensions = " ".join(FORMATS_BY_EXTENSION)

        def write(name: str) -> str:
            if (form := FORMATS_BY_EXTENSION.get(Path(name).suffix.lower())) is None:
                raise InputError(f"the name must end in one of {extensions}")
            return str(self.bench.exported(ids, form, name, False).display)

        if ids := self._chosen_ids():
            runs = ", ".join(map(str, ids))
            self._ask(Ask(f"Write run {runs} to which file? ({extensions})"), write)

    def action_import(self) -> None:
        """Ask for a file, and import its runs."""
        self._ask(
            Ask("Import which file?"),
            lambda name: f"It holds {counted(len(self.bench.import_(name)), 'run')}.",
        )

    def action_remove(self) -> None:
        """Delete the selected run, once the user has confirmed it."""
        run = self.selected_run

        def answered(yes: bool | None) -> None:
            if yes and run:
                self._marked.discard(run.id)
                self.background(
                    "remove", lambda: self.bench.remove(run), lambda _: self.reload(), writes=True
                )

        if run:
            self.app.push_screen(Confirm(f"Delete run {run.id} for good?"), answered)

    def action_prune(self) -> None:
        """Ask which runs are old, show those that would go, and delete them if the user agrees."""

        def done(pruned: Pruning) -> None:
            self._marked -= {run.id for run in pruned.runs}
            self.tell(pruning_outcome(pruned))
            self.reload()

        def show(planned: Pruning) -> None:
            def answered(yes: bool | None) -> None:
                if yes:
                    self.background(
                        "prune", lambda: self.bench.carry_out(planned), done, writes=True
                    )

            if planned.loses_data:
                self.app.push_screen(Confirm(pruning_plan(planned, summary_first=True)), answered)
            else:
                self.app.push_screen(Report(pruning_plan(planned)))

        def plan(text: str | None) -> None:
            if text := (text or "").strip():
                keep, age = (int(text), None) if text.isdecimal() else (None, text)
                find = partial(self.bench.prune, keep=keep, older_than=age, dry_run=True)
                self.background("prune", find, show)

        question = "Keep how many runs of each evaluator? Or give an age, such as 90d."
        self.app.push_screen(Ask(question), plan)

    def _chosen_ids(self) -> list[int]:
        """List the ids of the marked runs, plus the cursor's run unless several are marked."""
        if (run := self.selected_run) is None:
            return []
        return sorted(self._marked if len(self._marked) > 1 else self._marked | {run.id})

    def _ask(self, question: Ask, act: Callable[[Any], object]) -> None:
        """Ask a question, pass the answer to `act` on a thread, and show any text it returns."""

        def done(outcome: object) -> None:
            if isinstance(outcome, str):
                self.tell(outcome)
            self.reload()

        def answered(text: str | None) -> None:
            if text is not None:
                self.background("act", partial(act, text), done, writes=True)

        self.app.push_screen(question, answered)

    def _show(self, ids: list[int]) -> None:
        """List the runs with these ids, which the table reads a page at a time."""
        # The cursor keeps its run when another appears above, so that no key hits the wrong one.
        under = self.selected_run
        is_empty = not ids and not self.search
        self.set_text(".summary", Text(INTRODUCTION) if is_empty else "")
        self.set_heading("No runs yet" if is_empty else counted(len(ids), "run"))
        if is_empty:
            self.table.show(Rows.of(["To begin"], OFFERS, lambda offer: [Text(offer.name)]))
            self.refresh_bindings()
            return
        rows = Rows(
            [*RUN_HEADERS[:-1], "Best"],
            len(ids),
            lambda start, stop: self.bench.runs_by_id(ids[start:stop]),
            self._cells,
            empty="No run matches. Esc clears the filter.",
            right=[0],
            elastic=[4, 5],
        )
        self.table.show(rows, None if under else 0, refit=True)
        if under and under.id in ids:
            self.table.find(lambda run: run.id == under.id, ids.index(under.id))
        self.refresh_bindings()

    def _cells(self, run: Run) -> list[Text]:
        """Make a run's row, with a star if it is marked. Its detail has the other systems."""
        number, *rest = run_row(run, best_only=True)
        return [Text("* " if run.id in self._marked else "", "bold") + number, *rest]
