"""What a run's tabs share: the choice of systems and metric, and the way from tab to tab."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from runtally.analysis.tables.scores import ranked_scores
from runtally.browser import Browser
from runtally.plugin import Suggestion
from runtally.plugin.display import metric_value
from runtally.records.cases import ALL
from runtally.records.metrics import Metric
from runtally.records.runs import Run
from runtally.runner.registry import evaluator_names
from runtally.tui.panels import has_panel, open_panel
from runtally.tui.screens.dialogs import Picker
from runtally.tui.screens.run.metrics import MetricsScreen
from runtally.tui.screens.run_controls import RunControls
from runtally.tui.widgets.trail import Trail
from runtally.views.runs import MOST_SYSTEM_COLUMNS


@dataclass(frozen=True)
class Scope:
    """The part of a run that a row of another tab led to.

    Attributes:
        words: What to call it, or empty for the whole run.
        group: The group to keep to, if any.
        positions: The only cases to list, if given.
    """

    words: str = ""
    group: str | None = None
    positions: Sequence[int] | None = None


class OpenRun:
    """A run that is open in the app, with what the user has chosen in it.

    Args:
        bench: The store.
        run: The run.
        tabs: What makes each tab's screen, by its name and in order.
        home: The tab from which Esc closes the run.

    Attributes:
        metric: The metric that ranks the systems and grades the cases.
        chosen: The systems that the user has chosen, in that order.
        opened: The system whose row was last opened, while none is chosen.
        studied: The system whose row was last opened, whose failures the tabs then begin with.
        way: The tabs that Esc leads back through, and last the current one, each with its scope.
        screens: The tabs that have been shown. They keep their cursors and what they computed.
    """

    def __init__(
        self, bench: Browser, run: Run, tabs: Mapping[str, Callable[["OpenRun"], "Tab"]], home: str
    ) -> None:
        self.bench, self.run, self._tabs, self.home = bench, run, tabs, home
        self.metric = run.layout.main_metric
        self.chosen: list[str] = []
        self.opened: str | None = None
        self.studied: str | None = None
        self.way = [(home, Scope())]
        self.screens: dict[str, Tab] = {}

    @property
    def has_many(self) -> bool:
        """Whether the run has more systems than fit side by side."""
        return len(self.run.systems) > MOST_SYSTEM_COLUMNS

    @property
    def ranked(self) -> list[str]:
        """All the systems, the best first."""
        return [score.system for score in ranked_scores(self.run, self.metric, ALL)]

    @property
    def systems(self) -> list[str]:
        """The systems to show side by side: the chosen ones, or else all, or else the best two."""
        if self.chosen or not self.has_many:
            return list(self.chosen or self.run.systems)
        best, second, *_ = self.ranked
        return [best, self.opened if self.opened not in (None, best) and self.opened else second]

    @property
    def in_focus(self) -> str | None:
        """The studied system, if it is one of several that are shown."""
        return self.studied if len(self.systems) > 1 and self.studied in self.systems else None

    @property
    def tabs(self) -> list[str]:
        """The names of the tabs that this run has a use for."""
        run = self.run
        useless = {
            "Groups": len(run.groups) < 2 and not run.layout.groups,
            "Errors": run.evaluator not in evaluator_names(),
        }
        return [name for name in self._tabs if not useless.get(name)]

    def title(self, tab: str) -> str:
        """Return what the user sees a tab called. The groups of a matrix are tests."""
        return "Tests" if tab == "Groups" and self.run.layout.groups else tab

    def screen(self, tab: str) -> "Tab":
        """Return a tab's screen, which is made when it is first asked for."""
        if tab not in self.screens:
            self.screens[tab] = self._tabs[tab](self)
        return self.screens[tab]


def _tab_key(key: str, tab: str, name: str, meaning: str) -> Binding:
    return Binding(key, f"tab('{tab}')", tab, show=False, id=name, tooltip=meaning)


