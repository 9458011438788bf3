"""Printing runs and results, as several commands do."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import islice

import click

from runtally.analysis.limits import Limit, broken_limits
from runtally.cli import output
from runtally.cli.gates import enforce_after
from runtally.cli.surroundings import workbench
from runtally.records.cases import Result
from runtally.records.errors import InputError, Interrupted
from runtally.records.runs import Run

TABLE_ROWS = 500


def limit_option(noun: str) -> click.Option:
    """Make `--limit`, with help that calls the rows `noun`."""
    text = f"Show at most this many {noun}. Default: {TABLE_ROWS} in a table, all in JSON."
    return click.Option(["--limit"], type=click.IntRange(min=1), metavar="N", help=text)


def read_tag(text: str | None) -> tuple[str, str] | None:
    """Parse the value of `--tag NAME=VALUE`, if it was given, or raise `InputError`."""
    if text is None:
        return None
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise InputError(f"'{text}' is not a tag", hint="Write --tag NAME=VALUE.")
    return name, value


def print_run(
    run: Run, as_json: bool, metrics: Sequence[str] = (), group: str | None = None
) -> None:
    """Print a run's warnings and its scores. `metrics` and `group` narrow the table, not JSON."""
    output.warn(run.caveats)
    if as_json:
        inputs = [asdict(file) for file in workbench().inputs(run)]
        output.print_json(run.to_json() | {"inputs": inputs})
    else:
        from runtally.views.run_report import run_report

        output.show(run_report(run, partial(workbench().scores, run), metrics, group))
        _tell_first_error(run)


def _tell_first_error(run: Run) -> None:
    """Give the reason for the run's first error, since one cause often explains them all."""
    if any(tally.errors for tally in run.tallies):
        first = next(workbench().cases(run, status="error"), None)
        if first and first.message:
            output.tell(
                f"The first error is {first.system}'s, on {first.case.key}: {first.message}"
            )


def print_results(run: Run, results: Iterator[Result], limit: int | None, as_json: bool) -> None:
    """Print up to `limit` results as a table or as JSON lines, with any logs that they have."""
    from runtally.views.cases import logs_report, results_table

    if as_json:
        for result in islice(results, limit):
            logs = {} if result.logs is None else {"logs": result.logs}
            output.print_json(result.to_json() | logs)
        return
    shown = list(islice(results, limit or TABLE_ROWS))
    if not shown:
        output.tell("No result matches.")
        return
    output.show(results_table(shown, run))
    output.show(logs_report(shown))
    if next(results, None):
        output.tell(f"These are the first {len(shown)} results; raise --limit to see more.")


def run_and_print(start: Callable[..., Run], as_json: bool, limits: Sequence[Limit] = ()) -> None:
    """Make a run with a progress bar, print it, and exit with status 1 if it fails a gate.

    Args:
        start: Starts, resumes or rescores the run. It is called with `on_progress`.
        as_json: Print JSON instead of a table.
        limits: The user's `--min` and `--max`, which apply besides the run's own limits.
    """
    try:
        with output.progress_bar() as on_progress:
            run = start(on_progress=on_progress)
    except Interrupted as interruption:
        print_run(workbench().show(interruption.run_id), as_json)
        raise
    if run.status == "running" and not as_json:
        output.warn(run.warnings)
        output.tell(f"Run {run.id} goes on in the background: 'runtally show {run.id}' follows it.")
    else:
        with enforce_after([*run.gate_failures, *broken_limits(run, run.systems, limits)]):
            print_run(run, as_json)
