"""`runtally sql`: a user's own query."""

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.printing import TABLE_ROWS, limit_option
from runtally.cli.surroundings import workbench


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
