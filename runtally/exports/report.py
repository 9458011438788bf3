"""One self-contained HTML page on a run, or on several and how they differ."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from io import StringIO
from itertools import chain, groupby, islice
from pathlib import Path

from rich.console import Console, RenderableType
from rich.text import Text

from runtally.analysis.diff.diff import Diff
from runtally.analysis.tables.entrants import TableOptions
from runtally.analysis.tables.ranking import Ranking, rank
from runtally.exports import charts
from runtally.plugin.display import counted, plain
from runtally.records.cases import ALL, CaseFilter, CaseView
from runtally.records.runs import Run
from runtally.runner.context import text_reader
from runtally.runner.registry import evaluator_names, load_evaluator
from runtally.store.cases import matching_results
from runtally.store.run_names import RunSelection
from runtally.views import diffs, matrix, ranking, runs, significance

_MOST_DIFFERENCES = 1000
_MOST_FAILING_TESTS, _WORST_CASES, _CASE_WIDTH = 200, 5, 110
# Nothing may run or be fetched, whatever a case's text holds.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def page(store_path: Path, chosen: Sequence[RunSelection]) -> str:
    """Write the page: each run's scores and, for several systems, their ranking and diff."""
    shown = [run.narrowed(system) for run, system in chosen]
    parts: list[str] = []
    if sum(len(run.systems) for run in shown) > 1:
        parts += _ranking(rank(store_path, chosen, TableOptions()))
        parts += _comparison(Diff(store_path, chosen, 2))
    described = [
        part
        for (run, system), narrowed in zip(chosen, shown, strict=True)
        for part in chain(_run(narrowed), _failures(store_path, run, system))
    ]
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
    return "\n".join([head, *_gates(chosen), *parts, "</html>\n"])


def _gates(chosen: Sequence[RunSelection]) -> Iterator[str]:
    """Say of each run that sets limits for its groups which of them are broken."""
    for run, picked in chosen:
        limited = [group for group, info in run.layout.groups.items() if info.limit is not None]
        broken = [
            f"<li>{_text(f'On {group}, {system} {why}.')}</li>"
            for (system, group), why in run.breaches.items()
            if picked in (None, system)
        ]
        name = _text(f"Run {run.name}:{picked}" if picked else f"Run {run.name}")
        if broken:
            heading = f"<strong>{name} fails {counted(len(broken), 'gate')}</strong>"
            yield f'<div class="failed">{heading}<ul>{"".join(broken)}</ul></div>'
        elif limited and run.status == "finished":
            yield f'<p class="passed">{name} passes its {counted(len(limited), "gate")}.</p>'


def _failures(store_path: Path, run: Run, picked: str | None) -> Iterator[str]:
    """Show the worst cases of each test in a matrix, as `runtally cases --case` does.

    Those of a test whose gate is broken come first, and open.
    """
    failing = [
        tally
        for tally in run.tallies
        if tally.group in run.layout.groups
        and picked in (None, tally.system)
        and tally.failed + tally.errors
    ]
    if not failing or run.evaluator not in evaluator_names():
        return
    render, read_text = load_evaluator(run.evaluator).render, text_reader(store_path, run)
    failing.sort(key=lambda tally: (tally.system, tally.group) not in run.breaches)
    yield "<h3>Failures</h3>"
    for tally in failing[:_MOST_FAILING_TESTS]:
        wanted = CaseFilter([tally.system], ["fail", "error"], tally.group, worst_first=True)
        worst = list(islice(matching_results(store_path, run, wanted), _WORST_CASES))
        wrong = tally.failed + tally.errors
        summary = f"{tally.group}, {tally.system}: {wrong} of {counted(tally.cases, 'case')}"
        summary += f" (the worst {len(worst)} are shown)" if len(worst) < wrong else ""
        is_open = " open" if (tally.system, tally.group) in run.breaches else ""
        cases = (_preformatted(render(CaseView(one.case, [one], read_text))) for one in worst)
        yield f"<details{is_open}><summary>{_text(summary)}</summary>{''.join(cases)}</details>"
    if len(failing) > _MOST_FAILING_TESTS:
        yield f"<p>These are the first {_MOST_FAILING_TESTS} of {len(failing)}.</p>"


def _preformatted(shown: RenderableType) -> str:
    page = StringIO()
    Console(file=page, width=_CASE_WIDTH, color_system=None).print(shown)
    lines = "\n".join(line.rstrip() for line in page.getvalue().split("\n"))
    return f"<pre>{_text(lines.strip())}</pre>"


def _run(run: Run) -> Iterator[str]:
    metric = run.layout.main_metric
    yield f"<h2>{_text(runs.run_title(run))}</h2>"
    yield f'<p class="aside">{_text(runs.run_facts(run))}</p>'
    yield from _warnings(run.caveats)
    if statement := run.basis().statement:
        yield f"<p>{_text(statement)}</p>"
    headings, facts = runs.system_facts(run)
    if headings:
        yield _table(["System", *headings], ([name, *cells] for name, cells in facts.items()))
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
        if note := significance.scope_note(delta for _, delta in deltas):
            yield f'<p class="aside">{_text(note)}</p>'
    yield f'<p class="aside">{_text(significance.DELTA_NOTE)}</p>'
    groups, names = diff.comparison_groups, diffs.level_names(diff)
    listed = diff.differences(0, _MOST_DIFFERENCES)
    for (level, number), found in groupby(
        listed, key=lambda one: (one.level, one.comparison_group)
    ):
        sides = groups[number]
        rows = [
            [f"{one.case} {one.name}", diffs.change_text(one), *diffs.outcome_cells(one, sides)]
            for one in found
        ]
        summary = f"{counted(len(rows), 'case')} that differ in {names[level]}"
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
