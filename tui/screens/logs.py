"""What the systems were sent and what they printed, for one case."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from runtally.browser import Browser
from runtally.plugin.display import one_line
from runtally.records.cases import Result
from runtally.records.search import holds_words
from runtally.tui.screens.base import TableScreen
from runtally.tui.widgets.paged_table import Rows


class LogsScreen(TableScreen):
    """Shows the logs of some results, one log at a time, with numbered lines."""

    HAS_DETAIL = False
    HELP = "One log at a time. ← and → scroll long lines."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l,tab", "switch(1)", "Next log", id="next-log", tooltip="Show the next log."),
        Binding("L", "switch(-1)", "Previous log", show=False, id="previous-log"),
    ]

    def __init__(self, bench: Browser, results: Sequence[Result]) -> None:
        super().__init__(bench, "Logs")
        self._logs = [
            (f"{result.system}: {name}", text)
            for result in results
            for name, text in (result.logs or {}).items()
            if text
        ]
        self._shown = 0

    def on_mount(self) -> None:
        """Turn off Enter, since a line leads nowhere."""
        self.table.openable = False

    def action_switch(self, by: int) -> None:
        """Move on by that many logs, from the last to the first again."""
        self._shown = (self._shown + by) % max(len(self._logs), 1)
        self.table.cursor = 0
        self.reload()

    def reload(self) -> None:
        """Show the current log's lines that pass the filter."""
        name, text = self._logs[self._shown] if self._logs else ("Logs", "")
        place = f"log {self._shown + 1} of {len(self._logs)}" if self._logs else ""
        self.set_heading(name, place)
        numbered = enumerate(text.removesuffix("\n").split("\n") if text else [], 1)
        lines = [(number, line) for number, line in numbered if holds_words(line, self.search)]
        rows = Rows.of(
            ["Line", ""],
            lines,
            lambda line: [Text(str(line[0]), "dim"), one_line(line[1][:2000].rstrip())],
            empty="No line matches. Esc clears the filter." if text else "This case has no logs.",
            right=[0],
        )
        self.table.show(rows)
