"""Small pieces of Rich text that evaluators, tables and the app share."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from runtally.plugin.fitting_table import FittingTable

# Control codes would let a reasoner's output drive the terminal, so they are shown as pictures.
_VISIBLE = {code: 0x2400 + code for code in range(32) if chr(code) not in "\n\t"} | dict.fromkeys(
    [*range(0x7F, 0xA0), *range(0xD800, 0xE000)], 0xFFFD
)

_STATUS_LOOKS = {
    "pass": ("✓", "green"),
    "fail": ("✗", "red"),
    "error": ("!", "bold magenta"),
    "skip": ("-", "yellow"),
    "running": ("▶", "cyan"),
    "finished": ("✓", "green"),
    "interrupted": ("■", "yellow"),
    "failed": ("!", "bold red"),
}


def plain(text: object, style: str = "") -> Text:
    """Make Rich text that is shown literally: markup is not read, and control codes are visible.

    Use it for everything that comes from a user or a system.
    """
    return Text(str(text).translate(_VISIBLE), style)


def one_line(text: object, style: str = "") -> Text:
    """Make literal text as `plain` does, with spaces for its line breaks and tabs."""
    return plain(str(text).replace("\n", " ").replace("\t", " "), style)


def status_text(status: str, words: str | None = None) -> Text:
    """Show a result's or a run's status with a sign and a colour, so that either is enough.

    Args:
        status: Such as `pass` or `running`.
        words: What follows the sign, in place of the status's name.
    """
    sign, style = _STATUS_LOOKS[status]
    return plain(f"{sign} {status if words is None else words}", style)


def warning_text(warning: str) -> Text:
    """Make a yellow line that begins with "Warning:"."""
    return plain(f"Warning: {warning}", "yellow")


def percent(value: float | None) -> str:
    """Format a fraction as `12.34%`, or None as `n/a`."""
    return "n/a" if value is None else f"{value:.2%}"


def metric_value(value: float | None, is_share: bool) -> str:
    """Format a score: a share as `12.34%`, anything else as a plain number such as `3.5`."""
    if is_share or value is None:
        return percent(value)
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def metric_change(
    change: float | None, is_share: bool, *, signed: bool = True, unit: bool = False
) -> str:
    """Format a change of a score: a share's in points, as `+1.25`, and any other as it is.

    Args:
        change: The difference of two scores, or None for `n/a`.
        is_share: Whether the scores are fractions that are printed in percent.
        signed: Give a plus sign too.
        unit: Write `pts` after a share's change.
    """
    if change is None:
        return "n/a"
    text = f"{change * 100:.2f}{' pts' * unit}" if is_share else metric_value(change, False)
    return f"+{text}" if signed and not text.startswith("-") else text


def duration(seconds: float | None) -> str:
    """Format a time in milliseconds if it is under a second, else in seconds. None is empty."""
    if seconds is None:
        return ""
    if seconds < 1:
        return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{seconds:.2f} s"


def steps_text(steps: Sequence[int] | None) -> str:
    """Format a result's steps as `3;10`."""
    return ";".join(map(str, steps or ()))


def counted(number: int, noun: str) -> str:
    """Put a number before a noun with a regular plural: `1 run`, `2 runs`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def table(*headers: str, right: Sequence[int] = (), keys: int = 1) -> Table:
    """Make an empty table in runtally's style. At any width, no figure or name is cut in two.

    Args:
        headers: The columns' headings, shown literally.
        right: The indexes of the columns to align on the right.
        keys: How many columns, from the first, are repeated if the table goes on below.
    """
    built = FittingTable(keys)
    for index, header in enumerate(headers):
        justify = "right" if index in right else "left"
        built.add_column(one_line(header), justify=justify, overflow="fold")  # type: ignore[arg-type]
    return built


def grid(gap: int = 2) -> Table:
    """Make an empty table without headings, for rows of a label and a text, `gap` cells apart."""
    built = Table.grid(padding=(0, gap))
    built.add_column(no_wrap=True)
    built.add_column(overflow="fold")
    return built


def bar(done: int, total: int | None, cells: int, colour: str) -> Text:
    """Draw a progress bar that is `cells` wide. It stays empty if `total` is not known."""
    filled = cells * done // total if total else 0
    return Text.assemble(("█" * filled, colour), ("░" * (cells - filled), "dim"))
