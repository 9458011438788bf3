"""One run, as tabs. Each tab is a screen of its own, and they share an `OpenRun`."""

from runtally.browser import Browser
from runtally.records.runs import Run
from runtally.tui.screens.run.cases import CasesTab
from runtally.tui.screens.run.diff import DiffTab
from runtally.tui.screens.run.errors import ErrorsTab
from runtally.tui.screens.run.groups import GroupsTab
from runtally.tui.screens.run.info import InfoTab
from runtally.tui.screens.run.scores import ScoresTab
from runtally.tui.screens.run.tab import OpenRun, Tab

_TABS = (ScoresTab, GroupsTab, CasesTab, ErrorsTab, DiffTab, InfoTab)


def run_screen(bench: Browser, run: Run, tab: str = ScoresTab.NAME) -> Tab:
    """Make the screen that shows a run, beginning on the tab with this name."""
    return OpenRun(bench, run, {kind.NAME: kind for kind in _TABS}, tab).screen(tab)
