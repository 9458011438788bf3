"""`runtally trend`: a metric or a case over the runs."""

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.surroundings import workbench
from runtally.records.cases import ALL
from runtally.records.errors import InputError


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
