"""Results in a list, and one case in full."""

from collections.abc import Iterable, Sequence

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from runtally.display import duration, one_line, plain, status_text, steps_text, table
from runtally.records.cases import Case, CaseView, Result, Status
from runtally.runner.registry import evaluator_names, load_evaluator


def outcome_text(status: Status, steps: Sequence[int] | None) -> Text:
    return status_text(status, f"{status} {steps_text(steps)}".rstrip())


def results_table(results: Iterable[Result]) -> Table:
    listing = table("Case", "System", "Status", "Steps", "Time", "Name, and why not", right=[3, 4])
    for column in listing.columns[2:5]:
        column.no_wrap = True
    for result in results:
        words = [one_line(result.case.name), one_line(result.message, "dim")]
        listing.add_row(
            one_line(result.case.key),
            one_line(result.system),
            status_text(result.status),
            steps_text(result.steps),
            duration(result.seconds),
            Text("\n").join(filter(None, words)),
        )
    return listing


def case_title(case: Case) -> Text:
    return Text("  ").join([one_line(case.key, "bold"), one_line(case.group), one_line(case.name)])


def case_report(evaluator: str, view: CaseView) -> RenderableType:
    """The evaluator's own view; a store may also hold runs of one that is not installed."""
    if evaluator in evaluator_names():
        return load_evaluator(evaluator).render(view)
    return results_table(view.results)


def logs_report(results: Iterable[Result]) -> RenderableType:
    parts: list[RenderableType] = []
    for result in results:
        for name, text in (result.logs or {}).items():
            if text:
                title = one_line(f"{result.case.key}, {result.system}: {name}")
                parts += [Rule(title, align="left"), plain(text.rstrip("\n"))]
    return Group(*parts)
