"""A diff as a report: its conclusions, the metrics, where they moved, and the cases."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from runtally.plugin.display import counted, duration, one_line, plain, status_text, table
from runtally.records.cases import ALL
from runtally.records.diffs import Difference, Pair, Side
from runtally.views.cases import changes_summary, grade_text, outcome_text
from runtally.views.efforts import efforts_report
from runtally.views.moved_items import item_summary_report
from runtally.views.runs import score_text, totals_table
from runtally.views.significance import (
    DELTA_NOTE,
    conclusion,
    deltas_table,
    group_deltas,
    loss_line,
    overall_deltas,
    shown_deltas,
    telling_losses,
)

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff

_CHANGE_STYLES = {"regressed": "bold red", "fixed": "bold green"}
# What the short report has room for.
_MOST_LOSSES, _MOST_GROUPS, _MOST_METRICS, _MOST_DETAILED_PAIRS = 3, 5, 8, 2
_MOST_KINDS, _ALL_KINDS = 5, 20
# With more sides than this, the short report counts who passed a case instead of listing them.
_MOST_COLUMNS = 5
_NAME_CELLS = 28


def counts_line(pair: Pair) -> Text:
    """Count a pair's cases under each heading: `3 fixed, 1 regressed, 96 same`."""
    counts = [
        Text(f"{count} {heading}", _CHANGE_STYLES.get(heading, "") if count else "")
        for heading, count in asdict(pair.summary).items()
        if count or heading in _CHANGE_STYLES
    ]
    seeds = f", added up over {len(pair.matches)} seeds" if len(pair.matches) > 1 else ""
    return Text(", ").join(counts) + Text(seeds)


def where_lines(pair: Pair, most: int = _MOST_LOSSES) -> list[Text]:
    """Name the groups and tags that hold most of the main metric's change."""
    whole = pair.overall
    return [loss_line(loss, whole) for loss in telling_losses(pair)[:most]] if whole else []


def level_names(diff: "Diff") -> dict[int, str]:
    """Say what differs at each level. Steps are named only if a system counts them."""
    has_steps = any(tally.steps is not None for side in diff.sides for tally in side.run.tallies)
    return {1: "who passed", 2: "steps or score" if has_steps else "score or output", 3: "time"}


def level_counts(diff: "Diff") -> str:
    """Count the differences at each level, in words."""
    names = level_names(diff)
    return ", ".join(f"{diff.by_level[level]} in {name}" for level, name in names.items())


def change_text(difference: Difference) -> Text:
    """Name what changed on a case, with the ratio of the times if it was the time."""
    ratio = f" ×{difference.time_ratio:.1f}" if difference.time_ratio else ""
    return Text(difference.change + ratio, _CHANGE_STYLES.get(difference.change, ""))


def outcome_cells(difference: Difference, sides: Sequence[Side]) -> list[Text]:
    """Show each side's result on a case that differs."""
    cells = {
        outcome.side: status_text(outcome.status, duration(outcome.seconds))
        if difference.change == "time"
        else outcome_text(outcome.status, outcome.steps)
        for outcome in difference.outcomes
    }
    return [cells.get(side, Text("absent", "dim")) for side in sides]


def grade_cells(difference: Difference, sides: Sequence[Side], metric: str | None) -> list[Text]:
    """Do as `outcome_cells`, but give a result's grade where that says more than its status.

    Args:
        metric: The metric that the diff was asked to compare by, if not the main one.
    """
    cells = dict(zip(sides, outcome_cells(difference, sides), strict=True))
    for outcome in difference.outcomes if difference.change not in ("time", "steps") else ():
        run = outcome.side.run
        graded_by = run.metric(metric) if metric else run.layout.main_metric
        if not (graded_by.is_proportion and outcome.weight == 1 and outcome.grade in (0, 1)):
            grade = grade_text(outcome.status, outcome.grade, run.is_share(graded_by))
            cells[outcome.side] = grade or cells[outcome.side]
    return list(cells.values())


def diff_report(diff: "Diff", limit: int, *, full: bool) -> RenderableType:
    """Lead with a sentence for each pair; then the main metrics, where, and `limit` cases.

    With `full`, every major metric and group is shown, and each system's scores and totals.
    """
    parts: list[RenderableType] = []
    for pair in diff.pairs:
        parts += [conclusion(pair), Padding(counts_line(pair), (0, 0, 0, 2), expand=False)]
    parts += _all_metrics(diff.pairs) if full else _main_metrics(diff.pairs)
    parts += _where(diff.pairs, full)
    for pair, summary in diff.item_summaries:
        if summary.compared:
            parts += ["", item_summary_report(pair, summary, _ALL_KINDS if full else _MOST_KINDS)]
    parts += efforts_report(diff)
    parts += _cases(diff, limit, full)
    parts += ["", systems_report(diff)] if full else []
    parts += ["", f"Cases that differ: {level_counts(diff)}."]
    if 0 < limit < diff.listed:
        first = f"These are the first {limit} of the {diff.listed} up to level {diff.level}"
        parts.append(Text(f"{first}; --limit N lists more.", "dim"))
    if not full:
        parts.append(Text("--full shows every metric, group and system.", "dim"))
    return Group(*parts)


