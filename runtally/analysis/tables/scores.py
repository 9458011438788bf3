"""The systems of one run by one metric, the best first, each with its own interval."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from runtally.records.basis import Coverage, comparable
from runtally.records.cases import ALL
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


class Contender(NamedTuple):
    """What decides a system's rank.

    Attributes:
        value: Its score, or None where it is undefined.
        unanswered: How many cases the metric leaves out because they ended in an error.
        coverage: The part of the data that it is scored on, if its evaluator has said.
        unjudged: The groups that its score leaves out, since it has no verdict there.
    """

    value: float | None
    unanswered: int
    coverage: Coverage | None
    unjudged: frozenset[str]

    @property
    def is_complete(self) -> bool:
        """True if it has a score, and no error was left out of that score."""
        return self.value is not None and not self.unanswered


def assign_ranks(metric: Metric, contenders: Sequence[Contender]) -> list[int | None]:
    """Give each contender its rank, in the order given. Equal scores share a rank.

    A contender gets None if it is not complete, was given another part of the data than the
    others, or has no verdict in a group where another has.
    """
    sign = -1 if metric.higher_is_better else 1
    complete = [index for index, one in enumerate(contenders) if one.is_complete]
    complete = [
        index
        for index in complete
        if all(contenders[index].unjudged <= contenders[other].unjudged for other in complete)
    ]
    alike = [complete[n] for n in comparable([contenders[index].coverage for index in complete])]
    costs = {index: sign * (contenders[index].value or 0) for index in alike}
    in_order = sorted(costs.values())
    return [in_order.index(costs[n]) + 1 if n in costs else None for n in range(len(contenders))]


def ranked_scores(run: Run, metric: Metric, group: str) -> list[SystemScore]:
    """Rank a run's systems from its stored sums, with no intervals. The unranked come last."""
    values = {s.system: s.value for s in run.scored_by(metric).metrics if s.group == group}
    contenders = [
        Contender(
            values.get(system),
            run.unanswered(system, metric, group),
            run.coverage(system),
            run.unjudged_groups(system, metric) if group == ALL else frozenset(),
        )
        for system in run.systems
    ]
    ranks, is_share = assign_ranks(metric, contenders), run.is_share(metric)
    scores = [
        SystemScore(system, rank, one.value, None, None, is_share, one.coverage)
        for system, rank, one in zip(run.systems, ranks, contenders, strict=True)
    ]
    return sorted(scores, key=lambda score: (score.rank is None, score.rank))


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
