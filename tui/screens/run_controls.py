"""The keys that cancel and resume a run, which the list of runs and a run's screen share."""

from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from runtally.records.runs import Run
from runtally.tui.screens.base import TableScreen
from runtally.tui.screens.dialogs import Confirm
from runtally.tui.widgets.paged_table import PagedTable

_ALLOWED_STATUSES = {"cancel": ("running",), "resume": ("interrupted", "failed")}


class RunControls(TableScreen):
    """A table screen on which the selected run can be cancelled or resumed."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "c", "cancel", "Cancel", id="cancel", tooltip="Stop the run; it keeps what is done."
        ),
        Binding("r", "resume", "Resume", id="resume", tooltip="Finish the interrupted run."),
    ]
    _status_shown: str | None = None

    @property
    def selected_run(self) -> Run | None:
        """The run that the keys act on. A subclass supplies it."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer cancel and resume only when the run's status allows them."""
        if action not in _ALLOWED_STATUSES:
            return super().check_action(action, parameters)
        run = self.selected_run
        return run is not None and run.status in _ALLOWED_STATUSES[action]

    def on_paged_table_moved(self, event: PagedTable.Moved) -> None:
        """Update the line of keys if the selected run has another status than the last."""
        status = self.selected_run.status if self.selected_run else None
        if status != self._status_shown:
            self._status_shown = status
            self.refresh_bindings()

    def action_cancel(self) -> None:
        """Ask the selected run to stop."""
        if run := self.selected_run:
            self.background(
                "cancel", lambda: self.bench.cancel(run), lambda _: self.reload(), writes=True
            )

    def action_resume(self) -> None:
        """Resume the selected run in a process of its own. If it is not trusted, ask first."""

        def resume(trust: bool) -> None:
            begin = partial(self.bench.resume, run, trust=trust, detach=True)
            self.background("resume", begin, lambda _: self.reload(), writes=True)

        def ask(notice: str | None) -> None:
            if notice is None:
                resume(False)
            else:
                question = Confirm(f"{notice}\n\nRun it?")
                self.app.push_screen(question, lambda yes: resume(True) if yes else None)

        if (selected := self.selected_run) is not None:
            run = selected
            self.background("resume", partial(self.bench.trust_notice, run), ask)
