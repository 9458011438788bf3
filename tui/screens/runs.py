"""Runs: the history, with live progress."""

from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from runtally.display import counted, one_line
from runtally.records.runs import Run
from runtally.tui.panels import words_panel
from runtally.tui.screens.dialogs import Confirm
from runtally.tui.screens.diff import DiffScreen
from runtally.tui.screens.new_run import NewRunScreen
from runtally.tui.screens.run import RunScreen
from runtally.tui.screens.run_controls import RunControls
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.runs import RUN_HEADERS, run_row
from runtally.workbench import Browser

_EMPTY = "No runs yet.\nPress n to start one, or quit and try 'runtally demo'."


class RunsScreen(RunControls):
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
        Binding("x", "remove", "Delete", id="remove", tooltip="Delete this run."),
        Binding("w", "words", "Words", id="words", tooltip="Pick words for a checklist lexicon."),
        Binding("escape", "back", "Clear", show=False, id="back", tooltip="Clear the filter."),
    ]

    def __init__(self, bench: Browser) -> None:
        super().__init__(bench)
        self._marked: set[int] = set()
        self._ids: list[int] = []

    @property
    def selected_run(self) -> Run | None:
        return self.table.current

    def reload(self) -> None:
        self.background("reload", partial(self.bench.run_ids, self.search), self._show)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        self.app.push_screen(RunScreen(self.bench, event.item))

    def action_back(self) -> None:
        self.filter_bar.action_clear()

    def action_new(self) -> None:
        self.app.push_screen(NewRunScreen(self.bench, like=self.selected_run))

    def action_words(self) -> None:
        self.app.push_screen(words_panel(self.bench))

    def action_mark(self) -> None:
        if run := self.selected_run:
            self._marked ^= {run.id}
            self.table.redraw()
            self.table.action_move(1)

    def action_diff(self) -> None:
        if run := self.selected_run:
            ids = self._marked if len(self._marked) > 1 else self._marked | {run.id}
            self.app.push_screen(DiffScreen(self.bench, sorted(ids)))

    def action_remove(self) -> None:
        run = self.selected_run

        def answered(yes: bool | None) -> None:
            if yes and run:
                self._marked.discard(run.id)
                self.background("remove", lambda: self.bench.remove(run), lambda _: self.reload())

        if run:
            self.app.push_screen(Confirm(f"Delete run {run.id} for good?"), answered)

    def _show(self, ids: list[int]) -> None:
        # The cursor keeps its run when another appears above, so that no key hits the wrong one.
        under = self._ids[self.table.cursor] if self.table.cursor < len(self._ids) else None
        self._ids = ids
        title = Text.assemble(("Runs", "bold"), f"  {counted(len(ids), 'run')}  ")
        self.set_text(".title", title + one_line(self.bench.path, "dim"))
        rows = Rows(
            RUN_HEADERS,
            len(ids),
            lambda start, stop: self.bench.runs_by_id(ids[start:stop]),
            self._cells,
            empty="No run matches. Esc clears the filter." if self.search else _EMPTY,
            right=[0],
            elastic=[4, 5],
        )
        self.table.show(rows, ids.index(under) if under in ids else None)
        self.refresh_bindings()

    def _cells(self, run: Run) -> list[Text]:
        number, *rest = run_row(run)
        return [Text("* " if run.id in self._marked else "", "bold") + number, *rest]
