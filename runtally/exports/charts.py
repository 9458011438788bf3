"""Plots as inline SVG."""

from collections.abc import Sequence
from html import escape

from runtally.plugin.display import metric_change, metric_value, one_line
from runtally.records.diffs import Delta

_ROW, _LEFT, _SPAN, _WIDTH = 24, 270, 400, 760
_LONGEST_LABEL = 34


def bars(values: Sequence[tuple[str, float | None]], is_share: bool) -> str:
    """Draw a bar for each named score. A share's whole length is 100%."""
    most = max([int(is_share), *(value or 0 for _, value in values)]) or 1
    rows = []
    for name, value in values:
        length = _SPAN * max(value or 0, 0) / most
        bar = f'<rect x="{_LEFT}" y="4" width="{length:.1f}" height="16"/>'
        rows.append(_label(name) + bar + _figure(_LEFT + length + 6, metric_value(value, is_share)))
    return _chart(rows, "Scores", "")


def intervals(deltas: Sequence[tuple[str, Delta]]) -> str:
    """Draw each named change as a dot on its interval, about a line at zero."""
    known = [(name, delta) for name, delta in deltas if delta.delta is not None]
    ends = [0, *(v for _, d in known for v in (d.low, d.delta, d.high) if v is not None)]
    least, spread = min(ends), (max(ends) - min(ends)) or 1

    def x(value: float | None) -> str:
        return f"{_LEFT + 6 + (_SPAN - 12) * ((value or 0) - least) / spread:.1f}"

    rows = []
    for name, delta in known:
        marks = f'<circle cx="{x(delta.delta)}" cy="12" r="4"/>'
        if delta.low is not None:
            marks += f'<path d="M{x(delta.low)} 12H{x(delta.high)}"/>'
        figure = _figure(_LEFT + _SPAN + 8, metric_change(delta.delta, delta.is_share))
        rows.append(f'{_label(name)}<g class="{delta.verdict or ""}">{marks}</g>{figure}')
    zero = f'<path class="zero" d="M{x(0)} 0V{_ROW * len(rows)}"/>'
    return _chart(rows, "Changes with their 95% intervals", zero) if rows else ""


def _chart(rows: Sequence[str], title: str, behind: str) -> str:
    placed = (f'<g transform="translate(0 {_ROW * n})">{row}</g>' for n, row in enumerate(rows))
    box = f'viewBox="0 0 {_WIDTH} {_ROW * len(rows)}" width="{_WIDTH}"'
    return f'<svg {box} role="img" aria-label="{title}">{behind}{"".join(placed)}</svg>'


def _label(name: str) -> str:
    short = one_line(name)
    short.truncate(_LONGEST_LABEL, overflow="ellipsis")
    return f'<text x="{_LEFT - 8}" y="17" text-anchor="end">{escape(short.plain)}</text>'


def _figure(x: float, text: str) -> str:
    return f'<text x="{x:.1f}" y="17">{text}</text>'
