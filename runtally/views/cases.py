"""Results in a list, and one case in full."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from runtally.plugin.display import (
    counted,
    duration,
    metric_value,
    one_line,
    plain,
    status_text,
    steps_text,
    table,
)
from runtally.records.cases import Case, CaseView, Result, Status
from runtally.records.items import ItemChange
from runtally.records.runs import Run
from runtally.runner.registry import evaluator_names, load_evaluator

_LONGEST_TITLE = 50
_MOST_CHANGES = 30
_HEIGHTS = "▁▂▃▄▅▆▇█"


def outcome_text(status: Status, steps: Sequence[int] | None) -> Text:
    """Show a result's status with its steps."""
    return status_text(status, f"{status} {steps_text(steps)}".rstrip())


def result_grade(run: Run, result: Result) -> Text:
    """Show how good one result is: the main metric on it alone, as `▇ 82`.

    Where that says no more than pass or fail, or is undefined, the status is shown instead.
    """
    return _grade(run, result) or outcome_text(result.status, result.steps)


def _grade(run: Run, result: Result) -> Text | None:
    metric = run.layout.main_metric
    counts = dict(zip(run.layout.counts, result.counts or (), strict=False))
    is_verdict = metric.is_proportion and all(counts.get(n) in (0, 1) for n in metric.counts_used)
    value = metric.value(counts) if counts and not is_verdict else None
    return grade_text(result.status, value, run.is_share(metric))


def grade_text(status: Status, value: float | None, is_share: bool) -> Text | None:
    """Show a metric's value on one result. None if there is no value, or no answer to grade."""
    if value is None or status not in ("pass", "fail"):
        return None
    if not (0 <= value <= 1 and is_share):
        return status_text(status, metric_value(value, False))
    # Rounded down, so that only a perfect result reads 100.
    sign, figure = _HEIGHTS[int(value * (len(_HEIGHTS) - 1))], int(100 * value + 1e-9)
    if status == "pass":
        return status_text(status, str(figure))
    return Text(f"{sign} {figure}", "yellow" if value >= 0.5 else "red")


def results_table(results: Sequence[Result], run: Run | None = None) -> Table:
    """Make the table of `runtally cases`, with a row for each result.

    Given their `run`, results that its main metric grades are shown with that grade.
    """
    timed = any(result.steps is not None or result.seconds is not None for result in results)
    grades = [_grade(run, result) if run else None for result in results]
    graded = [run.layout.main_metric.name] if run and any(grades) else []
    figures = [*graded, *(["Steps", "Time"] if timed else [])]
    right = range(3, 3 + len(figures))
    listing = table("Case", "System", "Status", *figures, "Name, and why not", right=right, keys=2)
    for column in listing.columns[2:-1]:
        column.no_wrap = True
    for result, grade in zip(results, grades, strict=True):
        words = [one_line(result.case.name), one_line(result.message, "dim")]
        listing.add_row(
            one_line(result.case.key),
            one_line(result.system),
            status_text(result.status),
            *([grade or ""] if graded else []),
            *([steps_text(result.steps), duration(result.seconds)] if timed else []),
            Text("\n").join(filter(None, words)),
        )
    return listing


def _brief(name: str) -> str:
    return name if len(name) <= _LONGEST_TITLE else f"{name[: _LONGEST_TITLE - 1]}…"


def case_title(case: Case) -> Text:
    """Show a case's key, group and name on one line."""
    return Text("  ").join(
        [one_line(case.key, "bold"), one_line(case.group), one_line(_brief(case.name))]
    )


def case_report(evaluator: str, view: CaseView) -> RenderableType:
    """Show a case as its evaluator does, or as a plain table if that is not installed here."""
    if evaluator in evaluator_names():
        return load_evaluator(evaluator).render(view)
    return results_table(view.results)


def logs_report(results: Iterable[Result]) -> RenderableType:
    """Show the results' logs, each under a rule that names it."""
    parts: list[RenderableType] = []
    for result in results:
        for name, text in (result.logs or {}).items():
            if text:
                title = one_line(f"{result.case.key}, {result.system}: {name}")
                parts += [Rule(title, align="left"), plain(text.rstrip("\n"))]
    return Group(*parts)


def versions_report(evaluator: str, versions: Sequence[CaseView]) -> RenderableType:
    """Show each content that a case has had, with the results on it."""
    parts: list[RenderableType] = []
    for view in versions:
        if parts:
            parts.append(Rule(one_line("the case was edited")))
        parts.append(case_report(evaluator, view))
    return Group(*parts)


def item_changes_report(changes: Sequence[ItemChange]) -> RenderableType:
    """Show the items of a case that differ: a row for each column that does, and what each said."""
    if not changes:
        return Group()
    labels = list(changes[0].outcomes)
    if changes[0].change:
        return _named_changes_report(changes, labels)
    listing = table(f"{counted(len(changes), 'item')} changed", "In", *labels)
    for change in changes:
        outcomes, item = list(change.outcomes.values()), " ".join(map(_cell, change.item.values()))
        names = next(outcome for outcome in outcomes if outcome is not None)
        rows = {n: ["absent" if o is None else _cell(o[n]) for o in outcomes] for n in names}
        for name, cells in rows.items():
            if len(set(cells)) > 1:
                listing.add_row(one_line(item), one_line(name, "dim"), *map(one_line, cells))
                item = ""
    return Group(listing, "")


def changes_summary(changes: Sequence[ItemChange]) -> str:
    """Count named changes, and say when the first came: `2 lost, 1 gained, from cycle 3`."""
    counts = [f"{n} {name}" for name, n in Counter(change.change for change in changes).items()]
    since = [f"from {unit} {n}" for change in changes[:1] for unit, n in change.when.items()]
    return ", ".join([*counts, *since])


def _named_changes_report(changes: Sequence[ItemChange], labels: Sequence[str]) -> RenderableType:
    """Show a row for each change that the evaluator has named, the earliest first."""

    def words(values: Mapping[str, object]) -> str:
        return " ".join(_cell(value) for value in values.values() if value is not None)

    listing = table("Item", "Change", *(unit.capitalize() for unit in changes[0].when), *labels)
    for change in changes[:_MOST_CHANGES]:
        when = [_cell(change.when.get(unit)) for unit in changes[0].when]
        said = [
            "absent" if one is None else words(one) or "yes" for one in change.outcomes.values()
        ]
        listing.add_row(*map(one_line, [words(change.item), change.change, *when, *said]))
    more = len(changes) - _MOST_CHANGES
    note = [Text(f"and {more} more, which --json lists", "dim")] if more > 0 else []
    return Group(one_line(changes_summary(changes), "bold"), listing, *note, "")


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else str(value)
