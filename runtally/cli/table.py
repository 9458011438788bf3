"""`runtally table`: a ranking of systems."""

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.surroundings import workbench


@click.command(cls=Command, params=[json_option])
@click.argument("references", metavar="RUN...", nargs=-1, required=True)
@click.option("--metric", "metrics", multiple=True, help="Default: the main one. May be repeated.")
@click.option(
    "--average",
    type=click.Choice(["micro", "macro"]),
    help="Pool the groups' counts, or average their scores. Default: as the metric does.",
)
@click.option(
    "--format", "form", type=click.Choice(["text", "markdown", "latex", "csv"]), default="text"
)
def table(
    references: tuple[str, ...],
    metrics: tuple[str, ...],
    average: str | None,
    form: str,
    as_json: bool,
) -> None:
    """Rank systems, for a paper or a leaderboard."""
    from runtally.exports import tables
    from runtally.views.ranking import RankingTables

    bench = workbench()
    rankings = [
        bench.table(*references, metric=name, average=average) for name in metrics or [None]
    ]
    output.warn(dict.fromkeys(warning for ranking in rankings for warning in ranking.warnings))
    if as_json:
        output.print_json({"tables": [ranking.to_json() for ranking in rankings]})
        return
    draw = {"markdown": tables.markdown, "latex": tables.latex, "csv": tables.ranking_csv}
    for number, ranking in enumerate(rankings):
        output.show("\n" if number else "")
        output.show(draw[form](ranking) if form in draw else RankingTables(ranking))
