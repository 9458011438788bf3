"""Trends: a metric over the runs, whose points lead to their runs and diffs."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size

from runtally.analysis.trends import EFFORTS, Point, Trend
from runtally.browser import Browser
from runtally.records.cases import ALL
from runtally.records.runs import Run
from runtally.records.search import holds_words
from runtally.tui.screens.base import TableScreen
from runtally.tui.screens.dialogs import Ask
from runtally.tui.screens.diff import DiffScreen
from runtally.tui.screens.run import run_screen
from runtally.tui.widgets.paged_table import PagedTable, Rows
from runtally.views.trends import POINT_HEADERS, newest_bars, point_cells, trend_plot, trend_title

# With more lines than this, a plot has only that of the cursor's system.
_MOST_LINES = 4


class TrendsScreen(TableScreen):
    """Shows the trend of `run`'s evaluator: its points, and a plot as their detail."""

    HELP = (
        "A metric over this evaluator's newest finished runs. A fall is tested against the"
        " system's run before. A new signature means that the two are not alike."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d", "diff", "Diff", id="diff", tooltip="Compare with the run before."),
        Binding("m", "metric", "Metric", id="metric", tooltip="Another metric, steps or seconds."),
        Binding("o", "group", "Group", id="group", tooltip="One group, or all."),
        Binding("b", "bars", "Bars", id="bars", tooltip="This run as bars, or the plot."),
    ]

    def __init__(self, bench: Browser, run: Run) -> None:
        super().__init__(bench, "Trend")
        self._run, self._metric, self._group = run, run.layout.main_metric.name, ALL
        self._trend: Trend | None = None
        self._as_bars = False

    def on_mount(self) -> None:
        """Work out the main metric's trend in the background."""
        self.set_heading("working it out…")
        self._read(self._metric, self._group)

    def describe(self, item: Point, size: Size) -> tuple[str, RenderableType]:
        """Plot the trend with a point marked, or show that point's run as bars."""
        assert self._trend
        trend, title = self._trend, f"Run {item.run} · {item.system}"
        if self._as_bars:
            own = [point for point in trend.points if point.run == item.run]
            return title, newest_bars(replace(trend, points=own))
        if len(trend.systems) > _MOST_LINES:
            trend = replace(trend, points=[p for p in trend.points if p.system == item.system])
        plot = trend_plot(trend)
        ticks = {x: f"[{run}]" if run == str(item.run) else run for x, run in plot.ticks.items()}
        return title, replace(plot, ticks=ticks, height=min(size.height, 24), widest=size.width)

    def reload(self) -> None:
        """List the points that pass the filter, the newest first."""
        if (trend := self._trend) is None:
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
            elastic=[4],
        )
        self.table.show(rows)

    def on_paged_table_chosen(self, event: PagedTable.Chosen) -> None:
        """Open the point's run."""

        def show(run: Run) -> None:
            self.open(run_screen(self.bench, run))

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
        """Switch between the plot and the run's bars."""
        self._as_bars = not self._as_bars
        self.table.redraw()

    def _read(self, metric: str | None, group: str | None) -> None:
        if metric and group:
            read = partial(self.bench.trend, metric, group=group, evaluator=self._run.evaluator)
            self.background("read", read, self._take, self._refuse)

    def _take(self, trend: Trend) -> None:
        self._trend, self._metric, self._group = trend, trend.metric, trend.group
        self.set_heading(trend_title(trend).plain)
        self.reload()

    def _refuse(self, message: str) -> None:
        self.tell(message, error=True)
        if self._trend is None:
            self.leave()
