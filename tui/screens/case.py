"""One case in full, as its evaluator shows it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.rule import Rule
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer, Static

from runtally.display import one_line
from runtally.records.cases import Result
from runtally.records.runs import Run
from runtally.tui.screens.base import WorkbenchScreen
from runtally.tui.screens.logs import LogsScreen
from runtally.tui.widgets.page import Page
from runtally.views.cases import case_report, case_title
from runtally.workbench import Browser


class CaseScreen(WorkbenchScreen):
    HELP = "One case, with what each system made of it."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l", "logs", "Logs", id="logs", tooltip="What the systems were sent and printed."),
    ]

    def __init__(self, bench: Browser, key: str, sources: Sequence[tuple[Run, str | None]]) -> None:
        """Each source is a run, and one of its systems or None for all."""
        super().__init__(bench)
        self._key, self._sources = key, sources
        self._results: list[Result] = []

    def compose(self) -> ComposeResult:
        yield Static(classes="title", markup=False)
        yield Page(Static(id="case"), classes="page")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.background("read", self._read, self._show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "logs" or any(result.logs for result in self._results)

    def action_logs(self) -> None:
        self.app.push_screen(LogsScreen(self.bench, self._results))

    def _read(self) -> tuple[list[Result], RenderableType]:
        several = len({run.id for run, _ in self._sources}) > 1
        found = [
            replace(result, system=f"{run.id}:{result.system}") if several else result
            for run, system in self._sources
            for result in self.bench.cases(run, case=self._key, logs=True)
            if system in (None, result.system)
        ]
        # A case that was edited between runs is shown once for each of its contents.
        versions: dict[str, list[Result]] = {}
        for result in found:
            versions.setdefault(result.case.fingerprint, []).append(result)
        parts: list[RenderableType] = []
        for results in versions.values():
            if parts:
                parts.append(Rule(one_line("the case was edited")))
            parts.append(case_report(self._sources[0][0].evaluator, self.bench.case_view(results)))
        return found, Group(*parts)

    def _show(self, read: tuple[list[Result], RenderableType]) -> None:
        self._results, report = read
        self.set_text(".title", case_title(self._results[-1].case))
        self.set_text("#case", report)
        self.refresh_bindings()
