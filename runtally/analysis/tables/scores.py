"""The systems of one run by one metric, the best first, each with its own interval."""

from dataclasses import dataclass, replace
from pathlib import Path

from runtally.records.basis import Coverage, comparable
from runtally.records.diffs import Source
from runtally.records.metrics import Metric
from runtally.records.runs import Run


@dataclass(frozen=True)
class SystemScore:
    """One system's score.

    Attributes:
        system: Its name.
        rank: Its place, which equal scores share. None if it has no score that can be compared.
        value: The score, or None where it is undefined.
        low: The lower end of its 95% interval. An unfinished run has none.
        high: The upper end.
        is_share: Whether these are fractions that are printed in percent.
        coverage: The part of the data that it is scored on, if its evaluator has said.
    """

    system: str
    rank: int | None
    value: float | None
    low: float | None
    high: float | None
    is_share: bool
    coverage: Coverage | None = None


def ranked_scores(run: Run, metric: Metric, group: str) -> list[SystemScore]:
    """Rank a run's systems from its stored sums, with no intervals.

    A system has no rank if it has no score, errors that the metric leaves out, or another part of
    the data than the others.
    """
    values = {s.system: s.value for s in run.scored_by(metric).metrics if s.group == group}
    sign, is_share = -1 if metric.higher_is_better else 1, run.is_share(metric)
    costs = {
        system: sign * value
        for system, value in values.items()
        if value is not None and not run.unanswered(system, metric, group)
    }
    alike = comparable([run.coverage(system) for system in costs])
    costs = {system: cost for index, (system, cost) in enumerate(costs.items()) if index in alike}
    in_order = sorted(costs.values())
    return [
        SystemScore(system, rank, values.get(system), None, None, is_share, run.coverage(system))
        for system in sorted(run.systems, key=lambda name: (name not in costs, costs.get(name, 0)))
        for rank in [in_order.index(costs[system]) + 1 if system in costs else None]
    ]


def read_scores(store_path: Path, run: Run, metric: Metric, group: str) -> list[SystemScore]:
    """Rank the systems of a whole run, and give each score its interval if the run has finished."""
    scores = ranked_scores(run, metric, group)
    if run.status != "finished" or metric.descriptive:
        return scores
    # DuckDB and NumPy are slow to import.
    from runtally.analysis.duckdb.samples import SampleReader
    from runtally.analysis.duckdb.session import Session
    from runtally.analysis.statistics.rates import score_interval

    reader = SampleReader(Session(store_path))

    def with_interval(score: SystemScore) -> SystemScore:
        sample = reader.read([[Source(run, score.system)]], metric.counts_used)
        low, high, _ = score_interval(metric, sample, group, is_share=score.is_share)
        return replace(score, low=low, high=high)

    return [score if score.value is None else with_interval(score) for score in scores]
