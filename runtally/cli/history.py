"""Commands on recorded runs: runs, show, cases, diff and rm."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option, workbench
from runtally.records.cases import STATUSES, Result
from runtally.records.errors import InputError
from runtally.records.runs import Run

GATE_FAILED = 1
_TABLE_ROWS = 500


def _limit_option(noun: str) -> click.Option:
    text = f"Show at most this many {noun}. Default: {_TABLE_ROWS} in a table, all in JSON."
    return click.Option(["--limit"], type=click.IntRange(min=1), metavar="N", help=text)


def print_run(
    run: Run, as_json: bool, metrics: Sequence[str] = (), group: str | None = None
) -> None:
    output.warn(run.caveats)
    if as_json:
        inputs = [asdict(file) for file in workbench().inputs(run)]
        output.print_json(run.to_json() | {"inputs": inputs})
    else:
        from runtally.views.runs import run_report

        output.show(run_report(run, metrics, group))


def print_results(results: Iterator[Result], limit: int | None, as_json: bool) -> None:
    """With their logs, if they were read with them."""
    from runtally.views.cases import logs_report, results_table

    if as_json:
        for result in islice(results, limit):
            logs = {} if result.logs is None else {"logs": result.logs}
            output.print_json(result.to_json() | logs)
        return
    shown = list(islice(results, limit or _TABLE_ROWS))
    if not shown:
        output.tell("No result matches.")
        return
    output.show(results_table(shown))
    output.show(logs_report(shown))
    if next(results, None):
        output.tell(f"These are the first {len(shown)} results; raise --limit to see more.")


@click.command(cls=Command, params=[_limit_option("runs"), json_option])
@click.argument("words", nargs=-1)
def runs(words: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """List runs, newest first.

    WORDS keep the runs that have them all in their evaluator, status, label, note or systems.
    """
    from runtally.views.runs import runs_table

    bench = workbench()
    ids = bench.run_ids(" ".join(words))
    found = bench.runs_by_id(ids[: limit or (None if as_json else _TABLE_ROWS)])
    if as_json:
        output.print_json([run.to_json() for run in found])
    elif found:
        output.show(runs_table(found))
        if len(ids) > len(found):
            output.tell(f"{len(found)} of {len(ids)} runs; raise --limit to see more.")
    else:
        output.tell("No run matches." if words else "No runs yet. Try 'runtally demo'.")


@click.command(cls=Command, params=[json_option])
@click.argument("reference", metavar="RUN")
@click.option("--metric", "metrics", multiple=True, help="Show this one by group. May be repeated.")
@click.option("--group", help="Show this group's metrics.")
def show(reference: str, metrics: tuple[str, ...], group: str | None, as_json: bool) -> None:
    """Show a run's scores. JSON always has every metric and group."""
    print_run(workbench().show(reference), as_json, metrics, group)


@click.command(cls=Command, params=[_limit_option("results"), json_option])
@click.argument("reference", metavar="RUN")
@click.option("--case", metavar="KEY", help="Show this one case in full.")
@click.option("--status", multiple=True, type=click.Choice(STATUSES), help="May be repeated.")
@click.option("--group", help="Only this group.")
@click.option("--tag", metavar="NAME=VALUE", help="Only cases with this tag.")
@click.option("--search", default="", help="Words in the key, name, group, status or message.")
@click.option("--worst", is_flag=True, help="The worst failures first, where they are graded.")
@click.option("--logs", is_flag=True, help="Include what the systems were sent and printed.")
def cases(
    reference: str,
    case: str | None,
    status: tuple[str, ...],
    group: str | None,
    tag: str | None,
    search: str,
    worst: bool,
    logs: bool,
    limit: int | None,
    as_json: bool,
) -> None:
    """List a run's results, or show one case in full."""
    from runtally.views.cases import case_report, case_title, logs_report

    if tag is not None and "=" not in tag:
        raise InputError(f"'{tag}' is not a tag", hint="Write --tag NAME=VALUE.")
    bench = workbench()
    run = bench.show(reference)
    results = bench.cases(
        reference,
        status=status,
        group=group,
        case=case,
        tag=(tag.partition("=")[0], tag.partition("=")[2]) if tag else None,
        search=search,
        logs=logs,
        worst_first=worst,
    )
    output.warn(run.partial_warnings)
    if case is None or as_json:
        print_results(results, limit, as_json)
    elif shown := list(results):
        output.show(case_title(shown[0].case).append("\n"))
        output.show(case_report(run.evaluator, bench.case_view(shown)))
        output.show(logs_report(shown))
    else:
        output.tell("No result matches.")


@click.command(cls=Command, params=[_limit_option("differences"), json_option])
@click.argument("references", metavar="RUN [RUN...]", nargs=-1, required=True)
@click.option(
    "--level",
    type=click.IntRange(1, 3),
    default=2,
    metavar="1|2|3",
    help="List differences in 1: who passed; 2: also steps or score (default); 3: also time.",
)
@click.option(
    "--fail-on-regression", is_flag=True, help="Exit with 1 if a pass became fail or error."
)
def diff(
    references: tuple[str, ...],
    level: int,
    fail_on_regression: bool,
    limit: int | None,
    as_json: bool,
) -> None:
    """Compare the systems of one run, or several runs with the first."""
    from runtally.views.diffs import diff_report

    compared = workbench().diff(*references, level=level)
    output.warn(compared.warnings)
    if as_json:
        output.print_json(compared.to_json(limit))
    else:
        output.show(diff_report(compared, limit or _TABLE_ROWS))
    if fail_on_regression and (reasons := compared.gate_failures()):
        output.tell("; ".join(reasons), "gate failed: ", "red")
        raise click.exceptions.Exit(GATE_FAILED)


@click.command(cls=Command, params=[json_option])
@click.argument("references", metavar="RUN...", nargs=-1, required=True)
def rm(references: tuple[str, ...], as_json: bool) -> None:
    """Delete runs."""
    removed = workbench().remove(*references)
    if as_json:
        output.print_json({"removed": removed})
    else:
        output.tell(f"Removed run {', '.join(map(str, removed))}.")
