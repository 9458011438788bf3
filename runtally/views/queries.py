"""The rows that a user's query gives."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import orjson
from rich.table import Table
from rich.text import Text

from runtally.plugin.display import grid, one_line, table
from runtally.runner.registry import item_views, load_evaluator

_COMMON_VIEWS = {
    "runs": "run, evaluator, status, label, note, started_at, signature, ...",
    "metrics": "run, system, grp, metric, value, counts",
    "results": 'run, system, key, name, status, steps, groups, tags, "tag.NAME", "count.NAME", ...',
}
EXAMPLES = (
    "SELECT run, system, metric, value FROM metrics WHERE grp = 'all'",
    "SELECT run, system, status, count(*) FROM results GROUP BY ALL ORDER BY ALL",
    "SELECT run, key, name FROM results GROUP BY ALL HAVING bool_and(status = 'fail') ORDER BY ALL",
    "SELECT tag, avg((status = 'pass')::int) AS passed FROM results, unnest(tags) AS t(tag)"
    " GROUP BY ALL ORDER BY passed, tag",
)


def describe_views() -> dict[str, str]:
    """List the columns of each view that a query can read, the installed evaluators' included."""
    described = dict(_COMMON_VIEWS)
    for evaluator, view in item_views().items():
        items = load_evaluator(evaluator).items
        described[view] = ", ".join(["run, system, key, grp", *(items.columns if items else ())])
    return described


def views_table() -> Table:
    """Lay out the views and their columns."""
    listing = grid()
    for view, columns in describe_views().items():
        listing.add_row(one_line(view, "bold"), one_line(columns))
    return listing


def answer_cells(row: Sequence[Any]) -> list[Text]:
    return [Text("NULL", "dim") if value is None else one_line(value) for value in row]


def number_columns(rows: Sequence[Sequence[Any]]) -> list[int]:
    columns = enumerate(zip(*rows, strict=True))
    return [n for n, values in columns if any(type(v) in (int, float, Decimal) for v in values)]


def answer_table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
    listing = table(*columns, right=number_columns(rows))
    for row in rows:
        listing.add_row(*answer_cells(row))
    return listing


def row_json(columns: Sequence[str], row: Sequence[Any]) -> Any:
    """NaN and infinity become null, and what JSON has no type for becomes text."""

    def plain(value: Any) -> Any:
        if not isinstance(value, Decimal):
            return str(value)
        return int(value) if value == int(value) and abs(value) < 2**63 else float(value)

    named = dict(zip(columns, row, strict=True))
    return orjson.loads(orjson.dumps(named, default=plain, option=orjson.OPT_NON_STR_KEYS))