class Tab(RunControls):
    """One tab of a run. A subclass names itself, and fills its table in `show_run`.

    Attributes:
        NAME: Its name among the tabs.
        shared: The run, and what has been chosen in it.
    """

    NAME = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "ties", "Ties", id="ties", tooltip="Resolve this run's ties."),
        Binding("m", "metrics", "Metric", id="metric", tooltip="Choose another metric."),
        Binding("p", "systems", "Systems", id="systems", tooltip="Pick the systems to compare."),
        Binding(
            "right_square_bracket",
            "turn(1)",
            "Tabs",
            key_display="[ ]",
            id="next-tab",
            tooltip="The next tab.",
        ),
        Binding(
            "left_square_bracket", "turn(-1)", "The previous tab.", show=False, id="previous-tab"
        ),
        _tab_key("S", "Scores", "scores", "The Scores tab: the systems, ranked."),
        _tab_key("v", "Groups", "groups", "The Groups or Tests tab."),
        _tab_key("C", "Cases", "cases", "The Cases tab."),
        _tab_key("b", "Errors", "errors", "The Errors tab: the commonest mistakes."),
        _tab_key("d", "Diff", "diff", "The Diff tab: where the chosen systems differ."),
        _tab_key("i", "Info", "info", "The Info tab: warnings, options and provenance."),
    ]

    def __init__(self, shared: OpenRun) -> None:
        super().__init__(shared.bench)
        self.shared = shared
        self._shown_for: tuple[object, ...] = ()

    def show_run(self) -> None:
        """Fill the tab. Called when the run, a choice, the scope or the filter has changed."""
        raise NotImplementedError

    @property
    def selected_run(self) -> Run:
        """The run that is shown."""
        return self.shared.run

    @property
    def scope(self) -> Scope:
        """The part of the run that this tab was led to."""
        return next((scope for tab, scope in self.shared.way if tab == self.NAME), Scope())

    def reload(self) -> None:
        """Show the run as it is known, and again if the store has a newer state of it."""

        def take(run: Run) -> None:
            if run != self.shared.run:
                self.shared.run = run
                self._show_if_changed()

        self._show_if_changed()
        self.background("reload", partial(self.bench.show, self.shared.run), take)

    def show_trail(self, tabs: Sequence[str] = (), current: str = "") -> None:
        """Draw the trail with the run's name, and the tabs."""
        shared, run = self.shared, self.shared.run
        self.steps = [f"Run {run.id} {run.evaluator} {run.label}".rstrip()]
        super().show_trail([*map(shared.title, shared.tabs)], shared.title(self.NAME))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Offer only the keys that this run has a use for."""
        run = self.shared.run
        if action == "tab":
            return parameters[0] in self.shared.tabs
        useful = {
            "ties": has_panel(run.evaluator),
            "metrics": len(run.layout.metrics) > 1,
            "systems": len(run.systems) > 1,
        }
        return useful[action] if action in useful else super().check_action(action, parameters)

    def follow(self, tab: str, scope: Scope) -> None:
        """Go to a part of another tab, from which Esc leads back here."""
        self._go([*self.shared.way, (tab, scope)])

    def step_back(self) -> None:
        """Return to the tab that led here, or close the run."""
        if len(self.shared.way) > 1:
            self._go(self.shared.way[:-1])
        elif self.is_active:
            for screen in self.shared.screens.values():
                if screen is not self:
                    self.app.uninstall_screen(screen)
                    screen.remove()
            self.app.pop_screen()
            self.app.uninstall_screen(self)

    def action_tab(self, tab: str) -> None:
        """Go to a tab, for the whole run."""
        self._go([(name, Scope()) for name in dict.fromkeys([self.shared.home, tab])])

    def action_turn(self, by: int) -> None:
        """Go that many tabs to the right, from the last to the first again."""
        tabs = self.shared.tabs
        self.action_tab(tabs[(tabs.index(self.NAME) + by) % len(tabs)])

    def on_trail_tab_clicked(self, event: Trail.TabClicked) -> None:
        """Go to the tab that was clicked."""
        self.action_tab(next(t for t in self.shared.tabs if self.shared.title(t) == event.tab))

    def action_systems(self) -> None:
        """Let the user mark the systems to show side by side."""
        shared = self.shared

        def choose(systems: list[str] | None) -> None:
            if systems is not None:
                shared.chosen = systems
                self.reload()

        choices = [
            Suggestion(s.system, f"{shared.metric.name} {metric_value(s.value, s.is_share)}")
            for s in ranked_scores(shared.run, shared.metric, ALL)
        ]
        self.app.push_screen(Picker("System", choices, shared.chosen), choose)

    def action_metrics(self) -> None:
        """List the run's metrics, and take the one that the user opens."""
        self.choose_metric(self.scope.group or ALL)

    def choose_metric(self, group: str) -> None:
        """List the metrics with their scores in a group, and take the one that the user opens."""

        def choose(metric: Metric) -> None:
            self.shared.metric = metric

        self.open(MetricsScreen(self.bench, self.shared.run, group, self.shared.systems, choose))

    def action_ties(self) -> None:
        """Load the run's ties in the background, and then open their panel."""
        bench, run = self.bench, self.shared.run
        self.background(
            "ties",
            lambda: bench.review(run),
            lambda review: self.open(open_panel(bench, run, review)),
        )

    def _go(self, way: list[tuple[str, Scope]]) -> None:
        if not self.is_active:
            return
        self.shared.way = way
        screen = self.shared.screen(way[-1][0])
        if screen is self:
            self.reload()
            return
        if not self.app.is_screen_installed(self):  # Textual would delete it on the way out.
            self.app.install_screen(self, str(id(self)))
        self.app.switch_screen(screen)

    def _show_if_changed(self) -> None:
        shared = self.shared
        state = (
            shared.run,
            shared.metric,
            shared.systems,
            [*shared.chosen],
            shared.studied,
            self.scope,
            self.search,
        )
        if state != self._shown_for:
            self._shown_for = state
            self.show_trail()
            self.show_run()
            self.refresh_bindings()
