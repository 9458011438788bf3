"""Runs: the list, one run's facts, and its scores."""

import shlex
import socket
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from datetime import datetime

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from runtally.plugin.display import (
    duration,
    grid,
    metric_value,
    one_line,
    plain,
    status_text,
    table,
    warning_text,
)
from runtally.records.cases import ALL
from runtally.records.metrics import Metric, Score
from runtally.records.runs import Run, Tally
from runtally.views.matrix import interval_note, matrix_tables

SHORT_TIME = "%m-%d %H:%M"
RUN_HEADERS = ("Run", "Kind", "Status", "Started", "Label", "Scores")


def local_time(moment: str, form: str = "%Y-%m-%d %H:%M") -> str:
    """Format a stored time in the local time zone."""
    return datetime.fromisoformat(moment).astimezone().strftime(form)


def run_status(run: Run) -> Text:
    """Show a run's status, with its progress unless it has ended."""
    if run.status in ("finished", "failed"):
        return status_text(run.status)
    return status_text(run.status, f"{run.status} {run.progress}")


def run_row(run: Run) -> list[Text]:
    """The cells under `RUN_HEADERS`. Only a finished run shows its main metric."""
    scores = run.scored_by(run.layout.main_metric).metrics if run.status == "finished" else []
    is_share = run.is_share(run.layout.main_metric)
    values = {s.system: f" {metric_value(s.value, is_share)}" for s in scores if s.group == ALL}
    return [
        Text(str(run.id)),
        one_line(run.evaluator),
        run_status(run),
        Text(local_time(run.started_at, SHORT_TIME)),
        one_line(f"(baseline) {run.label}".rstrip() if run.baseline else run.label),
        one_line(", ".join(system + values.get(system, "") for system in values or run.systems)),
    ]


def runs_table(runs: list[Run]) -> Table:
    """Make the table of `runtally runs`."""
    listing = table(*RUN_HEADERS, right=[0])
    for column in listing.columns[:4]:
        column.no_wrap = True
    for run in runs:
        listing.add_row(*run_row(run))
    return listing


def run_title(run: Run) -> Text:
    """Show a run's name, evaluator, status and label on one line."""
    parts = [plain(f"Run {run.name}", "bold"), one_line(run.evaluator), run_status(run)]
    return Text("  ").join([*parts, one_line(run.label, "italic")] if run.label else parts)


def run_facts(run: Run) -> Text:
    """Say when and where a run was made, with its note and its error."""
    origin = run.provenance
    facts = [f"{local_time(run.started_at)} on {origin.host}", f"signature {run.layout.signature}"]
    if run.status == "running" and origin.host != socket.gethostname():
        facts.insert(1, f"last seen {local_time(run.seen_at, '%H:%M:%S')}")
    if origin.git_commit:
        facts.append(f"git {origin.git_commit[:8]}{' (dirty)' if origin.git_dirty else ''}")
    lines = [plain(", ".join(facts), "dim")]
    if run.note:
        lines.append(plain(f"Note: {run.note}"))
    if run.error:
        lines.append(plain(f"Error: {run.error}", "red"))
    return Text("\n").join(lines)


def score_text(scored: Score | None, metric: Metric, is_share: bool) -> Text:
    """Format a score. A plain proportion shows its two counts too."""
    if scored is None:
        return Text()
    text = Text(metric_value(scored.value, is_share))
    if metric.is_proportion and is_share:
        counts = [scored.counts[name] for name in (*metric.numerator, *metric.denominator)]
        pooled = metric.overall == "pool" or scored.group != ALL
        if pooled and all(isinstance(count, int) for count in counts):
            text = Text.assemble((f"{counts[0]}/{counts[1]}", "dim"), " ", text)
    return text


def shown_groups(run: Run, metric: Metric) -> list[str]:
    """List the groups in which a metric is shown, and last `all`."""
    groups = [] if metric.descriptive else run.groups
    return [*(group for group in groups if group in (metric.groups or groups)), ALL]


def score_rows(run: Run, metric: Metric) -> list[list[Text]]:
    """A row for each group and then `all`, with a column for each system."""
    scores = {(s.group, s.system): s for s in run.metrics if s.name == metric.name}
    is_share = run.is_share(metric)
    return [
        [
            one_line(group, "bold" if group == ALL else ""),
            *(score_text(scores.get((group, system)), metric, is_share) for system in run.systems),
        ]
        for group in shown_groups(run, metric)
    ]


