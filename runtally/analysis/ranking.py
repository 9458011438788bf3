"""Ranking systems, and testing each against the best."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from runtally.analysis.diff.pairing import comparability, unanswered_warnings
from runtally.records.cases import ALL
from runtally.records.diffs import ALPHA
from runtally.records.errors import InputError, suggest
from runtally.records.runs import Run
from runtally.store.run_names import RunSelection

if TYPE_CHECKING:
    from runtally.analysis.diff.diff import Diff

_OVERALL = {"micro": "pool", "macro": "mean"}
Average = Literal["micro", "macro"]


@dataclass(frozen=True)
class Standing:
    """`values` are by group. `p` is against the best, with Holm's correction across the systems."""

    rank: int | None
    label: str
    run: int
    system: str
    value: float | None
    values: Mapping[str, float | None]
    p: float | None = None
    verdict: Literal["best", "tied", "worse"] | None = None


@dataclass(frozen=True)
class Ranking:
    metric: str
    higher_is_better: bool
    average: Average
    groups: Sequence[str]
    standings: Sequence[Standing]
    warnings: Sequence[str]

    def best_in(self, group: str) -> float | None:
        ranked = [row for row in self.standings if row.rank]
        values = [v for row in ranked if (v := row.values.get(group)) is not None]
        return (max if self.higher_is_better else min)(values, default=None)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def rank(
    store_path: Path, chosen: Sequence[RunSelection], name: str | None, average: str | None
) -> Ranking:
    if average not in (None, *_OVERALL):
        raise InputError(f"there is no average '{average}'", hint=suggest(average or "", _OVERALL))
    runs = {run.name: run for run, _ in chosen}
    warnings = comparability(list(runs.values()))
    first = chosen[0][0]
    metric = first.metric(name) if name else first.layout.main_metric
    overall = _OVERALL[average] if average else metric.overall
    scored = {
        key: run.scored_by(replace(run.metric(metric.name), overall=overall))  # type: ignore[arg-type]
        for key, run in runs.items()
    }
    entries = {
        system if len(runs) == 1 else f"{run.name}:{system}": (scored[run.name], system)
        for run, one in chosen
        for system in ([one] if one else run.systems)
        if run.metric(metric.name).applies_to(system)
    }
    in_order = [_standing(label, *entry) for label, entry in entries.items()]
    sign = -1 if metric.higher_is_better else 1
    partial = {label: unanswered_warnings(*entry) for label, entry in entries.items()}
    warnings += [warning for found in partial.values() for warning in found]
    unranked = {row.label for row in in_order if row.value is None or partial[row.label]}
    rows = sorted(in_order, key=lambda row: (row.label in unranked, sign * (row.value or 0)))
    values = [row.value for row in rows]
    ranked = [replace(r, rank=values.index(r.value) + 1) for r in rows if r.label not in unranked]
    if len(ranked) > 1 and not metric.descriptive:
        from runtally.analysis.diff.diff import Diff  # DuckDB is slow to import.

        diff = Diff(store_path, [entries[row.label] for row in ranked], 1)
        warnings += diff.warnings
        ranked[1:] = _tested(ranked[1:], diff)
    ranked = [replace(row, verdict="best") if row.rank == 1 else row for row in ranked]
    return Ranking(
        metric.name,
        metric.higher_is_better,
        "macro" if overall == "mean" else "micro",
        list(dict.fromkeys(group for row in in_order for group in row.values)),
        [*ranked, *rows[len(ranked) :]],
        list(dict.fromkeys(warnings)),
    )


def _standing(label: str, run: Run, system: str) -> Standing:
    values = {score.group: score.value for score in run.metrics if score.system == system}
    return Standing(None, label, run.id, system, values.pop(ALL, None), values)


def _tested(rows: Sequence[Standing], diff: "Diff") -> list[Standing]:
    from runtally.analysis.statistics.significance import holm

    deltas = {
        number: delta
        for number, pair in enumerate(diff.pairs)
        for delta in pair.deltas
        if delta.group == ALL and delta.p is not None
    }
    tested = list(rows)
    for (number, delta), p in zip(
        deltas.items(), holm([d.p or 0 for d in deltas.values()]), strict=True
    ):
        worse = p < ALPHA and delta.verdict == "worse"
        tested[number] = replace(rows[number], p=p, verdict="worse" if worse else "tied")
    return tested
