"""Cancel and resume, on any screen that has a run in hand."""

from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from runtally.records.runs import Run
from runtally.tui.screens.base import TableScreen
from runtally.tui.screens.dialogs import Confirm
from runtally.tui.widgets.paged_table import PagedTable

_NEEDS = {"cancel": ("running",), "resume": ("interrupted", "failed")}


class RunControls(TableScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "c", "cancel", "Cancel", id="cancel", tooltip="Stop the run; it keeps what is done."
        ),
        Binding("r", "resume", "Resume", id="resume", tooltip="Finish the interrupted run."),
    ]
    _status_shown: str | None = None

    @property
    def selected_run(self) -> Run | None:
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        run = self.selected_run if action in _NEEDS else None
        return action not in _NEEDS or (run is not None and run.status in _NEEDS[action])

    def on_paged_table_moved(self, event: PagedTable.Moved) -> None:
        # Rebuilding the footer takes several times as long as moving the cursor.
        status = self.selected_run.status if self.selected_run else None
        if status != self._status_shown:
            self._status_shown = status
            self.refresh_bindings()

    def action_cancel(self) -> None:
        if run := self.selected_run:
            self.background("cancel", lambda: self.bench.cancel(run), lambda _: self.reload())

    def action_resume(self) -> None:
        def resume(trust: bool) -> None:
            begin = partial(self.bench.resume, run, trust=trust, detach=True)
            self.background("resume", begin, lambda _: self.reload())

        def ask(notice: str | None) -> None:
            if notice is None:
                resume(False)
            else:
                question = Confirm(f"{notice}\n\nRun it?")
                self.app.push_screen(question, lambda yes: resume(True) if yes else None)

        if (selected := self.selected_run) is not None:
            run = selected
            self.background("resume", partial(self.bench.trust_notice, run), ask)
