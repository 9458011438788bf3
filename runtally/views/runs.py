"""Runs: the list, one run's facts, and the rows of its scores."""

import shlex
import socket
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import datetime

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from runtally.analysis.tables.scores import ranked_scores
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
from runtally.records.basis import Coverage
from runtally.records.cases import ALL
from runtally.records.metrics import Metric, Score
from runtally.records.runs import Run, Tally

# With more systems than this, a report gives each a row, and not a column.
MOST_SYSTEM_COLUMNS = 4
_MOST_SYSTEMS_NAMED = 3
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


def run_row(run: Run, *, best_only: bool = False) -> list[Text]:
    """The cells under `RUN_HEADERS`. A finished run shows its best systems' main metric."""
    named = run.systems
    if run.status == "finished":
        scores = ranked_scores(run, run.layout.main_metric, ALL)
        scored = [s for s in scores if run.layout.main_metric.applies_to(s.system)]
        named = [
            f"{s.system} {metric_value(s.value, s.is_share)}{_on_part(run.coverage(s.system))}"
            for s in scored
        ]
        named = named[:1] if best_only else named
    if len(named) > MOST_SYSTEM_COLUMNS:
        named = [*named[:_MOST_SYSTEMS_NAMED], f"and {len(named) - _MOST_SYSTEMS_NAMED} more"]
    return [
        Text(str(run.id)),
        one_line(run.evaluator),
        run_status(run),
        Text(local_time(run.started_at, SHORT_TIME)),
        one_line(f"(baseline) {run.label}".rstrip() if run.baseline else run.label),
        one_line(", ".join(named)),
    ]


def _on_part(coverage: Coverage | None) -> str:
    """Qualify a score that is on only part of the data, and so not comparable with the others."""
    return f" on {coverage}" if coverage and coverage.part < coverage.whole else ""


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


def system_facts(run: Run) -> tuple[list[str], dict[str, list[str]]]:
    """Return the headings of the systems' coverage and profiles, and each system's texts."""
    facts = {
        system.name: ({"Coverage": str(system.coverage)} if system.coverage else {})
        | dict(system.profile)
        for system in run.layout.systems
    }
    headings = list(dict.fromkeys(heading for own in facts.values() for heading in own))
    return headings, {name: [own.get(h, "") for h in headings] for name, own in facts.items()}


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
