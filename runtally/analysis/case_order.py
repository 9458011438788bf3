"""Ordering cases by a metric on each case alone: the worst first, or the largest loss."""

from array import array
from collections.abc import Sequence
from pathlib import Path

from runtally.records.cases import CaseFilter
from runtally.records.metrics import Metric, Weights
from runtally.records.runs import Run
from runtally.store.cases import results_at
from runtally.store.database import open_store_of


def grade_columns(run: Run, metric: Metric) -> str:
    """Write SQL for three columns of a run's results.

    `grade` is the metric on that one result, and `weight` is its denominator. `merit` is the grade
    turned so that more is better. Where a share is undefined, as F1 is with nothing to find, a
    pass has the most merit and a failure or an error the least.
    """

    def total(weights: Weights) -> str:
        terms = (f"{float(w)} * count_{run.layout.counts.index(n)}" for n, w in weights.items())
        return f"({' + '.join(terms) or 0})"

    ratios = [f"{total(top)} / nullif({total(bottom)}, 0)" for top, bottom in metric.fractions]
    grade = ratios[0] if len(ratios) == 1 else f"list_avg([{', '.join(ratios)}])"
    weight = " + ".join(total(bottom) for _, bottom in metric.fractions)
    sign, best = (1, 1) if metric.higher_is_better else (-1, 0)
    by_status = f"CASE status WHEN 'pass' THEN {best} WHEN 'skip' THEN NULL ELSE {best - 1} END"
    merit = f"coalesce({sign} * {grade}, {by_status if run.is_share(metric) else 'NULL'})"
    return f"{grade} AS grade, {weight} AS weight, {merit} AS merit"


def order_cases(
    store_path: Path,
    run: Run,
    metric: Metric,
    positions: Sequence[int],
    systems: Sequence[str],
    rival: str | None = None,
) -> Sequence[int]:
    """Sort cases by their worst result, or by how far that lies behind a rival's.

    Of two cases that are as bad, the larger comes first, and then the one that was given first.
    Cases that the metric does not grade come last. If the evaluator says how severe its failures
    are, that is taken over the main metric, except against a rival.

    Args:
        store_path: The user's store.
        run: The whole run.
        metric: What grades a result.
        positions: The cases to sort, the most severe first.
        systems: The systems whose results count.
        rival: The system to compare them with, if any.

    Raises:
        StoreError: If the results cannot be read.
    """
    if rival is None and metric == run.layout.main_metric:
        with open_store_of(store_path, run) as store:
            first = results_at(store, run, positions[:1], CaseFilter(systems))
        if any(result.severity is not None for result in first):
            return positions
    # DuckDB and NumPy are slow to import.
    import numpy as np

    from runtally.analysis.duckdb.session import Session, scan

    def worst_of(names: Sequence[str]) -> str:
        numbers = [run.systems.index(name) for name in names]
        return f"min(merit) FILTER (list_contains({numbers}, system))"

    merit = worst_of(systems) + (f" - {worst_of([rival])}" if rival is not None else "")
    session = Session(store_path)

    def read() -> Sequence[int]:
        # Rounded, so that equal losses are equal whatever they were subtracted from.
        query = f"""
            SELECT position, ifnull(round({merit}, 12), 'inf') AS merit,
                ifnull(max(weight), 0) AS weight
            FROM (
                SELECT position, system, {grade_columns(run, metric)}
                FROM {scan(session.results_file(run).path)}
            )
            GROUP BY position ORDER BY position"""
        found = session.interruptibly(lambda: session.duck.sql(query).fetchnumpy())
        given = np.asarray(positions, dtype=np.int64)
        rows = np.searchsorted(found["position"], given)
        order = np.lexsort((-found["weight"][rows], found["merit"][rows]))
        return array("q", given[order].tobytes())

    return session.frugally(read) if len(positions) else []
