"""Whether a difference is real, and where it lies, in tables and in plain words."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from runtally.plugin.display import counted, one_line, percent, table
from runtally.records.cases import ALL
from runtally.records.diffs import ALPHA, Delta, Hotspot, Pair

DELTA_HEADERS = ("Before", "After", "Change", "95% interval", "p", "")
DELTA_NOTE = "Changes are in points. A group's p has Holm's correction."
_VERDICT_LOOKS = {"better": "bold green", "worse": "bold red"}
_SMALLEST_P = 0.001


def points(delta: float | None) -> str:
    return "n/a" if delta is None else f"{delta * 100:+.2f}"


def p_text(p: float) -> str:
    if p < _SMALLEST_P:
        return f"<{_SMALLEST_P}"
    # Rounding must not carry a p across the line that it is judged by.
    return f"{min(p, ALPHA - _SMALLEST_P) if p < ALPHA else p:.3f}"


def verdict_line(pair: Pair) -> Text:
    """The main metric's change, as one would say it."""
    whole = next((delta for delta in pair.main_deltas if delta.group == ALL), None)
    if whole is None or whole.delta is None:
        return one_line(f"{pair.other.run.layout.main_metric.name} cannot be compared.")
    line = one_line(f"{whole.name} {points(whole.delta)} pts")
    if whole.low is not None:
        line += f" ({_interval(whole)})"
    if whole.p is None:
        return line
    p = f"p = {p_text(whole.p)}".replace("= <", "< ")
    if whole.verdict:
        said = f"{whole.verdict}, beyond chance ({p})"
        return Text.assemble(line, ": ", (said, _VERDICT_LOOKS[whole.verdict]))
    if not whole.delta:
        return line + ": no change"
    few = f"; only {counted(whole.cases or 0, 'case')}" if whole.low is None else ""
    return line + f": this could be chance ({p}{few})"


def delta_cells(delta: Delta) -> list[Text]:
    return [
        Text(percent(delta.before)),
        Text(percent(delta.after)),
        Text(points(delta.delta)),
        Text(_interval(delta)),
        Text("" if delta.p_adjusted is None else p_text(delta.p_adjusted)),
        Text(delta.verdict or "", _VERDICT_LOOKS.get(delta.verdict or "", "")),
    ]


def shown_deltas(pair: Pair) -> list[tuple[str, Delta]]:
    """Each major metric in all, the main one last, and then its groups where it moved."""
    layout = pair.other.run.layout
    major = {metric.name for metric in layout.metrics if not metric.minor}
    overall = [(d.name, d) for d in pair.deltas if d.group == ALL and d.name in major]
    overall.sort(key=lambda named: named[0] == layout.main_metric.name)
    moved = [delta for delta in pair.main_deltas if delta.group != ALL and delta.delta != 0]
    moved.sort(key=lambda delta: (delta.p is None, delta.p, -abs(delta.delta or 0)))
    return overall + [(f"  in {delta.group}", delta) for delta in moved]


def deltas_table(heading: str, deltas: Sequence[tuple[str, Delta]]) -> Table:
    listing = table(heading, *DELTA_HEADERS, right=range(1, len(DELTA_HEADERS)))
    for column in listing.columns[1:]:
        column.no_wrap = True
    for name, delta in deltas:
        listing.add_row(one_line(name), *delta_cells(delta))
    return listing


def hotspot_line(spot: Hotspot) -> Text:
    noun = {"regressed": "regressions", "fixed": "fixes"}[spot.change]
    verb = "is" if spot.count == 1 else "are"
    return one_line(
        f"{spot.count} of {spot.total} {noun} {verb} in {spot.name},"
        f" which has {spot.cases} of {spot.compared} cases"
    )


def _interval(delta: Delta) -> str:
    return "" if delta.low is None else f"{points(delta.low)} to {points(delta.high)}"
