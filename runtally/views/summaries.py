"""Short accounts of a run, a system or a group, for the pane beside a list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from runtally.analysis.tables.scores import SystemScore, ranked_scores
from runtally.plugin.display import bar, counted, one_line, percent, plain, table, warning_text
from runtally.records.cases import ALL
from runtally.records.metrics import Metric
from runtally.records.runs import Run
from runtally.views.matrix import interval_note, matrix_columns, rate_text
from runtally.views.runs import run_facts, score_text, shown_groups, totals_rows
from runtally.views.scores import coverage_column, score_cells, score_headers

_PROGRESS_CELLS, _WIDEST_BAR = 20, 40
# What a row of ranked systems needs beside its name and bar: for rank and score; for an interval.
_SCORE_CELLS, _INTERVAL_CELLS = 18, 15


@dataclass(frozen=True)
class GroupRow:
    """A group or a metric, with its score for each of some systems.

    Attributes:
        name: Its name.
        scores: A cell for each system.
        brief: The same without counts and intervals, if those are given.
    """

    name: str
    scores: Sequence[Text]
    brief: Sequence[Text] = ()


def bar_room(run: Run, metric: Metric, width: int, *, intervals: bool) -> int:
    """Work out how many cells are left for the bars of a run's ranked systems."""
    names = max(map(cell_len, ["System", *run.systems])) + max(cell_len(metric.name) - 7, 0)
    coverages = [system.coverage for system in run.layout.systems if system.coverage]
    width -= max((cell_len(f"  {coverage}") for coverage in coverages), default=0)
    return max(min(width - names - _SCORE_CELLS - _INTERVAL_CELLS * intervals, _WIDEST_BAR), 0)


def ranked_table(run: Run, metric: Metric, group: str, width: int) -> Table:
    """Rank a run's systems from its stored sums, with bars. A matrix's group has intervals too."""
    scores: Sequence[SystemScore] = ranked_scores(run, metric, group)
    has_intervals = group in run.layout.groups and metric == run.layout.main_metric
    if has_intervals:
        rates = (run.rates.by_group.get((score.system, group)) for score in scores)
        scores = [
            replace(score, low=rate.low, high=rate.high) if rate else score
            for score, rate in zip(scores, rates, strict=True)
        ]
    columns = 5 if has_intervals else 4
    beside, coverage = coverage_column(scores)
    ranked = table(*score_headers(metric.name)[:columns], *beside, right=[0, 2, 4], keys=2)
    ranked.box, ranked.header_style, ranked.collapse_padding = None, "dim", False
    room = bar_room(run, metric, width, intervals=has_intervals)
    for cells, covered in zip(score_cells(scores, room), coverage, strict=True):
        ranked.add_row(*cells[:columns], *covered)
    return ranked


def basis_lines(run: Run, metric: Metric) -> list[Text]:
    """Make a line that says what a ranking rests on, if the run's evaluator says."""
    statement = run.basis(metric).statement
    return [plain(statement, "dim")] if statement else []


def state_lines(run: Run) -> list[Text]:
    """Make a line for an unfinished run's progress, and one for a failed gate."""
    lines = []
    if run.status != "finished":
        advice = "c cancels" if run.status == "running" else "r resumes"
        words = f" {run.status} {run.progress}; scores are partial; {advice}"
        lines.append(bar(run.done, run.total, _PROGRESS_CELLS, "cyan") + one_line(words))
    if failures := run.gate_failures:
        more = f", and {len(failures) - 1} more" if len(failures) > 1 else ""
        lines.append(one_line(f"✗ Gate failed: {failures[0]}{more}", "bold red"))
    return lines


