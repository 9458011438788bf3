"""A curve: its plot, and its points."""

import math
from collections import defaultdict

from rich.console import Group, RenderableType

from runtally.analysis.tables.curves import Curve
from runtally.plugin.display import metric_value, one_line, table
from runtally.records.cases import ALL
from runtally.views.plots import XY, Plot

# Numbers that span this ratio, as learning rates and model sizes do, get a logarithmic axis.
_LOG_RATIO = 100


def curve_report(curve: Curve) -> RenderableType:
    """Plot a curve, and list its points with the deviation of their seeds."""
    numbers = sorted({point.x for point in curve.points})
    is_log = numbers[0] > 0 and numbers[-1] >= _LOG_RATIO * numbers[0]
    places = {x: math.log10(x) if is_log else x for x in numbers}
    lines: dict[str, list[XY]] = defaultdict(list)
    listing = table(
        "System",
        "x",
        curve.metric,
        "Seeds" * any(p.seeds > 1 for p in curve.points),
        right=[1, 2, 3],
    )
    for point in curve.points:
        lines[point.series].append((places[point.x], point.value))
        scores = [point.value] if point.sd is None else [point.value, point.sd]
        value = " ± ".join(metric_value(score, curve.is_share) for score in scores)
        listing.add_row(
            one_line(point.system), str(point.x), value, str(point.seeds) * (point.seeds > 1)
        )
    where = "" if curve.group == ALL else f" in {curve.group}"
    title = one_line(f"{curve.metric}{where}", "bold") + one_line(
        "  logarithmic x" * is_log, "not bold"
    )
    plot = Plot(lines, {place: f"{x:g}" for x, place in places.items()}, curve.is_share)
    return Group(title, plot, "", listing)
