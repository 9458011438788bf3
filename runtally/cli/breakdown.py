"""`runtally breakdown`: an evaluator's own analysis of a run."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.printing import print_results
from runtally.cli.statistics_options import seeds_option
from runtally.cli.surroundings import workbench
from runtally.records.errors import InputError, suggest
from runtally.records.runs import Run

if TYPE_CHECKING:
    from runtally.records.breakdowns import Breakdown

_TABLE_ROWS = 10


@click.command(cls=Command, params=[seeds_option, json_option])
@click.argument("references", metavar="RUN [RUN...]", nargs=-1, required=True)
@click.option("--of", metavar="NAME", help="Only this breakdown, with all its rows and a plot.")
@click.option("--row", metavar="KEY", help="List the cases behind this row.")
@click.option("--group", help="Only this group.")
@click.option(
    "--by",
    metavar="NAME",
    help="Split the score by a tag's values, or by a property of the items such as arc_length.",
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Show at most N rows.")
def breakdown(
    references: tuple[str, ...],
    seeds: bool | None,
    row: str | None,
    limit: int | None,
    as_json: bool,
    **which: str | None,
) -> None:
    """Show where systems go wrong, side by side. RUN:SYSTEM shows one in detail."""
    from runtally.analysis.comparability import run_warnings
    from runtally.records.breakdowns import side_by_side
    from runtally.views.breakdowns import side_by_side_report

    bench = workbench()
    chosen = bench.selections(references, seeds)
    runs = list({run.name: run for run, _ in chosen}.values())
    output.warn(dict.fromkeys([*run_warnings(runs), *(w for run in runs for w in run.warnings)]))
    if row is not None and len(runs) > 1:
        raise InputError("--row lists the cases of one run", hint="Name one run.")
    tables = bench.breakdowns_of(chosen, seeds, **which)
    if row is not None:
        _print_cases(runs[0], tables, row, limit, as_json)
    elif as_json:
        for line in _json_rows(tables, limit):
            output.print_json(line)
    else:
        is_single = bool(which["of"] or which["by"])
        rows = limit or (None if is_single else _TABLE_ROWS)
        for compared in side_by_side(tables):
            output.show(side_by_side_report(compared, rows, full=is_single))


def _print_cases(
    run: Run, tables: dict[str, Sequence["Breakdown"]], row: str, limit: int | None, as_json: bool
) -> None:
    every = [(system, table) for system, own in tables.items() for table in own]
    wanted = [(system, table) for system, table in every if row in table.rows]
    if not wanted:
        hint = suggest(row, {key for _, table in every for key in table.rows})
        raise InputError(f"there is no row '{row}'", hint=hint)
    if len(names := list(dict.fromkeys(table.name for _, table in wanted))) > 1:
        output.tell(f"Several tables have that row: {', '.join(names)}. --of chooses one.")
    behind = workbench().cases_behind
    results = (r for system, table in wanted for r in behind(run, system, table.rows[row]))
    print_results(run, results, limit, as_json)


def _json_rows(
    tables: dict[str, Sequence["Breakdown"]], limit: int | None
) -> Iterator[dict[str, Any]]:
    for system, own in tables.items():
        for table in own:
            for finding in table.findings[:limit]:
                yield {
                    "system": system,
                    "breakdown": table.name,
                    "key": finding.key,
                    "values": finding.values,
                    "cases": len(finding.positions),
                    "left_out": table.left_out,
                }