def run_summary(run: Run, width: int) -> RenderableType:
    """Show a run's state, its systems ranked by the main metric, and its warnings."""
    cases = max((tally.cases for tally in run.tallies if tally.group == ALL), default=0)
    sizes = [(len(run.systems), "system"), (cases, "case"), (len(run.groups), "group")]
    size = ", ".join(counted(number, noun) for number, noun in sizes if number)
    parts: list[RenderableType] = [*state_lines(run), Text(size), run_facts(run)]
    if run.tallies:
        parts.append(ranked_table(run, run.layout.main_metric, ALL, width))
        parts += basis_lines(run, run.layout.main_metric)
    return Group(*parts, *map(warning_text, run.warnings))


def group_rows(run: Run, metric: Metric, systems: Sequence[str]) -> list[GroupRow]:
    """Score each group, and last `all`. A matrix's groups have intervals, and ✗ past a limit."""
    if not (run.layout.groups and metric == run.layout.main_metric):
        scores = {(s.group, s.system): s for s in run.scored_by(metric).metrics}
        is_share = run.is_share(metric)
        return [
            GroupRow(group, [score_text(scores.get((group, s)), metric, is_share) for s in systems])
            for group in shown_groups(run, metric)
        ]

    def cell(system: str, group: str, brief: bool) -> Text:
        if (rate := run.rates.by_group.get((system, group))) is None:
            return Text()
        mark = "✗ " if (system, group) in run.breaches else ""
        shown = percent(rate.value) if brief else rate_text(rate, counts=True)
        return Text.assemble((mark, "bold red"), shown)

    return [
        GroupRow(group, *([cell(s, group, brief) for s in systems] for brief in (False, True)))
        for group in run.layout.groups
    ]


def system_summary(run: Run, metric: Metric, systems: Sequence[str]) -> RenderableType:
    """Set systems side by side: the major metrics, one metric by group, and their totals.

    If the run's groups lie in a matrix, the first system's matrix comes before those.
    """
    whole = {(s.name, s.system): s for s in run.metrics if s.group == ALL}
    major = [one for one in run.layout.metrics if not one.minor or one == metric]
    by_metric = [
        GroupRow(m.name, [score_text(whole.get((m.name, s)), m, is_share) for s in systems])
        for m, is_share in zip(major, map(run.is_share, major), strict=True)
    ]
    has_groups = len(run.groups) > 1 and not run.layout.groups
    by_group = group_rows(run, metric, systems)[:-1] if has_groups else []
    tallies = {tally.system: tally for tally in run.tallies if tally.group == ALL}
    totals = totals_rows([tallies.get(system) for system in systems])
    listing = table("", *systems, right=range(1, len(systems) + 1))
    listing.box, listing.collapse_padding = None, False
    # The first column changes with the cursor, and the others should then stay where they are.
    listing.columns[1].min_width = min(max(map(cell_len, run.systems)), _WIDEST_BAR // 2)
    for row in sorted(by_metric, key=lambda row: row.name != metric.name):
        if any(cell.plain and not cell.plain.endswith("n/a") for cell in row.scores):
            listing.add_row(one_line(row.name), *row.scores)
        for part in by_group if row.name == metric.name else ():
            listing.add_row(one_line(f"  in {part.name}", "dim"), *part.scores)
    for name, cells in totals.items():
        listing.add_row(Text(name, "dim"), *(Text(cell, "dim") for cell in cells))
    notes = [plain(about, "dim") for about in dict.fromkeys(m.about for m in major if m.about)]
    return Group(*(_matrix(run, systems[0]) if run.layout.groups else []), listing, *notes)


def _matrix(run: Run, system: str) -> list[RenderableType]:
    rates, columns = run.rates.by_cell, matrix_columns(run)
    matrix = table(run.layout.main_metric.name, *columns, right=range(1, len(columns) + 1))
    matrix.box, matrix.collapse_padding = None, False
    for row in dict.fromkeys(info.row for info in run.layout.groups.values()):
        places = [(system, row, column) for column in columns]
        matrix.add_row(one_line(row), *(rate_text(rates[p]) if p in rates else "" for p in places))
    return [matrix, plain(interval_note(run), "dim"), ""]
