"""A diff at a glance, group by group: who passed, the steps and the time, with bars."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from runtally.plugin.display import bar, duration, one_line, table
from runtally.records.cases import ALL
from runtally.records.diffs import Effort, Side

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff

_BAR_CELLS = 6
_NOTE = "Steps and time are on the cases that all passed. Each bar is scaled within its group."


def efforts_report(diff: "Diff") -> Iterator[RenderableType]:
    """Yield a table for each set of sides that counts steps, each after an empty line."""
    counting = [
        sides
        for sides in diff.comparison_groups
        if any(tally.steps is not None for side in sides for tally in side.run.tallies)
    ]
    for sides in counting:
        yield from ("", _table(diff, sides))
    if counting:
        yield Text(_NOTE, "dim")


def _table(diff: "Diff", sides: Sequence[Side]) -> Table:
    listing = table("Group", "System", "Passed", "Steps", "Time", "Differ", keys=2)
    groups = list(dict.fromkeys(group for side in sides for group in side.run.groups))
    tallies = {(s, t.group): t for s in sides for t in s.run.tallies if t.system == s.system}
    for group in [*groups, ALL] if groups[1:] else [ALL]:
        efforts = [diff.group_efforts.get((side, group), Effort()) for side in sides]
        steps = _bars([effort.steps for effort in efforts], "cyan")
        times = _bars([effort.seconds for effort in efforts], "magenta")
        changes = diff.group_changes.get((sides[0].comparison_group, group), Counter())
        counts = [f"{count} {change}" for change, count in changes.items()]
        for row, (side, effort) in enumerate(zip(sides, efforts, strict=True)):
            passed = Text("absent", "dim")
            if tally := tallies.get((side, group)):
                figure = Text(f" {tally.passed}/{tally.cases}")
                passed = bar(tally.passed, tally.cases, _BAR_CELLS, "green") + figure
            listing.add_row(
                one_line("" if row else group, "bold"),
                one_line(side.label),
                passed,
                steps[row] + Text("" if effort.steps is None else str(effort.steps)),
                times[row] + Text(duration(effort.seconds)),
                # The group's counts go down its rows, and the last row takes the rest.
                Text("\n".join(counts[row : row + 1 if row + 1 < len(sides) else None])),
            )
    for column in listing.columns[2:]:
        column.no_wrap = True
    return listing


def _bars(values: Sequence[float | None], colour: str) -> list[Text]:
    """Draw each value as a share of the largest, and None as nothing."""
    most = max((value for value in values if value), default=1)
    return [
        Text()
        if value is None
        else bar(round(_BAR_CELLS * value / most), _BAR_CELLS, _BAR_CELLS, colour).append(" ")
        for value in values
    ]
