"""What `runtally run` and `runtally show` print: a few systems as columns, or many as rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from runtally.analysis.tables.scores import SystemScore
from runtally.plugin.display import metric_value, one_line, plain, table
from runtally.records.cases import ALL
from runtally.records.metrics import Metric
from runtally.records.runs import Run
from runtally.records.seeds import split_seed
from runtally.views.matrix import interval_note, matrix_tables
from runtally.views.runs import (
    MOST_SYSTEM_COLUMNS,
    metric_rows,
    run_facts,
    run_title,
    score_rows,
    shown_groups,
    system_facts,
    totals_table,
)
from runtally.views.scores import coverage_column, score_cells, score_headers

# Gives a run's ranked systems for a metric's name and a group, as `Workbench.scores` does.
ReadScores = Callable[[str, str], Sequence[SystemScore]]

_BAR_CELLS = 12
# Many systems by more groups than this would run to pages, so they must be asked for.
_MOST_GROUP_COLUMNS = 12


def run_report(
    run: Run, read_scores: ReadScores, metric_names: Sequence[str] = (), group: str | None = None
) -> RenderableType:
    """Show a run's scores: the major metrics over all cases, and the main one by group.

    Args:
        run: The run.
        read_scores: Ranks its systems. It is called only if they are many.
        metric_names: Show these metrics instead, each by group.
        group: Show the metrics in this group instead.

    Raises:
        InputError: If the run has no such metric or group.
    """
    chosen = [run.metric(name) for name in metric_names]
    run.require_group(group)
    parts: list[RenderableType] = [run_title(run), run_facts(run)]
    if not run.tallies:
        return Group(*parts)
    shown = chosen or [metric for metric in run.layout.metrics if not metric.minor]
    order, tables = run.systems, []
    as_matrix = bool(run.layout.groups and not group and not chosen)
    if len(run.systems) > MOST_SYSTEM_COLUMNS:
        main = chosen[0] if chosen else run.layout.main_metric
        scores = read_scores(main.name, group or ALL)
        order = [score.system for score in scores]
        tables = [_ranked(main, group, scores), *_by_metric(run, order, main, shown, group)]
        if not group and not as_matrix:
            tables += _by_group(run, order, chosen or [main], is_asked=bool(chosen))
    else:
        if group or (len(shown) > 1 and not chosen):
            tables = [_by_system(group or ALL, run, metric_rows(run, group or ALL, shown))]
        if not group and not as_matrix and (chosen or len(run.groups) > 1 or not tables):
            by_group = chosen or [run.layout.main_metric]
            tables += [_by_system(m.name, run, score_rows(run, m)) for m in by_group]
    if as_matrix:
        matrix, members = matrix_tables(run)
        place = int(len(run.systems) > MOST_SYSTEM_COLUMNS)
        tables[place:place] = [Group(matrix, plain(interval_note(run), "dim")), members]
    totals = {tally.system: tally for tally in run.tallies if tally.group == (group or ALL)}
    tables.append(totals_table([(system, totals[system]) for system in order if system in totals]))
    tables += _about_systems(run, order)
    bases = [run.basis(metric).statement for metric in chosen or [run.layout.main_metric]]
    remarks = [*bases, *(metric.about for metric in shown), _seeds_note(run)]
    if notes := dict.fromkeys(filter(None, remarks)):
        tables.append(plain("\n".join(notes), "dim"))
    return Group(*parts, *(part for one in tables for part in ("", one)))


def _seeds_note(run: Run) -> str:
    """Point to `table` if the run has seeds of several configurations."""
    if not 1 < len({split_seed(system)[0] for system in run.systems}) < len(run.systems):
        return ""
    return "'runtally table' ranks the configurations by the mean of their seeds."


def _about_systems(run: Run, order: Sequence[str]) -> list[Table]:
    """Make a table of the systems' coverage and profiles, if their evaluator has given any."""
    headings, rows = system_facts(run)
    is_beside_ranks = headings == ["Coverage"] and len(order) > MOST_SYSTEM_COLUMNS
    if not headings or is_beside_ranks:
        return []
    listing = table("System", *headings)
    for system in order:
        listing.add_row(*map(one_line, [system, *rows[system]]))
    return [listing]


def _by_system(heading: str, run: Run, rows: Iterable[Sequence[Text]]) -> RenderableType:
    """Make a table with a column for each system."""
    scores = table(heading, *run.systems, right=range(1, len(run.systems) + 1))
    for row in rows:
        scores.add_row(*row)
    return scores


def _ranked(metric: Metric, group: str | None, scores: Sequence[SystemScore]) -> RenderableType:
    heading = metric.name if group in (None, ALL) else f"{metric.name} in {group}"
    beside, coverage = coverage_column(scores)
    ranked = table(*score_headers(heading), *beside, right=[0, 2, 4], keys=2)
    ranked.columns[3].no_wrap = True
    for cells, covered in zip(score_cells(scores, _BAR_CELLS), coverage, strict=True):
        ranked.add_row(*cells, *covered)
    return ranked


def _by_metric(
    run: Run, order: Sequence[str], main: Metric, metrics: Sequence[Metric], group: str | None
) -> list[Table]:
    """Make a table of the other metrics that any system has a score in, if there are any."""
    columns = {m.name: (m, group or ALL) for m in metrics if m.name != main.name}
    defined = {s.name for s in run.metrics if s.group == (group or ALL) and s.value is not None}
    columns = {name: column for name, column in columns.items() if name in defined}
    return [_systems_as_rows("System", run, order, columns)] if columns else []


def _by_group(
    run: Run, order: Sequence[str], metrics: Sequence[Metric], *, is_asked: bool
) -> Iterator[RenderableType]:
    for metric in metrics:
        *groups, _ = shown_groups(run, metric)
        if len(groups) > _MOST_GROUP_COLUMNS and not is_asked:
            yield one_line(f"--metric {metric.name} shows each of the {len(groups)} groups.", "dim")
        elif len(groups) > 1:
            yield _systems_as_rows(metric.name, run, order, {g: (metric, g) for g in groups})


def _systems_as_rows(
    heading: str, run: Run, order: Sequence[str], columns: dict[str, tuple[Metric, str]]
) -> Table:
    """Make a table with a row for each system. A column is a metric in a group."""
    values = {(score.system, score.name, score.group): score.value for score in run.metrics}
    shares = {metric.name: run.is_share(metric) for metric, _ in columns.values()}
    listing = table(heading, *columns, right=range(1, len(columns) + 1))
    for system in order:
        keys = ((system, metric.name, group) for metric, group in columns.values())
        cells = (metric_value(values[key], shares[key[1]]) if key in values else "" for key in keys)
        listing.add_row(one_line(system), *cells)
    return listing
