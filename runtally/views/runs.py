"""Runs: the list, one run's facts, and its scores."""

from datetime import datetime

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from runtally.display import duration, one_line, percent, plain, status_text, table
from runtally.records.cases import ALL
from runtally.records.metrics import Metric, Score
from runtally.records.runs import Run, Tally

RUN_HEADERS = ("Run", "Kind", "Status", "Started", "Label", "Scores")


def local_time(moment: str, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromisoformat(moment).astimezone().strftime(form)


def run_status(run: Run) -> Text:
    if run.status in ("finished", "failed"):
        return status_text(run.status)
    return status_text(run.status, f"{run.status} {run.progress}")


def run_row(run: Run) -> list[Text]:
    """The headline is the first metric, and only a finished run has one."""
    name = run.layout.metrics[0].name if run.status == "finished" else None
    values = {s.system: f" {percent(s.value)}" for s in run.metrics if (s.name, s.group) == (name, ALL)}
    return [
        Text(str(run.id)),
        one_line(run.evaluator),
        run_status(run),
        Text(local_time(run.started_at, "%b %d %H:%M")),
        one_line(run.label),
        one_line(", ".join(system + values.get(system, "") for system in run.systems)),
    ]


def runs_table(runs: list[Run]) -> Table:
    listing = table(*RUN_HEADERS, right=[0])
    for column in listing.columns[:4]:
        column.no_wrap = True
    for run in runs:
        listing.add_row(*run_row(run))
    return listing


def run_title(run: Run) -> Text:
    parts = [plain(f"Run {run.id}", "bold"), one_line(run.evaluator), run_status(run)]
    return Text("  ").join([*parts, one_line(run.label, "italic")] if run.label else parts)


def run_facts(run: Run) -> Text:
    origin = run.provenance
    facts = [f"{local_time(run.started_at)} on {origin.host}", f"signature {run.layout.signature}"]
    if origin.git_commit:
        facts.append(f"git {origin.git_commit[:8]}{' (dirty)' if origin.git_dirty else ''}")
    lines = [plain(", ".join(facts), "dim")]
    if run.note:
        lines.append(plain(f"Note: {run.note}"))
    if run.error:
        lines.append(plain(f"Error: {run.error}", "red"))
    return Text("\n").join(lines)


def score_text(scored: Score | None, metric: Metric) -> Text:
    """A plain proportion shows its two counts too."""
    if scored is None:
        return Text()
    text = Text(percent(scored.value), "bold" if scored.group == ALL else "")
    if [*metric.numerator.values(), *metric.denominator.values()] == [1, 1]:
        counts = [scored.counts[name] for name in (*metric.numerator, *metric.denominator)]
        pooled = metric.overall == "pool" or scored.group != ALL
        if pooled and all(isinstance(count, int) for count in counts):
            text = Text.assemble((f"{counts[0]}/{counts[1]}", "dim"), " ", text)
    return text


def score_rows(run: Run, metric: Metric) -> list[list[Text]]:
    """A row for each group and then `all`, with a column for each system."""
    scores = {(s.group, s.system): s for s in run.metrics if s.name == metric.name}
    return [
        [
            one_line(group, "bold" if group == ALL else ""),
            *(score_text(scores.get((group, system)), metric) for system in run.systems),
        ]
        for group in (*run.groups, ALL)
    ]


def totals_table(tallies: list[tuple[str, Tally]]) -> Table:
    """Each system's results by status, with steps and time where the evaluator has them."""
    columns: dict[str, list[object]] = {
        "pass": [tally.passed for _, tally in tallies],
        "fail": [tally.failed for _, tally in tallies],
        "error": [tally.errors for _, tally in tallies],
        "skip": [tally.skipped for _, tally in tallies],
        "steps": ["" if tally.steps is None else tally.steps for _, tally in tallies],
        "time": [duration(tally.seconds) for _, tally in tallies],
    }
    shown = {name: cells for name, cells in columns.items() if any(cell != "" for cell in cells)}
    totals = table("System", *shown, right=range(1, 7))
    for (label, _), *cells in zip(tallies, *shown.values(), strict=True):
        totals.add_row(one_line(label), *map(plain, cells))
    return totals


def run_report(run: Run) -> RenderableType:
    parts: list[RenderableType] = [run_title(run), run_facts(run)]
    if run.tallies:
        metric = run.layout.metrics[0]
        scores = table(metric.name, *run.systems, right=range(1, len(run.systems) + 1))
        for row in score_rows(run, metric):
            scores.add_row(*row)
        whole = [(tally.system, tally) for tally in run.tallies if tally.group == ALL]
        parts += ["", scores, "", totals_table(whole)]
    return Group(*parts)
