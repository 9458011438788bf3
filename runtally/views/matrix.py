"""A run whose groups lie in a matrix: pooled rates with intervals, and the groups behind them."""

import math
from collections import Counter
from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from runtally.plugin.display import one_line, table
from runtally.records.metrics import Rate
from runtally.records.runs import Run

_MOST_TAGS_NAMED = 3


def interval_note(run: Run) -> str:
    """Say what the matrix's intervals take as drawn by chance."""
    if run.status != "finished":
        return "Intervals are given once the run has finished."
    rates = [*run.rates.by_cell.values(), *run.rates.by_group.values()]
    tags = list(dict.fromkeys(tag for rate in rates for tag in rate.units))
    named = ", ".join(tags[:_MOST_TAGS_NAMED]) + (", …" if len(tags) > _MOST_TAGS_NAMED else "")
    over = f"over the values of tags ({named}), or else cases" if tags else "over cases"
    return f"In brackets: the 95% interval, {over}."


def rate_text(rate: Rate, *, counts: bool = False) -> Text:
    """Format a rate with its interval, which is rounded outwards, and with `counts` as `3/20`."""
    low, high = rate.low, rate.high
    if rate.value is None:
        return Text("n/a")
    shown = f"{rate.part:.0f}/{rate.whole:.0f} " if counts else ""
    interval = (
        "" if low is None or high is None else f"[{math.floor(100 * low)}-{math.ceil(100 * high)}]"
    )
    return Text.assemble((shown, "dim"), f"{rate.value:.1%} ", (f"{interval:>8}", "dim"))


def matrix_columns(run: Run) -> list[str]:
    """List the matrix's columns, the one with the most groups first."""
    return [name for name, _ in Counter(i.column for i in run.layout.groups.values()).most_common()]


def matrix_headers(run: Run) -> list[str]:
    """The headings over `matrix_rows`."""
    return [run.layout.main_metric.name, "System", *matrix_columns(run)]


def matrix_rows(run: Run) -> list[tuple[str, list[Text]]]:
    """For each row of the matrix, a line for each system."""
    rates, columns = run.rates.by_cell, matrix_columns(run)
    return [
        (
            row,
            [
                one_line("" if number else row, "bold"),
                one_line(system),
                *(
                    rate_text(rates[key]) if (key := (system, row, column)) in rates else Text()
                    for column in columns
                ),
            ],
        )
        for row in dict.fromkeys(info.row for info in run.layout.groups.values())
        for number, system in enumerate(run.systems)
    ]


def member_headers(run: Run) -> list[str]:
    """The headings over `member_rows`."""
    return ["Test", "Type", *run.systems, "Name"]


def member_rows(run: Run, row: str | None = None) -> list[tuple[str, list[Text]]]:
    """The groups, or those of one row of the matrix. A sign marks one that is past its limit."""
    rates, breaches = run.rates.by_group, run.breaches

    def cell(system: str, group: str) -> Text:
        if (system, group) not in rates:
            return Text()
        mark = Text("✗ " if (system, group) in breaches else "", "bold red")
        return Text() + mark + rate_text(rates[system, group], counts=True)

    return [
        (
            group,
            [
                *map(one_line, (group, info.column)),
                *(cell(system, group) for system in run.systems),
                one_line(info.title),
            ],
        )
        for group, info in run.layout.groups.items()
        if row in (None, info.row)
    ]


def matrix_tables(run: Run) -> Sequence[Table]:
    """Make the matrix, and the table of the groups behind it."""
    headers = matrix_headers(run)
    matrix = table(*headers, right=range(2, len(headers)), keys=2)
    members = table(*member_headers(run), right=range(2, 2 + len(run.systems)))
    for built, rows in ((matrix, matrix_rows(run)), (members, member_rows(run))):
        for _, cells in rows:
            built.add_row(*cells)
    for column in members.columns[1:-1]:
        column.no_wrap = True
    return matrix, members
