"""How each metric moved between two systems, on the cases that both measured."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import duckdb
import numpy as np

from runtally.analysis.duckdb.session import Session, named_sql
from runtally.analysis.statistics.significance import Definitions, Paired, add_significance
from runtally.records.cases import ALL, NO_GROUP
from runtally.records.diffs import Delta, Side
from runtally.records.metrics import Sums, score


def measure_deltas(session: Session, base: Side, other: Side) -> list[Delta]:
    """Score both sides on their shared cases, by group and in all, and test each difference.

    The session's views `base` and `other` must hold these two sides.
    """
    names = list(dict.fromkeys([*base.run.layout.counts, *other.run.layout.counts]))
    paired = _paired(session.duck, base, other, names)
    groups = [g for g in dict.fromkeys([*base.run.groups, *other.run.groups]) if g in paired]
    before: dict[str, Sums] = {}
    after: dict[str, Sums] = {}
    for group in (*groups, ALL):
        part = paired.get(group)
        for sums, half in ((before, "before"), (after, "after")):
            totals = part.summed(getattr(part, half)) if part else np.zeros(len(names))
            values = [None if math.isnan(total) else total for total in totals.tolist()]
            sums[group] = dict(zip(names, values, strict=True))
    metrics = _shared_metrics(base, other)
    deltas = []
    for older, newer in metrics.values():
        olds = {old.group: old.value for old in score(older, base.system, before)}
        for new in score(newer, other.system, after):
            old = olds.get(new.group)
            change = None if old is None or new.value is None else new.value - old
            deltas.append(Delta(new.name, new.group, old, new.value, change))
    return add_significance(deltas, metrics, names, paired)


def _shared_metrics(base: Side, other: Side) -> dict[str, Definitions]:
    known = {m.name: m for m in base.run.layout.metrics if m.applies_to(base.system)}
    return {
        metric.name: (known[metric.name], metric)
        for metric in other.run.layout.metrics
        if metric.name in known and metric.applies_to(other.system)
    }


def _paired(
    duck: duckdb.DuckDBPyConnection, base: Side, other: Side, names: Sequence[str]
) -> dict[str, Paired]:
    """A group that one side alone feeds, such as a label only it gives, is 0 for the other."""
    _name_rows(duck, base, names, "base", "before")
    _name_rows(duck, other, names, "other", "after")
    shared = "FROM before_rows WHERE NOT lead UNION ALL FROM after_rows WHERE NOT lead LIMIT 1"
    duck.execute(named_sql("stack_cases" if duck.execute(shared).fetchall() else "stack_kinds"))
    rows = duck.sql(named_sql("paired_counts")).to_arrow_table()
    groups, *counts, times = rows.columns
    before, after = np.hsplit(np.column_stack([column.to_numpy() for column in counts]), 2)
    labels, numbers = groups.fill_null(ALL).to_numpy(), times.to_numpy()
    starts = [0, *np.flatnonzero(labels[1:] != labels[:-1]) + 1, len(labels)]
    parts = [slice(*bounds) for bounds in pairwise(starts)] if len(labels) else []
    return {
        labels[part.start]: Paired(before[part], after[part], numbers[part])
        for part in parts
        if labels[part.start] != NO_GROUP
    }


def _name_rows(
    duck: duckdb.DuckDBPyConnection, side: Side, names: Sequence[str], view: str, role: str
) -> None:
    """Create `<role>_rows`, with a row for each result and each group that it counts towards.

    The first of a result's rows is its `lead`. A count that was not measured is NaN.
    """

    def counts(column: Callable[[int], str]) -> str:
        own = {name: f"ifnull({column(n)}, 'nan')" for n, name in enumerate(side.run.layout.counts)}
        return ", ".join(
            f"{own.get(name, 0)}::double AS {role}_{n}" for n, name in enumerate(names)
        )

    duck.execute(
        f"""CREATE OR REPLACE VIEW {role}_rows AS
            SELECT key, grp, fingerprint, rule, status, true AS lead, measured,
                {counts("count_{}".format)}
            FROM {view} WHERE groups IS NULL
            UNION ALL
            SELECT key, name, fingerprint, rule, status, number = 1, measured,
                {counts(lambda n: f"share[{n + 1}]")}
            FROM (
                SELECT key, fingerprint, rule, status, measured, unnest(groups) AS name,
                    unnest(group_counts) AS share, generate_subscripts(groups, 1) AS number
                FROM {view} WHERE groups IS NOT NULL
            )"""
    )
