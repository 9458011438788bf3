"""Trends: a metric over the runs, whose points lead to their runs and diffs."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from runtally.analysis.trends import EFFORTS, Trend
from runtally.browser import Browser
from runtally.records.cases import ALL
from runtally.records.runs import Run
from runtally.tui.screens.base import TableScreen, holds_words
from runtally.tui.screens.dialogs import Ask
from runtally.tui.screens.diff import DiffScreen
from runtally.tui.screens.run import RunScreen
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.trends import POINT_HEADERS, newest_bars, point_cells, trend_plot, trend_title


class PlotView(Widget):
    """Draws a trend at its own size, as lines or as the newest run's bars."""

    DEFAULT_CSS = "PlotView { height: 55%; padding: 0 1; }"

    trend: Trend | None = None
    as_bars = False

    def render(self) -> RenderableType:
        """Draw the trend, if there is one yet."""
        if self.trend is None:
            return ""
        if self.as_bars:
            return newest_bars(self.trend)
        return replace(trend_plot(self.trend), height=self.size.height, widest=self.size.width)


class TrendsScreen(TableScreen):
    """Shows the trend of `run`'s evaluator: a plot above the list of its points."""

    HELP = (
        "A metric over this evaluator's newest finished runs. A fall is tested against the"
        " system's run before. A new signature means that the two are not alike."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d", "diff", "Diff", id="diff", tooltip="Compare with the run before."),
        Binding("m", "metric", "Metric", id="metric", tooltip="Another metric, steps or seconds."),
        Binding("o", "group", "Group", id="group", tooltip="One group, or all."),
        Binding("b", "bars", "Bars", id="bars", tooltip="The newest run as bars, or the plot."),
    ]

    def __init__(self, bench: Browser, run: Run) -> None:
        super().__init__(bench)
        self._run, self._plot = run, PlotView()
        self._metric, self._group = run.layout.main_metric.name, ALL

    def compose(self) -> ComposeResult:
        """Put the plot above the table."""
        for widget in super().compose():
            if widget is self.table:
                yield self._plot
            yield widget

    def on_mount(self) -> None:
        """Work out the main metric's trend in the background."""
        self.set_text(".title", "Trend  working it out…")
        self._read(self._metric, self._group)

    def reload(self) -> None:
        """List the points that pass the filter, the newest first."""
        if (trend := self._plot.trend) is None:
            return
        cells = partial(point_cells, trend)
        points = [
            point
            for point in reversed(trend.points)
            if holds_words(Text(" ").join(cells(point)).plain, self.search)
        ]
        rows = Rows.of(
            POINT_HEADERS,
            points,
            cells,
            empty="No point matches. Esc clears the filter.",
            right=[0, 3],
            elastic=[2, 4],
        )
        self.table.show(rows)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Open the point's run."""

        def show(run: Run) -> None:
            self.open(RunScreen(self.bench, run))

        self.background("open", partial(self.bench.show, event.item.run), show)

    def action_diff(self) -> None:
        """Compare the point's system with the same system in the run before."""
        point = self.table.current
        if point and point.previous:
            self.open(DiffScreen(self.bench, [point.previous, point.run], point.system))
        else:
            self.tell("No run with this system comes before this one.")

    def action_metric(self) -> None:
        """Ask which metric to follow."""
        names = [*(metric.name for metric in self._run.layout.metrics), *EFFORTS]
        question = f"Which metric? Such as {', '.join(names[:5])}."
        self.app.push_screen(Ask(question, known=names), lambda name: self._read(name, self._group))

    def action_group(self) -> None:
        """Ask which group to follow it in."""
        names = [ALL, *self._run.groups]
        question = f"Which group? Such as {', '.join(names[:4])}."
        self.app.push_screen(
            Ask(question, known=names), lambda name: self._read(self._metric, name)
        )

    def action_bars(self) -> None:
        """Switch between the plot and the newest run's bars."""
        self._plot.as_bars = not self._plot.as_bars
        self._plot.refresh()

    def _read(self, metric: str | None, group: str | None) -> None:
        if metric and group:
            read = partial(self.bench.trend, metric, group=group, evaluator=self._run.evaluator)
            self.background("read", read, self._take, self._refuse)

    def _take(self, trend: Trend) -> None:
        self._plot.trend, self._metric, self._group = trend, trend.metric, trend.group
        self._plot.refresh()
        self.set_text(".title", Text("Trend  ") + trend_title(trend))
        self.reload()

    def _refuse(self, message: str) -> None:
        self.tell(message, error=True)
        if self._plot.trend is None:
            self.leave()
