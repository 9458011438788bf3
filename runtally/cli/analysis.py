"""Commands across runs: table, trend and sql."""

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.printing import TABLE_ROWS, limit_option
from runtally.cli.surroundings import workbench
from runtally.records.cases import ALL
from runtally.records.errors import InputError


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


@click.command(cls=Command, params=[json_option])
@click.argument("metric", required=False)
@click.option("--case", metavar="KEY", help="Show this case's history instead of a metric's.")
@click.option("--system", "systems", multiple=True, help="Only this system. May be repeated.")
@click.option("--group", default=ALL, help="The metric in this group.")
@click.option("--evaluator", help="Default: that of the newest run with the metric or case.")
@click.option("--last", default=30, metavar="N", help="The newest N runs. Default: 30.")
def trend(
    metric: str | None,
    case: str | None,
    systems: tuple[str, ...],
    group: str,
    evaluator: str | None,
    last: int,
    as_json: bool,
) -> None:
    """Plot a metric over the finished runs. METRIC may also be steps or seconds."""
    from runtally.views.trends import history_report, trend_report

    bench = workbench()
    if case is not None and metric is None:
        histories = bench.history(case, systems=systems, evaluator=evaluator, last=last)
        if as_json:
            output.print_json([history.to_json() for history in histories])
        else:
            output.show(history_report(histories))
    elif metric is not None and case is None:
        found = bench.trend(metric, group=group, systems=systems, evaluator=evaluator, last=last)
        if as_json:
            output.print_json(found.to_json())
        else:
            output.show(trend_report(found))
    else:
        hint = "'runtally show last' names the metrics."
        raise InputError("give either a METRIC or --case KEY", hint=hint)


class _SqlCommand(Command):
    """Lists the views in its help. They depend on the evaluators that are installed."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from runtally.views.queries import describe_views

        with formatter.section("Views"):
            formatter.write_dl(list(describe_views().items()))


@click.command(cls=_SqlCommand, params=[limit_option("rows"), json_option])
@click.argument("query")
def sql(query: str, limit: int | None, as_json: bool) -> None:
    """Ask DuckDB about runs, metrics, results and items. It cannot change the store."""
    from runtally.views.queries import answer_table, row_json

    answer = workbench().sql(query)
    if as_json:
        for row in answer.rows(0, limit):
            output.print_json(row_json(answer.columns, row))
        return
    shown = limit or TABLE_ROWS
    output.show(answer_table(answer.columns, list(answer.rows(0, shown))))
    if answer.count > shown:
        output.tell(f"{shown} of {answer.count} rows; raise --limit to see more.")
