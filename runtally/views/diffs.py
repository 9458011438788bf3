"""Comparisons."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from runtally.plugin.display import counted, duration, one_line, plain, status_text, table
from runtally.records.cases import ALL
from runtally.records.diffs import Difference, Pair, Side
from runtally.views.cases import outcome_text
from runtally.views.runs import score_text, totals_table
from runtally.views.significance import (
    DELTA_NOTE,
    deltas_table,
    hotspot_line,
    shown_deltas,
    verdict_line,
)

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff

_MOST_SPOTS, _MOST_DELTAS = 3, 30
LEVEL_NAMES = {1: "who passed", 2: "steps or score", 3: "time"}
_CHANGE_STYLES = {"regressed": "bold red", "fixed": "bold green"}


def pair_line(pair: Pair) -> Text:
    line = one_line(f"{pair.base.label} → {pair.other.label}: ")
    counts = [
        Text(f"{count} {heading}", _CHANGE_STYLES.get(heading, "") if count else "")
        for heading, count in asdict(pair.summary).items()
        if count or heading in _CHANGE_STYLES
    ]
    return line + Text(", ").join(counts)


def pair_report(pair: Pair) -> list[Text]:
    """What changed, whether it is real, and where it concentrates."""
    spots = [
        spot
        for change in ("regressed", "fixed")
        for spot in [s for s in pair.hotspots if s.change == change and s.stands_out][:_MOST_SPOTS]
    ]
    indented = [verdict_line(pair), *map(hotspot_line, spots)]
    return [pair_line(pair), *(Text("  ") + line for line in indented)]


def level_counts(diff: "Diff") -> str:
    return ", ".join(f"{diff.by_level[level]} in {name}" for level, name in LEVEL_NAMES.items())


def change_text(difference: Difference) -> Text:
    ratio = f" ×{difference.time_ratio:.1f}" if difference.time_ratio else ""
    return Text(difference.change + ratio, _CHANGE_STYLES.get(difference.change, ""))


def outcome_cells(difference: Difference, sides: Sequence[Side]) -> list[Text]:
    cells = {
        outcome.side: status_text(outcome.status, duration(outcome.seconds))
        if difference.change == "time"
        else outcome_text(outcome.status, outcome.steps)
        for outcome in difference.outcomes
    }
    return [cells.get(side, Text("absent", "dim")) for side in sides]


def systems_report(diff: "Diff") -> RenderableType:
    """Each system's scores by group and its totals, then like-for-like effort."""
    whole = [
        (side.label, tally)
        for side in diff.sides
        for tally in side.run.tallies
        if (tally.system, tally.group) == (side.system, ALL)
    ]
    parts: list[RenderableType] = [_scores_table(diff.sides), "", totals_table(whole)]
    for pair in diff.pairs:
        deltas, heading = shown_deltas(pair), f"{pair.base.label} → {pair.other.label}"
        parts += ["", deltas_table(heading, deltas[:_MOST_DELTAS])]
        if len(deltas) > _MOST_DELTAS:
            parts.append(f"and {len(deltas) - _MOST_DELTAS} more groups, which --json lists")
    parts.append(Text(DELTA_NOTE, "dim"))
    efforts = [
        (side, effort) for side, effort in diff.efforts.items() if effort.seconds is not None
    ]
    if efforts:
        alike = table("Where all passed", "cases", "steps", "time", right=[1, 2, 3])
        for side, effort in efforts:
            steps = "" if effort.steps is None else str(effort.steps)
            alike.add_row(one_line(side.label), str(effort.cases), steps, duration(effort.seconds))
        parts += ["", alike]
    return Group(*parts)


def diff_report(diff: "Diff", limit: int | None) -> RenderableType:
    parts: list[RenderableType] = []
    listed = diff.differences(0, limit)
    for (level, number), differences in groupby(
        listed, key=lambda one: (one.level, one.comparison_group)
    ):
        sides = diff.comparison_groups[number]
        listing = table("Case", "Change", *(side.label for side in sides))
        for difference in differences:
            case = one_line(difference.case) + one_line(f" {difference.name}"[:28], "dim")
            listing.add_row(case, change_text(difference), *outcome_cells(difference, sides))
        parts += [plain(f"Level {level}: {LEVEL_NAMES[level]}", "bold"), listing, ""]
    if limit is not None and diff.listed > limit:
        parts += [
            f"{counted(diff.listed - limit, 'more difference')}: raise --limit to see them.",
            "",
        ]
    parts += [systems_report(diff), "", *(line for p in diff.pairs for line in pair_report(p))]
    parts.append(f"Cases that differ: {level_counts(diff)}. Listed up to level {diff.level}.")
    return Group(*parts)


def _scores_table(sides: Sequence[Side]) -> Table:
    metric = sides[0].run.layout.main_metric
    scores = table(metric.name, *(side.label for side in sides), right=range(1, len(sides) + 1))
    columns = [
        {s.group: s for s in side.run.metrics if (s.system, s.name) == (side.system, metric.name)}
        for side in sides
    ]
    for group in (*dict.fromkeys(group for side in sides for group in side.run.groups), ALL):
        scores.add_row(
            one_line(group), *(score_text(column.get(group), metric) for column in columns)
        )
    return scores
