"""The Info tab: all that was recorded about a run, besides its results."""

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text
from textual.geometry import Size

from runtally.plugin.display import plain
from runtally.records.runs import IMPORTED
from runtally.runner.registry import evaluator_names
from runtally.runner.request import run_options
from runtally.tui.screens.run.tab import OpenRun, Tab
from runtally.tui.widgets.paged_table import PagedTable
from runtally.views.commands import run_command
from runtally.views.runs import run_details, run_facts, run_title


class InfoTab(Tab):
    """Shows a run's warnings, command, options and provenance. It has no list."""

    NAME = "Info"
    HELP = "How this run was made: its warnings, its command, its options and its provenance."
    AUTO_FOCUS = "Detail"

    def __init__(self, shared: OpenRun) -> None:
        super().__init__(shared)
        self.table.display = False

    def show_run(self) -> None:
        """Show the page."""
        self.detail.show(self._page)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer none of the keys that need a list."""
        needs_list = action in ("filter", "pane", "zoom", "metrics", "systems")
        return not needs_list and super().check_action(action, parameters)

    def on_paged_table_moved(self, event: PagedTable.Moved) -> None:
        """Keep the page, whatever the hidden table does."""
        event.prevent_default()

    def action_back(self) -> None:
        """Go back."""
        self.step_back()

    def _page(self, size: Size) -> tuple[str, RenderableType]:
        run = self.shared.run
        parts: list[RenderableType] = [run_title(run), run_facts(run), run_details(run)]
        if run.evaluator in evaluator_names() and IMPORTED not in run.options:
            command = run_command(run.evaluator, run_options(run.evaluator), run.options)
            parts += [Text("Command", "bold"), Padding(plain(command), (0, 0, 0, 2))]
        return "Info", Group(*parts)