def totals_rows(tallies: Sequence[Tally | None]) -> dict[str, list[str]]:
    """Rows for the statuses, and for steps and time if measured, with a cell for each tally."""
    readers: dict[str, Callable[[Tally], object]] = {
        "pass": lambda tally: tally.passed,
        "fail": lambda tally: tally.failed,
        "error": lambda tally: tally.errors,
        "skip": lambda tally: tally.skipped,
        "steps": lambda tally: "" if tally.steps is None else tally.steps,
        "time": lambda tally: duration(tally.seconds),
    }
    rows = {
        name: [str(read(tally)) if tally else "" for tally in tallies]
        for name, read in readers.items()
    }
    return {name: cells for name, cells in rows.items() if any(cells)}


def totals_table(tallies: Sequence[tuple[str, Tally]]) -> Table:
    """Make a table with a row of totals for each labelled tally."""
    columns = totals_rows([tally for _, tally in tallies])
    totals = table("System", *columns, right=range(1, len(columns) + 1))
    for (label, _), *cells in zip(tallies, *columns.values(), strict=True):
        totals.add_row(one_line(label), *map(Text, cells))
    return totals


def run_details(run: Run) -> RenderableType:
    """All that was recorded about a run, besides its results."""
    sections = {
        "Options": {name: value for name, value in run.options.items() if value},
        "Signature": run.layout.settings,
        "Provenance": asdict(run.provenance),
        **{f"System {system.name}": system.info for system in run.layout.systems},
    }
    parts: list[RenderableType] = [*map(warning_text, run.caveats)]
    for heading, facts in sections.items():
        rows = grid()
        for name, value in facts.items():
            rows.add_row(plain(f"  {name}", "dim"), plain(_in_words(value)))
        parts += [plain(heading, "bold"), rows]
    return Group(*parts)


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {item}" for name, item in value.items())
    if isinstance(value, list):
        return shlex.join(map(str, value))
    return "none" if value is None else str(value)


def metric_rows(run: Run, group: str, metrics: Sequence[Metric]) -> list[list[Text]]:
    """A row for each metric in one group, with a column for each system."""
    scores = {(s.name, s.system): s for s in run.metrics if s.group == group}
    return [
        [
            one_line(metric.name),
            *(score_text(scores.get((metric.name, s)), metric, is_share) for s in run.systems),
        ]
        for metric, is_share in zip(metrics, map(run.is_share, metrics), strict=True)
    ]


def run_report(
    run: Run, metric_names: Sequence[str] = (), group: str | None = None
) -> RenderableType:
    """Show a run's scores: the major metrics over all cases, and the main one by group.

    Args:
        run: The run.
        metric_names: Show these metrics instead, each by group.
        group: Show the metrics in this group instead.

    Raises:
        InputError: If the run has no such metric or group.
    """
    chosen = [run.metric(name) for name in metric_names]
    run.require_group(group)
    major = [metric for metric in run.layout.metrics if not metric.minor]
    tables = []
    if group or (len(major) > 1 and not chosen):
        tables.append((group or ALL, metric_rows(run, group or ALL, chosen or major)))
    as_matrix = bool(run.layout.groups and not group and not chosen)
    if not group and not as_matrix and (chosen or len(run.groups) > 1 or not tables):
        tables += [(m.name, score_rows(run, m)) for m in chosen or [run.layout.main_metric]]
    parts: list[RenderableType] = [run_title(run), run_facts(run)]
    if run.tallies:
        if as_matrix:
            matrix, members = matrix_tables(run)
            parts += ["", matrix, plain(interval_note(run), "dim"), "", members]
        for heading, rows in tables:
            parts += ["", scores_table(heading, run.systems, rows)]
        totals = [(tally.system, tally) for tally in run.tallies if tally.group == (group or ALL)]
        parts += ["", totals_table(totals)]
        if notes := dict.fromkeys(metric.about for metric in chosen or major if metric.about):
            parts += ["", *(plain(note, "dim") for note in notes)]
    return Group(*parts)


def scores_table(heading: str, systems: Sequence[str], rows: Iterable[Sequence[Text]]) -> Table:
    """Make a table with a column for each system."""
    scores = table(heading, *systems, right=range(1, len(systems) + 1))
    for row in rows:
        scores.add_row(*row)
    return scores
