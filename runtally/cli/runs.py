"""Commands on recorded runs: runs, show, cases, edit and rm."""

import click

from runtally.analysis.limits import broken_limits, read_limits
from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.gates import enforce_after, limit_options
from runtally.cli.printing import TABLE_ROWS, limit_option, print_results, print_run, read_tag
from runtally.cli.surroundings import workbench
from runtally.records.cases import STATUSES
from runtally.records.errors import InputError


@click.command(cls=Command, params=[limit_option("runs"), json_option])
@click.argument("words", nargs=-1)
def runs(words: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """List runs, newest first.

    WORDS keep the runs that have them all in their evaluator, status, label, note or systems.
    """
    from runtally.views.runs import runs_table

    bench = workbench()
    ids = bench.run_ids(" ".join(words))
    found = bench.runs_by_id(ids[: limit or (None if as_json else TABLE_ROWS)])
    if as_json:
        output.print_json([run.to_json() for run in found])
    elif found:
        output.show(runs_table(found))
        if len(ids) > len(found):
            output.tell(f"{len(found)} of {len(ids)} runs; raise --limit to see more.")
    else:
        output.tell("No run matches." if words else "No runs yet. Try 'runtally demo'.")


@click.command(cls=Command, params=[*limit_options(), json_option])
@click.argument("reference", metavar="RUN")
@click.option("--metric", "metrics", multiple=True, help="Show this one by group. May be repeated.")
@click.option("--group", help="Show this group's metrics.")
def show(
    reference: str,
    metrics: tuple[str, ...],
    group: str | None,
    floors: tuple[str, ...],
    ceilings: tuple[str, ...],
    as_json: bool,
) -> None:
    """Show a run's scores. JSON always has every metric and group."""
    run = workbench().show(reference)
    failures = broken_limits(run, run.systems, read_limits(floors, ceilings))
    with enforce_after(failures):
        print_run(run, as_json, metrics, group)


@click.command(cls=Command, params=[limit_option("results"), json_option])
@click.argument("reference", metavar="RUN")
@click.option("--case", metavar="KEY", help="Show this one case in full.")
@click.option("--status", multiple=True, type=click.Choice(STATUSES), help="May be repeated.")
@click.option("--group", help="Only this group.")
@click.option("--tag", metavar="NAME=VALUE", help="Only cases with this tag.")
@click.option("--search", default="", help="Words in the key, id, name, group, status or message.")
@click.option("--worst", is_flag=True, help="The worst cases first.")
@click.option(
    "--loses-to", metavar="SYSTEM", help="First the cases where RUN:SYSTEM is furthest behind it."
)
@click.option("--logs", is_flag=True, help="Include what the systems were sent and printed.")
def cases(
    reference: str,
    case: str | None,
    status: tuple[str, ...],
    group: str | None,
    tag: str | None,
    search: str,
    worst: bool,
    loses_to: str | None,
    logs: bool,
    limit: int | None,
    as_json: bool,
) -> None:
    """List a run's results, or show one case in full."""
    from runtally.views.cases import case_report, case_title, logs_report

    bench = workbench()
    run = bench.show(reference)
    results = bench.cases(
        reference,
        status=status,
        group=group,
        case=case,
        tag=read_tag(tag),
        search=search,
        logs=logs,
        worst_first=worst,
        loses_to=loses_to,
    )
    output.warn(run.partial_warnings)
    if case is not None and not as_json and (shown := list(results)):
        output.show(case_title(shown[0].case).append("\n"))
        output.show(case_report(run.evaluator, bench.case_view(shown, run)))
        output.show(logs_report(shown))
    else:
        print_results(run, results, limit, as_json)


@click.command(cls=Command, params=[json_option])
@click.argument("reference", metavar="RUN")
@click.option("--label", help="A new label; an empty one removes it.")
@click.option("--note", help="A new note; an empty one removes it.")
@click.option(
    "--baseline/--no-baseline", default=None, help="Whether 'baseline' names it, for its evaluator."
)
def edit(
    reference: str, label: str | None, note: str | None, baseline: bool | None, as_json: bool
) -> None:
    """Change a run's label or note, or mark it as the baseline."""
    from runtally.views.runs import runs_table

    if (label, note, baseline) == (None, None, None):
        raise InputError("there is nothing to change", hint="Give --label, --note or --baseline.")
    run = workbench().edit(reference, label=label, note=note, baseline=baseline)
    if as_json:
        output.print_json(run.to_json())
    else:
        output.show(runs_table([run]))


@click.command(cls=Command, params=[json_option])
@click.argument("references", metavar="RUN...", nargs=-1, required=True)
def rm(references: tuple[str, ...], as_json: bool) -> None:
    """Delete runs."""
    removed = workbench().remove(*references)
    if as_json:
        output.print_json({"removed": removed})
    else:
        output.tell(f"Removed run{'s' * (len(removed) > 1)} {', '.join(map(str, removed))}.")
