"""One case in full, as its evaluator shows it."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.console import Group, RenderableType
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from runtally.browser import Browser
from runtally.records.cases import Result
from runtally.records.runs import Run
from runtally.tui.screens.base import WorkbenchScreen, footer
from runtally.tui.screens.dialogs import Report
from runtally.tui.screens.logs import LogsScreen
from runtally.tui.widgets.page import Page
from runtally.views.cases import case_title, item_changes_report, versions_report
from runtally.views.trends import history_report


class CaseScreen(WorkbenchScreen):
    """Shows one case with the results of several systems, from one run or more.

    Args:
        bench: The store.
        key: The case's key.
        sources: Whose results to show. Each is a run and one of its systems, or None for all.
        compared: Begin with the items on which the systems differ, as a diff does.
    """

    HELP = "One case, with what each system made of it."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l", "logs", "Logs", id="logs", tooltip="What the systems were sent and printed."),
        Binding("h", "history", "History", id="history", tooltip="This case over the runs."),
    ]

    def __init__(
        self,
        bench: Browser,
        key: str,
        sources: Sequence[tuple[Run, str | None]],
        *,
        compared: bool = False,
    ) -> None:
        super().__init__(bench)
        self._key, self._sources, self._compared = key, sources, compared
        self._results: list[Result] = []

    def compose(self) -> ComposeResult:
        """Lay out the title and a scrolling page."""
        yield Static(classes="title", markup=False)
        yield Page(Static(id="case"), classes="page")
        yield footer()

    def on_mount(self) -> None:
        """Read the case in the background."""
        self.background("read", self._read, self._show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer the logs only if a result has some."""
        return action != "logs" or any(result.logs for result in self._results)

    def action_logs(self) -> None:
        """Open the logs of the results that are shown."""
        self.open(LogsScreen(self.bench, self._results))

    def action_history(self) -> None:
        """Show how this case fared in each of the evaluator's runs."""
        self.background(
            "history",
            partial(self.bench.history, self._key, evaluator=self._sources[0][0].evaluator),
            lambda found: self.app.push_screen(Report(history_report(found))),
        )

    def _read(self) -> tuple[list[Result], RenderableType]:
        versions = self.bench.case_versions(self._key, self._sources)
        results = [result for view in versions for result in view.results]
        changes = self.bench.items_between(self._key, self._sources) if self._compared else []
        report = versions_report(self._sources[0][0].evaluator, versions)
        return results, Group(item_changes_report(changes), report)

    def _show(self, read: tuple[list[Result], RenderableType]) -> None:
        self._results, report = read
        self.set_text(".title", case_title(self._results[-1].case))
        self.set_text("#case", report)
        self.refresh_bindings()
