"""One self-contained HTML page on a run, or on several and how they differ."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from rich.text import Text

from runtally.analysis.diff.diff import Diff
from runtally.analysis.tables.entrants import TableOptions
from runtally.analysis.tables.ranking import Ranking, rank
from runtally.exports import charts
from runtally.plugin.display import counted, plain
from runtally.records.cases import ALL
from runtally.records.runs import Run
from runtally.store.run_names import RunSelection
from runtally.views import diffs, matrix, ranking, runs, significance

_MOST_DIFFERENCES = 1000
# Nothing may run or be fetched, whatever a case's text holds.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def page(store_path: Path, chosen: Sequence[RunSelection]) -> str:
    """Write the page: each run's scores and, for several systems, their ranking and diff."""
    shown = [run.narrowed(system) for run, system in chosen]
    parts: list[str] = []
    if sum(len(run.systems) for run in shown) > 1:
        parts += _ranking(rank(store_path, chosen, TableOptions()))
        parts += _comparison(Diff(store_path, chosen, 2))
    described = [part for run in shown for part in _run(run)]
    parts = parts + described if len(shown) > 1 else described + parts
    names = " and ".join(dict.fromkeys(run.name for run in shown))
    title = _text(f"{shown[0].evaluator}: run{'s' * (len(shown) > 1)} {names}")
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{title}</title><style>{style}</style><h1>{title}</h1>"
    )
    return "\n".join([head, *parts, "</html>\n"])


def _run(run: Run) -> Iterator[str]:
    metric = run.layout.main_metric
    yield f"<h2>{_text(runs.run_title(run))}</h2>"
    yield f'<p class="aside">{_text(runs.run_facts(run))}</p>'
    yield from _warnings(run.caveats)
    yield f"<h3>{_text(metric.name)}</h3>"
    overall = [s for s in run.metrics if (s.name, s.group) == (metric.name, ALL)]
    yield charts.bars([(score.system, score.value) for score in overall], run.is_share(metric))
    if run.layout.groups:
        yield _table(matrix.matrix_headers(run), (cells for _, cells in matrix.matrix_rows(run)))
        yield f'<p class="aside">{_text(matrix.interval_note(run))}</p>'
        yield _table(matrix.member_headers(run), (cells for _, cells in matrix.member_rows(run)))
    else:
        yield _table(["Group", *run.systems], runs.score_rows(run, metric))
    major = [other for other in run.layout.metrics if not other.minor]
    if len(major) > 1:
        yield _table(["Metric", *run.systems], runs.metric_rows(run, ALL, major))
    for note in dict.fromkeys(other.about for other in major if other.about):
        yield f'<p class="aside">{_text(note)}</p>'
    whole = [tally for tally in run.tallies if tally.group == ALL]
    totals = [[name, *cells] for name, cells in runs.totals_rows(whole).items()]
    yield _table(["Results", *(tally.system for tally in whole)], totals)


def _ranking(ranked: Ranking) -> Iterator[str]:
    column = ranking.columns_of([ranked])[0]
    figures = {label: column.figure(label) for label in ranking.rows_of([ranked])}
    yield "<h2>Ranking</h2>"
    rows = ([label, figure.written(), figure.mark] for label, figure in figures.items())
    yield _table(["System", column.heading, ""], rows)
    yield f'<p class="aside">{_text(ranking.legend([ranked]))}</p>'


def _comparison(diff: Diff) -> Iterator[str]:
    yield "<h2>What changed</h2>"
    yield from _warnings(diff.warnings)
    for pair in diff.pairs:
        findings = [diffs.counts_line(pair), *diffs.where_lines(pair)]
        yield f"<h3>{_text(pair.label)}</h3><p>{_text(significance.conclusion(pair))}</p>"
        yield f"<ul>{''.join(f'<li>{_text(line)}</li>' for line in findings)}</ul>"
        deltas = significance.shown_deltas(pair)
        yield charts.intervals(deltas)
        rows: list[list[str | Text]] = [
            [name, *significance.delta_cells(delta)] for name, delta in deltas
        ]
        yield _table(["Metric", *significance.DELTA_HEADERS], rows)
    yield f'<p class="aside">{_text(significance.DELTA_NOTE)}</p>'
    groups = diff.comparison_groups
    listed = diff.differences(0, _MOST_DIFFERENCES)
    for (level, number), found in groupby(
        listed, key=lambda one: (one.level, one.comparison_group)
    ):
        sides = groups[number]
        rows = [
            [f"{one.case} {one.name}", diffs.change_text(one), *diffs.outcome_cells(one, sides)]
            for one in found
        ]
        summary = f"{counted(len(rows), 'case')} that differ in {diffs.LEVEL_NAMES[level]}"
        listing = _table(["Case", "Change", *(side.label for side in sides)], rows)
        yield f"<details><summary>{summary}</summary>{listing}</details>"
    if diff.listed > _MOST_DIFFERENCES:
        yield f"<p>These are the first {_MOST_DIFFERENCES} of {diff.listed} differences.</p>"


def _warnings(warnings: Iterable[str]) -> Iterator[str]:
    return (f'<p class="warning">Warning: {_text(warning)}</p>' for warning in warnings)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> str:
    def line(tag: str, cells: Sequence[str | Text]) -> str:
        return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>\n"

    return f"<table>{line('th', headers)}{''.join(line('td', row) for row in rows)}</table>"


def _text(text: str | Text) -> str:
    return escape(plain(text).plain)