def systems_report(diff: "Diff") -> RenderableType:
    """Show each system's scores by group and its totals, then its effort where all passed."""
    sides = list({side.label: side for side in diff.sides}.values())
    whole = [
        (side.label, tally)
        for side in sides
        for tally in side.run.tallies
        if (tally.system, tally.group) == (side.system, ALL)
    ]
    parts: list[RenderableType] = [_scores_table(sides), "", totals_table(whole)]
    efforts = [
        (side, diff.efforts[side]) for side in sides if diff.efforts[side].seconds is not None
    ]
    if efforts:
        alike = table("Where all passed", "cases", "steps", "time", right=[1, 2, 3])
        for side, effort in efforts:
            steps = "" if effort.steps is None else str(effort.steps)
            alike.add_row(one_line(side.label), str(effort.cases), steps, duration(effort.seconds))
        parts += ["", alike]
    return Group(*parts)


def _all_metrics(pairs: Sequence[Pair]) -> Iterator[RenderableType]:
    for pair in pairs:
        yield from ("", deltas_table(pair.label, shown_deltas(pair)))
    yield Text(DELTA_NOTE, "dim")


def _main_metrics(pairs: Sequence[Pair]) -> Iterator[RenderableType]:
    """For a few pairs, the metrics and groups that moved. For many, the main metric alone."""
    if len(pairs) > _MOST_DETAILED_PAIRS:
        rows = [(pair.label, pair.overall) for pair in pairs if pair.overall]
        yield from ("", deltas_table(rows[0][1].name, rows)) if rows else ()
        return
    for pair in (pair for pair in pairs if pair.overall):
        main, *others = overall_deltas(pair)
        groups, moved = group_deltas(pair), [named for named in others if named[1].delta]
        shown = [main, *groups[:_MOST_GROUPS], *moved[:_MOST_METRICS]]
        yield from ("", deltas_table(pair.label, shown))
        beyond = {"group": len(groups) - _MOST_GROUPS, "metric": len(moved) - _MOST_METRICS}
        if more := [counted(count, f"more {noun}") for noun, count in beyond.items() if count > 0]:
            yield Text(f"{' and '.join(more)} moved.", "dim")


def _where(pairs: Sequence[Pair], full: bool) -> Iterator[RenderableType]:
    most = _MOST_LOSSES if full or len(pairs) <= _MOST_DETAILED_PAIRS else 1
    lines = [
        one_line(f"{pair.label}: " if len(pairs) > 1 else "") + line
        for pair in pairs
        for line in where_lines(pair, most)
    ]
    if lines:
        yield from ("", Text("Where", "bold"), Padding(Group(*lines), (0, 0, 0, 2), expand=False))


def _cases(diff: "Diff", limit: int, full: bool) -> Iterator[RenderableType]:
    listed, names = diff.differences(0, limit), level_names(diff)
    for (level, number), differences in groupby(
        listed, key=lambda d: (d.level, d.comparison_group)
    ):
        sides = diff.comparison_groups[number]
        is_wide = len(sides) > _MOST_COLUMNS and not full
        listing = table("Case", "Change", *(["Passed"] if is_wide else [s.label for s in sides]))
        for column in listing.columns[1:]:
            column.no_wrap = True
        for difference in differences:
            case = one_line(difference.case) + one_line(f" {_opening(difference.name)}", "dim")
            if changes := diff.named_changes(difference):
                case += plain(f"\n  {changes_summary(changes)}")
            passed = sum(outcome.status == "pass" for outcome in difference.outcomes)
            cells = (
                [Text(f"{passed} of {len(sides)}")] if is_wide else outcome_cells(difference, sides)
            )
            listing.add_row(case, change_text(difference), *cells)
        yield from ("", plain(f"Level {level}: {names[level]}", "bold"), listing)


def _opening(name: str) -> Text:
    opening = one_line(name)
    opening.truncate(_NAME_CELLS, overflow="ellipsis")
    return opening


def _scores_table(sides: Sequence[Side]) -> Table:
    metric = sides[0].run.layout.main_metric
    scores = table(metric.name, *(side.label for side in sides), right=range(1, len(sides) + 1))
    is_share = all(side.run.is_share(side.run.layout.main_metric) for side in sides)
    columns = [
        {s.group: s for s in side.run.metrics if (s.system, s.name) == (side.system, metric.name)}
        for side in sides
    ]
    for group in (*dict.fromkeys(group for side in sides for group in side.run.groups), ALL):
        cells = (score_text(column.get(group), metric, is_share) for column in columns)
        scores.add_row(one_line(group), *cells)
    return scores
