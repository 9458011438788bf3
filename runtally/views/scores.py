"""Many systems as ranked rows, each with a bar and an interval."""

from collections.abc import Sequence

from rich.text import Text

from runtally.analysis.tables.scores import SystemScore
from runtally.plugin.display import metric_value, one_line

_EIGHTHS = " ▏▎▍▌▋▊▉"


def score_headers(metric: str) -> list[str]:
    """The headings over `score_cells`."""
    return ["#", "System", metric, "", "95% interval"]


def coverage_column(scores: Sequence[SystemScore]) -> tuple[list[str], list[list[Text]]]:
    """Return the heading, and each system's cell, of a column that only runs with coverage have."""
    heading = ["Coverage"] * any(score.coverage for score in scores)
    return heading, [[one_line(str(score.coverage or "")) for _ in heading] for score in scores]


def score_cells(scores: Sequence[SystemScore], bar_cells: int) -> list[list[Text]]:
    """Give each system its rank, name, score, bar and interval.

    Bars start at zero. A share's is full at 100%, and any other metric's at the largest score.
    """
    sizes = [abs(score.value or 0) for score in scores]
    most = max([*sizes, *(score.is_share for score in scores)], default=0) or 1
    return [
        [
            Text(str(score.rank or "")),
            one_line(score.system, "bold" if score.rank == 1 else ""),
            Text(metric_value(score.value, score.is_share)),
            score_bar(size / most, bar_cells),
            Text(_interval(score), "dim"),
        ]
        for score, size in zip(scores, sizes, strict=True)
    ]


def score_bar(share: float, cells: int) -> Text:
    """Draw a bar that fills this share of its cells."""
    whole, eighths = divmod(round(8 * cells * share), 8)
    # Not spaces, at which a table would trim or wrap it.
    drawn = "█" * whole + _EIGHTHS[eighths].strip()
    return Text(drawn.ljust(cells, "\N{NO-BREAK SPACE}"), "cyan")


def _interval(score: SystemScore) -> str:
    if score.low is None or score.high is None:
        return ""
    if score.is_share:
        return f"{100 * score.low:.1f} to {100 * score.high:.1f}"
    return f"{metric_value(score.low, False)} to {metric_value(score.high, False)}"
