"""The keys that cancel, resume and retry a run, which the list and a run's screen share."""

from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from runtally.records.runs import Run
from runtally.tui.screens.base import TableScreen
from runtally.tui.screens.dialogs import Confirm
from runtally.tui.widgets.paged_table import PagedTable

_ACTIONS = ("cancel", "resume", "retry")


def _offered_action(run: Run | None) -> str | None:
    """Name the one of `_ACTIONS` that suits a run, if any does."""
    if run is None:
        return None
    if run.status == "finished":
        return "retry" if run.has_errors else None
    return "cancel" if run.status == "running" else "resume"


class RunControls(TableScreen):
    """A table screen on which the selected run can be cancelled, resumed or retried."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "c", "cancel", "Cancel", id="cancel", tooltip="Stop the run; it keeps what is done."
        ),
        Binding("r", "resume", "Resume", id="resume", tooltip="Finish the interrupted run."),
        Binding(
            "r", "retry", "Retry", id="retry", tooltip="Ask again for the errors, as a new run."
        ),
    ]
    _action_shown: str | None = None

    @property
    def selected_run(self) -> Run | None:
        """The run that the keys act on. A subclass supplies it."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer cancel, resume and retry only when the run's state allows them."""
        if action not in _ACTIONS:
            return super().check_action(action, parameters)
        return action == _offered_action(self.selected_run)

    def on_paged_table_moved(self, event: PagedTable.Moved) -> None:
        """Update the line of keys if the selected run is offered another action than the last."""
        if (action := _offered_action(self.selected_run)) != self._action_shown:
            self._action_shown = action
            self.refresh_bindings()

    def action_cancel(self) -> None:
        """Ask the selected run to stop."""
        if run := self.selected_run:
            self.background(
                "cancel", lambda: self.bench.cancel(run), lambda _: self.reload(), writes=True
            )

    def action_resume(self) -> None:
        """Finish the selected run, in a process of its own."""
        self._go_on(retry=False)

    def action_retry(self) -> None:
        """Start a new run that asks again for the selected run's errors."""
        self._go_on(retry=True)

    def _go_on(self, *, retry: bool) -> None:
        """Resume or retry the selected run. If it is not trusted, ask first."""

        def begun(started: Run) -> None:
            if retry:
                self.tell(f"Run {started.id} asks again for the errors of run {run.id}.")
            self.reload()

        def begin(trust: bool) -> None:
            act = self.bench.retry if retry else self.bench.resume
            self.background(
                "resume", lambda: act(run, trust=trust, detach=True), begun, writes=True
            )

        def ask(notice: str | None) -> None:
            if notice is None:
                begin(False)
            else:
                question = Confirm(f"{notice}\n\nRun it?")
                self.app.push_screen(question, lambda yes: begin(True) if yes else None)

        if (selected := self.selected_run) is not None:
            run = selected
            self.background("resume", partial(self.bench.trust_notice, run, retry=retry), ask)
