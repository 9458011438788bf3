"""`runtally table` and `runtally curve`: many systems by one metric."""

from typing import Any

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.statistics_options import average_option, seeds_option, unit_option
from runtally.cli.surroundings import workbench
from runtally.records.cases import ALL


@click.command(cls=Command, params=[average_option, seeds_option, unit_option, json_option])
@click.argument("references", metavar="RUN...", nargs=-1, required=True)
@click.option(
    "--metric", "metrics", multiple=True, help="Default: the main one. Repeat it for more columns."
)
@click.option(
    "--join/--no-join",
    default=None,
    help="Make one row of a system that was scored in several runs on different groups."
    " Default: if the runs have the same label, or none.",
)
@click.option(
    "--missing",
    type=click.Choice(["zero"]),
    help="Count a group that a system lacks as 0 in the mean over groups, as CoNLL 2018 does.",
)
@click.option(
    "--format", "form", type=click.Choice(["text", "markdown", "latex", "csv"]), default="text"
)
def table(
    references: tuple[str, ...], metrics: tuple[str, ...], form: str, as_json: bool, **options: Any
) -> None:
    """Rank systems, for a paper or a leaderboard."""
    from runtally.views.ranking import ranking_report, warnings_of

    bench = workbench()
    names = dict.fromkeys(metrics) or [None]
    rankings = [bench.table(*references, metric=name, **options) for name in names]
    output.warn(warnings_of(rankings))
    if as_json:
        output.print_json({"tables": [ranking.to_json() for ranking in rankings]})
    elif form == "text":
        output.show(ranking_report(rankings))
    else:
        from runtally.exports import tables

        write = {"markdown": tables.markdown, "latex": tables.latex, "csv": tables.ranking_csv}
        output.show(write[form](rankings))


@click.command(cls=Command, params=[average_option, seeds_option, json_option])
@click.argument("references", metavar="RUN...", nargs=-1, required=True)
@click.option("--metric", help="Default: the main one.")
@click.option("--group", default=ALL, help="The metric in this group.")
def curve(references: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Plot a score against the number in the systems' names, such as their epoch."""
    from runtally.views.curves import curve_report

    found = workbench().curve(*references, **options)
    output.warn(found.warnings)
    if as_json:
        output.print_json(found.to_json())
    else:
        output.show(curve_report(found))
