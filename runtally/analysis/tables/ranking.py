"""Ranking systems, and testing each against the best."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from runtally.analysis.statistics.corrections import against_the_best
from runtally.analysis.tables.entrants import Entrant, Field, TableOptions, gather
from runtally.analysis.tables.scores import Contender, assign_ranks
from runtally.records.basis import Basis, Coverage
from runtally.records.diffs import Delta
from runtally.records.metrics import Units, unit_name
from runtally.store.run_names import RunSelection


@dataclass(frozen=True)
class Standing:
    """A row of a ranking.

    Attributes:
        rank: Its place, which equal scores share. None if it has no score that can be compared.
        label: What the table calls it.
        run: The first of `runs`.
        system: Its system's name, or its configuration's.
        value: Its score over all groups; with seeds, their mean.
        values: The same in each group.
        sd: The standard deviation of its seeds' scores, or None without seeds.
        sds: The same in each group.
        seeds: How many outputs it stands for.
        runs: The ids of the runs that it is made from.
        p: That of its difference from the best, corrected over all pairs of rows.
        verdict: `tied` means not significantly worse than the best. None if it was not tested.
        units: The tags whose values that test took as drawn by chance.
        fixed: The tags that the difference depends on, but that have too few values to be units.
        coverage: The part of the data that it is scored on, if its evaluator has said.
    """

    rank: int | None
    label: str
    run: int
    system: str
    value: float | None
    values: Mapping[str, float | None]
    sd: float | None
    sds: Mapping[str, float | None]
    seeds: int
    runs: Sequence[int]
    p: float | None = None
    verdict: Literal["best", "tied", "worse"] | None = None
    units: Units = field(default_factory=dict)
    fixed: Units = field(default_factory=dict)
    coverage: Coverage | None = None


@dataclass(frozen=True)
class Ranking:
    """Systems by one metric, the best first.

    Attributes:
        metric: The metric's name.
        higher_is_better: Which way is an improvement.
        is_share: Whether its values are printed in percent.
        average: Whether the groups' counts were pooled, or their scores averaged.
        missing: `zero` if a group that a system lacks counts as 0.
        groups: The groups of all rows.
        standings: The rows. Those without a rank are last.
        warnings: What stands in the way of comparing them.
        basis: What the scores rest on, for each run whose evaluator has said, by the run's name.
    """

    metric: str
    higher_is_better: bool
    is_share: bool
    average: Literal["micro", "macro"]
    missing: str | None
    groups: Sequence[str]
    standings: Sequence[Standing]
    warnings: Sequence[str]
    basis: Mapping[str, Basis] = field(default_factory=dict)

    def best_in(self, group: str) -> float | None:
        """The best score that a ranked row has in a group."""
        ranked = [row for row in self.standings if row.rank]
        values = [v for row in ranked if (v := row.values.get(group)) is not None]
        return (max if self.higher_is_better else min)(values, default=None)

    def to_json(self) -> dict[str, Any]:
        """Return its entry in the `tables` of `runtally table --json`."""
        rows = [asdict(row) | {"unit": unit_name(row.units)} for row in self.standings]
        return asdict(self) | {
            "standings": rows,
            "basis": {run: basis.to_json() for run, basis in self.basis.items()},
        }


def rank(store_path: Path, chosen: Sequence[RunSelection], options: TableOptions) -> Ranking:
    """Rank the systems that were named.

    `assign_ranks` says which systems get no rank. Besides, no system gets one if two runs have
    different cases, and the cases that they share do not bear out the order of their scores.

    Raises:
        InputError: If an option does not fit these runs, or they are of different evaluators.
    """
    found = gather(store_path, chosen, options)
    metric, warnings = found.metric, list(found.warnings)
    groups = list(dict.fromkeys(group for row in found.entrants for group in row.groups))
    sign = -1 if metric.higher_is_better else 1
    in_order = sorted(
        found.entrants, key=lambda row: (row.mean() is None, sign * (row.mean() or 0))
    )
    contenders = [_contender(row) for row in in_order]
    ranks = assign_ranks(metric, contenders)
    ranked = [row for row, place in zip(in_order, ranks, strict=True) if place]
    if unlike := sum(one.is_complete for one in contenders) - len(ranked):
        warnings.append(
            f"{unlike} of the systems have no rank, since they were not scored on the same data;"
            " 'runtally diff' compares two on the cases that they share"
        )
    standings = [_standing(row, place) for row, place in zip(in_order, ranks, strict=True) if place]
    if len(ranked) > 1 and not metric.descriptive:
        # DuckDB and NumPy are slow to import.
        from runtally.analysis.tables.row_tests import RowTests

        tests = RowTests(store_path, ranked, options.unit)
        if objection := tests.objection_to_order():
            ranked, standings = [], []
            warnings.append(objection)
        else:
            standings[1:] = _judged(standings[1:], tests.against_the_best(warnings), found)
    unranked = [row for row in in_order if not any(row is other for other in ranked)]
    standings = [replace(row, verdict="best") if row.rank == 1 else row for row in standings]
    return Ranking(
        metric.name,
        metric.higher_is_better,
        found.is_share,
        "macro" if metric.overall == "mean" else "micro",
        options.missing,
        groups,
        [*standings, *(_standing(row, None) for row in unranked)],
        list(dict.fromkeys([*warnings, *_lacking(unranked, groups)])),
        _bases(found),
    )


def _bases(found: Field) -> dict[str, Basis]:
    runs = {run.name: run for row in found.entrants for run, _ in row.systems}
    bases = {name: run.basis(run.metric(found.metric.name)) for name, run in runs.items()}
    return {name: basis for name, basis in bases.items() if basis.statement}


def _contender(row: Entrant) -> Contender:
    metric = row.outputs[0].metric
    unanswered = sum(run.unanswered(system, metric) for run, system in row.systems)
    unjudged = (run.unjudged_groups(system, metric) for run, system in row.systems)
    return Contender(row.mean(), unanswered, row.coverage, frozenset().union(*unjudged))


def _standing(row: Entrant, place: int | None) -> Standing:
    runs = list(dict.fromkeys(run.id for run, _ in row.systems))
    means, deviations = ({g: read(g) for g in row.groups} for read in (row.mean, row.deviation))
    scores = (row.mean(), means, row.deviation(), deviations, len(row.outputs))
    return Standing(place, row.label, runs[0], row.name, *scores, runs, coverage=row.coverage)


def _lacking(unranked: Sequence[Entrant], groups: Sequence[str]) -> list[str]:
    """Explain the rows that have no score because they have none in some of the groups."""
    return [
        f"{row.label} has no rank, having no score in {', '.join(lacked)}"
        + ("; --missing zero counts a missing result as 0" * row.outputs[0].metric.higher_is_better)
        for row in unranked
        if row.mean() is None
        and 0 < len(lacked := [group for group in groups if row.mean(group) is None]) < len(groups)
    ]


def _judged(rows: Sequence[Standing], deltas: Sequence[Delta], found: Field) -> list[Standing]:
    from runtally.analysis.statistics.significance import verdict_of

    adjusted = iter(against_the_best([delta.p for delta in deltas if delta.p is not None]))
    judged = []
    for row, delta in zip(rows, deltas, strict=True):
        if delta.p is None:
            judged.append(row)
            continue
        is_worse = verdict_of(found.metric, delta, p := next(adjusted)) == "worse"
        tested = replace(row, p=p, units=delta.units, fixed=delta.fixed)
        judged.append(replace(tested, verdict="worse" if is_worse else "tied"))
    return judged
