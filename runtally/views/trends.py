"""Trends: a plot, its points, and one case's history."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from runtally.analysis.trends import EFFORTS, History, Point, Trend
from runtally.plugin.display import counted, duration, one_line, percent, status_text, table
from runtally.records.cases import ALL
from runtally.views.runs import SHORT_TIME, local_time
from runtally.views.significance import p_text

POINT_HEADERS = ("Run", "Started", "System", "Value", "Note")
# A sign for each system, so that meaning never rests on colour alone.
_SIGNS = "●■▲◆ox+#"
_COLOURS = ("cyan", "green", "yellow", "blue")
_DROP = "▼"
_BAR_CELLS = 30


def trend_title(trend: Trend) -> Text:
    where = "" if trend.group == ALL else f" in {trend.group}"
    return one_line(f"{trend.metric}{where}", "bold") + one_line(f"  {trend.evaluator}", "not bold")


def point_cells(trend: Trend, point: Point) -> list[Text]:
    notes = [Text("new signature", "yellow")] if point.new_signature else []
    if point.unanswered:
        notes.append(Text(f"{point.unanswered} unanswered", "bold magenta"))
    if point.significant_drop:
        notes.insert(0, Text(f"{_DROP} worse, p {p_text(point.p or 0)}", "bold red"))
    return [
        Text(str(point.run)),
        Text(local_time(point.started_at, SHORT_TIME)),
        one_line(point.system),
        Text(_value_text(trend, point.value)),
        Text(", ").join([*notes, one_line(point.label, "dim")] if point.label else notes),
    ]


@dataclass(frozen=True)
class Plot:
    """plotext has one figure for the whole process, so it is drawn only while rendering."""

    trend: Trend
    height: int = 14
    widest: int = 100

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        import plotext

        trend, figure = self.trend, plotext.figure
        runs = {run: n for n, run in enumerate(dict.fromkeys(p.run for p in trend.points))}
        scale = 1 if trend.metric in EFFORTS else 100

        def draw(points: Sequence[Point], sign: str, *, joined: bool = False) -> None:
            # plotext ends the process at a value that is not a number.
            if known := [(runs[p.run], p.value * scale) for p in points if p.value is not None]:
                signal = figure.signal(*map(list, zip(*known, strict=True)), marker=sign)
                figure.draw(signal.lines() if joined else signal)

        plotext.terminal.limit(False, False)
        figure.clear()
        figure.plot_size(min(max(options.max_width, 20), self.widest), max(self.height - 1, 5))
        figure.theme("colorless")
        signs = dict(zip(trend.systems, cycle(_SIGNS)))
        series = {s: [p for p in trend.points if p.system == s] for s in signs}
        for points in series.values():
            draw(points, "·", joined=True)
        for system, points in series.items():
            draw(points, signs[system])
        draw([point for point in trend.points if point.significant_drop], _DROP)
        ticks = list(runs)[:: max(1, 8 * len(runs) // min(options.max_width, self.widest) + 1)]
        figure.ruler("x").ticks([runs[run] for run in ticks], [str(run) for run in ticks])
        drawn = Text.from_ansi(figure.build().string(), no_wrap=True)
        drawn = Text(drawn.plain.rstrip(), no_wrap=True)
        legend = Text("  ").join(one_line(f"{sign} {name}") for name, sign in signs.items())
        legend.append(f"  {_DROP} significantly worse")
        for text in (drawn, legend):
            for sign, colour in [*zip(_SIGNS, _COLOURS, strict=False), (_DROP, "bold red")]:
                text.highlight_words([sign], colour)
        yield drawn
        yield legend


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
    listing = table(*POINT_HEADERS, right=[0, 3])
    for point in trend.points:
        listing.add_row(*point_cells(trend, point))
    bars = [newest_bars(trend), ""] if trend.metric in EFFORTS else []
    return Group(trend_title(trend), Plot(trend), "", *bars, listing)  # type: ignore[arg-type]


def history_report(histories: Sequence[History]) -> RenderableType:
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
    return str(value) if trend.metric == "steps" else percent(value)
