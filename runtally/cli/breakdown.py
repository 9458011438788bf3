"""`runtally breakdown`: an evaluator's own analysis of a run."""

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.printing import print_results
from runtally.cli.surroundings import workbench
from runtally.records.errors import InputError, suggest

_TABLE_ROWS = 10


@click.command(cls=Command, params=[json_option])
@click.argument("reference", metavar="RUN")
@click.option("--of", "name", metavar="NAME", help="Only this breakdown, with all its rows.")
@click.option("--row", metavar="KEY", help="List the cases behind this row.")
@click.option("--group", help="Only this group.")
@click.option("--by", metavar="TAG", help="Split the main metric by this tag's values.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Show at most N rows.")
def breakdown(
    reference: str,
    name: str | None,
    row: str | None,
    group: str | None,
    by: str | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """Show what a run's systems get wrong most often."""
    from runtally.views.breakdowns import breakdown_report

    bench = workbench()
    run = bench.show(reference)
    output.warn(run.caveats)
    found = [
        (system, table)
        for system, tables in bench.breakdowns(reference, group=group, by=by).items()
        for table in tables
    ]
    chosen = [(system, table) for system, table in found if name in (None, table.name)]
    if not chosen:
        hint = suggest(name or "", {table.name for _, table in found})
        raise InputError(f"there is no breakdown '{name}'", hint=hint)
    if row is not None:
        rows = [(system, finding) for system, table in chosen for finding in table.findings]
        wanted = [(system, finding) for system, finding in rows if finding.key == row]
        if not wanted:
            raise InputError(
                f"there is no row '{row}'", hint=suggest(row, {f.key for _, f in rows})
            )
        results = (r for system, f in wanted for r in bench.cases_behind(run, system, f))
        print_results(run, results, limit, as_json)
    elif as_json:
        for system, table in chosen:
            for finding in table.findings[:limit]:
                header = {"system": system, "breakdown": table.name, "key": finding.key}
                output.print_json(
                    header
                    | {
                        "values": finding.values,
                        "cases": len(finding.positions),
                        "left_out": table.left_out,
                    }
                )
    else:
        for system, table in chosen:
            shown = limit or (len(table.findings) if name or by else _TABLE_ROWS)
            output.show(breakdown_report(system, table, shown))
