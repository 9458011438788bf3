"""How each metric moved between two systems, on the cases that both measured."""

from collections.abc import Sequence
from itertools import pairwise

import duckdb
import numpy as np

from runtally.records.cases import ALL, NO_GROUP
from runtally.records.diffs import Delta, Side
from runtally.records.metrics import Sums, add_counts, score
from runtally.store.parquet import named_sql, view_name
from runtally.store.significance import Definitions, Paired, judge


def measure(
    duck: duckdb.DuckDBPyConnection, sides: Sequence[Side], base: Side, other: Side
) -> tuple[int, list[Delta]]:
    """The number of shared cases, and the deltas. The view `cells` numbers the `sides`."""
    shared, before = _shared_sums(duck, base, sides.index(other))
    _, after = _shared_sums(duck, other, sides.index(base))
    # A group that one side alone feeds, such as a label only it gives, is 0 for the other.
    groups = [*(group for group in before | after if group not in (ALL, NO_GROUP)), ALL]
    metrics = _shared_metrics(base, other)
    deltas = []
    for older, newer in metrics.values():
        olds = score(older, base.system, _filled(before, groups, base))
        values = {old.group: old.value for old in olds}
        for new in score(newer, other.system, _filled(after, groups, other)):
            old = values.get(new.group)
            change = None if old is None or new.value is None else new.value - old
            deltas.append(Delta(new.name, new.group, old, new.value, change))
    names = list(dict.fromkeys([*base.run.layout.counts, *other.run.layout.counts]))
    return shared, judge(deltas, metrics, names, _paired(duck, sides, base, other, names))


def _shared_metrics(base: Side, other: Side) -> dict[str, Definitions]:
    known = {m.name: m for m in base.run.layout.metrics if m.applies_to(base.system)}
    return {
        metric.name: (known[metric.name], metric)
        for metric in other.run.layout.metrics
        if metric.name in known and metric.applies_to(other.system)
    }


def _shared_sums(
    duck: duckdb.DuckDBPyConnection, side: Side, other: int
) -> tuple[int, dict[str, Sums]]:
    parameters = {"run": view_name(side.run), "system": side.number, "other": other}
    rows = duck.execute(named_sql("shared_sums"), parameters).fetchall()
    counts: dict[str, Sequence[float | None]] = {row[0]: row[2:] for row in rows}
    if rows:
        counts[ALL] = add_counts(counts.values())
    names = side.run.layout.counts
    sums = {group: dict(zip(names, row, strict=True)) for group, row in counts.items()}
    return sum(row[1] for row in rows), dict(sums)


def _filled(sums: dict[str, Sums], groups: list[str], side: Side) -> dict[str, Sums]:
    return {group: sums.get(group) or dict.fromkeys(side.run.layout.counts, 0) for group in groups}


def _paired(
    duck: duckdb.DuckDBPyConnection,
    sides: Sequence[Side],
    base: Side,
    other: Side,
    names: Sequence[str],
) -> dict[str, Paired]:
    halves = [_half(base, names, "before"), _half(other, names, "after")]
    duck.execute(f"CREATE OR REPLACE VIEW stacked AS {' UNION ALL '.join(halves)}")
    parameters = {"base": sides.index(base), "other": sides.index(other)}
    rows = duck.sql(named_sql("paired_counts"), params=parameters).to_arrow_table()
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


def _half(side: Side, names: Sequence[str], role: str) -> str:
    """A side's rows, with zeros in the other side's columns and NaN for what was not measured."""
    own = {name: f"ifnull(count_{n}, 'nan')" for n, name in enumerate(side.run.layout.counts)}
    columns = [
        f"{own.get(name, 0) if half == role else 0}::double AS {half}_{number}"
        for half in ("before", "after")
        for number, name in enumerate(names)
    ]
    source = f"{view_name(side.run)} WHERE system = {side.number}"
    return f"SELECT key, grp, {', '.join(columns)} FROM {source}"
