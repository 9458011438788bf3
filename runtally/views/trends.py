"""Trends: a plot, its points, and one case's history."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from runtally.analysis.trends import EFFORTS, History, Point, Trend
from runtally.plugin.display import counted, duration, metric_value, one_line, status_text, table
from runtally.records.cases import ALL
from runtally.records.units import scope_text
from runtally.views.plots import DROP, Plot
from runtally.views.runs import SHORT_TIME, local_time
from runtally.views.significance import p_text

POINT_HEADERS = ("Run", "Started", "System", "Value", "Note")
_BAR_CELLS = 30


def trend_title(trend: Trend) -> Text:
    """Name a trend's metric, group and evaluator."""
    where = "" if trend.group == ALL else f" in {trend.group}"
    return one_line(f"{trend.metric}{where}", "bold") + one_line(f"  {trend.evaluator}", "not bold")


def point_cells(trend: Trend, point: Point) -> list[Text]:
    """The cells under `POINT_HEADERS`."""
    notes = [Text("new signature", "yellow")] if point.new_signature else []
    if point.unanswered:
        notes.append(Text(f"{point.unanswered} unanswered", "bold magenta"))
    if point.significant_drop:
        drop = f"{DROP} worse{scope_text(point.fixed)}, p {p_text(point.p_adjusted or 0)}"
        notes.insert(0, one_line(drop, "bold red"))
    return [
        Text(str(point.run)),
        Text(local_time(point.started_at, SHORT_TIME)),
        one_line(point.system),
        Text(_value_text(trend, point.value)),
        Text(", ").join([*notes, one_line(point.label, "dim")] if point.label else notes),
    ]


def trend_plot(trend: Trend) -> Plot:
    """Plot a line for each system, with the runs evenly spaced."""
    places = {run: n for n, run in enumerate(dict.fromkeys(p.run for p in trend.points))}
    lines = {
        system: [(places[p.run], p.value) for p in trend.points if p.system == system]
        for system in trend.systems
    }
    drops = [(places[p.run], p.value) for p in trend.points if p.significant_drop]
    return Plot(lines, {place: str(run) for run, place in places.items()}, trend.is_share, drops)


def newest_bars(trend: Trend) -> Table:
    """The newest run, with a bar for each system."""
    points = [point for point in trend.points if point.run == trend.points[-1].run]
    most = max(point.value or 0 for point in points) or 1
    bars = table(f"Run {points[0].run}", trend.metric, "", right=[1])
    for point in points:
        bar = Text("█" * round(_BAR_CELLS * (point.value or 0) / most), "cyan")
        bars.add_row(one_line(point.system), _value_text(trend, point.value), bar)
    return bars


def trend_report(trend: Trend) -> RenderableType:
    """Show a trend as a plot and a table, and steps or seconds as bars too."""
    listing = table(*POINT_HEADERS, right=[0, 3])
    for point in trend.points:
        listing.add_row(*point_cells(trend, point))
    bars: list[RenderableType] = [newest_bars(trend), ""] if trend.metric in EFFORTS else []
    return Group(trend_title(trend), trend_plot(trend), "", *bars, listing)


def history_report(histories: Sequence[History]) -> RenderableType:
    """Show each system's results on one case, run by run."""
    parts: list[RenderableType] = []
    for history in histories:
        since = history.failing_since
        facts = [f"failing since run {since}"] if since else []
        facts.append(f"flipped {counted(history.flips, 'time')}" if history.flips else "no flips")
        attempts = [
            status_text(a.status, f"{a.run}{' (edited)' * a.edited}") for a in history.attempts
        ]
        parts.append(one_line(history.system, "bold") + Text(f": {', '.join(facts)}", "not bold"))
        parts += [Text("  ").join(attempts), ""]
    return Group(*parts, Text("By run: ✓ pass, ✗ fail, ! error, - skip", "dim"))


def _value_text(trend: Trend, value: float | None) -> str:
    if trend.metric == "seconds":
        return duration(value)
    return str(value) if trend.metric == "steps" else metric_value(value, trend.is_share)
