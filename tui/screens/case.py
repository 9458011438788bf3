"""One case in full, as its evaluator shows it."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import ClassVar

from rich.cells import cell_len
from rich.console import Group, RenderableType
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from runtally.browser import Browser
from runtally.records.cases import Case, Result
from runtally.store.run_names import RunSelection
from runtally.tui.screens.base import WorkbenchScreen
from runtally.tui.screens.dialogs import Report
from runtally.tui.screens.logs import LogsScreen
from runtally.tui.widgets.detail import Detail
from runtally.tui.widgets.key_bar import KeyBar
from runtally.views.cases import item_changes_report, versions_report
from runtally.views.trends import history_report

_LONGEST_KEY, _LEAST_TEXT = 16, 24
# What a column of grades takes at the least, with its gap.
_GRADE_CELLS = 8


def shows_keys(cases: Iterable[tuple[str, str]], columns: Sequence[str], width: int) -> bool:
    """Decide whether a list has a column of keys, or leaves the room to the cases' texts.

    Args:
        cases: Its first few cases, as keys and names.
        columns: The headings of its other columns.
        width: The cells that it has.
    """
    spare = width - _LEAST_TEXT - sum(max(cell_len(name) + 2, _GRADE_CELLS) for name in columns)
    return all(len(key) <= min(_LONGEST_KEY, spare) or not name for key, name in cases)


def case_heading(case: Case) -> str:
    """Name a case by its key, and by its group unless the key begins with that."""
    return case.key if case.key.startswith(case.group) else f"{case.key} · {case.group}"


def read_case(
    bench: Browser, key: str, sources: Sequence[RunSelection], *, compared: bool
) -> tuple[list[Result], str, RenderableType]:
    """Read a case's results, and make its heading and its report. See `CaseScreen`."""
    versions = bench.case_versions(key, sources)
    results = [result for view in versions for result in view.results]
    changes = bench.items_between(key, sources) if compared else []
    parts = [versions_report(sources[0][0].evaluator, versions)]
    if changes and changes[0].change:
        parts.insert(0, item_changes_report(changes))
    elif changes:  # These are the stored columns, which say less than the evaluator's own report.
        parts += ["", item_changes_report(changes)]
    return results, case_heading(results[-1].case), Group(*parts)


class CaseScreen(WorkbenchScreen):
    """Shows one case with the results of several systems, from one run or more.

    Args:
        bench: The store.
        key: The case's key.
        sources: Whose results to show. Each is a run and one of its systems, or None for all.
        compared: Also list the items on which the systems differ, as a diff does.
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
        sources: Sequence[RunSelection],
        *,
        compared: bool = False,
    ) -> None:
        super().__init__(bench, key)
        self._page = Detail()
        self._key, self._sources, self._compared = key, sources, compared
        self._results: list[Result] = []

    def compose(self) -> ComposeResult:
        """Lay out the trail and a scrolling page."""
        yield self.trail
        yield self._page
        yield KeyBar()

    def on_mount(self) -> None:
        """Read the case in the background."""
        read = partial(read_case, self.bench, self._key, self._sources, compared=self._compared)
        self.background("read", read, self._show)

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

    def _show(self, read: tuple[list[Result], str, RenderableType]) -> None:
        self._results, heading, report = read
        self._page.show(lambda size: (heading, report))
        self.refresh_bindings()
