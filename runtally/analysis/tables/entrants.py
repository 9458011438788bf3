"""The rows of a table: each a system, or the seeds of one configuration."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from runtally.analysis.comparability import (
    caveat_warnings,
    run_warnings,
    signature_warnings,
    unanswered_warnings,
)
from runtally.analysis.seeds import group_seeds, picked_systems
from runtally.analysis.tables.outputs import ScoredOutput, join_runs, on_equal_groups, score_outputs
from runtally.records.basis import Coverage
from runtally.records.cases import ALL
from runtally.records.errors import InputError, suggest
from runtally.records.metrics import Metric
from runtally.records.runs import Run
from runtally.store.run_names import RunSelection

_OVERALL = {"micro": "pool", "macro": "mean"}


@dataclass(frozen=True)
class TableOptions:
    """What the user asks of a table or a curve.

    Attributes:
        metric: The metric's name. By default, the first run's main one.
        average: `micro` pools the groups' counts, and `macro` averages their scores. By default,
            the metric's own way.
        seeds: Which systems are seeds of one configuration, as for `split_seed`.
        join: Whether one system's runs on different groups are one row, as for `join_runs`.
        missing: `zero` gives 0 in a group that a system lacks. It implies `macro`.
        unit: The tags to take as drawn by chance, as for `SampleReader`.
    """

    metric: str | None = None
    average: str | None = None
    seeds: bool | None = None
    join: bool | None = None
    missing: str | None = None
    unit: Sequence[str] = ()


@dataclass(frozen=True)
class Entrant:
    """A row.

    Attributes:
        label: What the table calls it, which no other row is called.
        name: Its system's name, or its configuration's.
        outputs: One for each seed.
    """

    label: str
    name: str
    outputs: Sequence[ScoredOutput]

    @property
    def systems(self) -> list[tuple[Run, str]]:
        """The run and the name of every system behind it."""
        return [system for output in self.outputs for system in output.systems]

    @property
    def groups(self) -> list[str]:
        """The groups that it was scored in."""
        return list(dict.fromkeys(g for one in self.outputs for g in one.values if g != ALL))

    @property
    def coverage(self) -> Coverage | None:
        """The part of the data that its systems are scored on, added up if they differ."""
        distinct = {one.key: one for run, name in self.systems if (one := run.coverage(name))}
        parts = [distinct[key] for key in sorted(distinct)]
        if not parts:
            return None
        part, whole = sum(one.part for one in parts), sum(one.whole for one in parts)
        return Coverage(part, whole, parts[0].unit, "+".join(one.key for one in parts))

    def mean(self, group: str = ALL) -> float | None:
        """Its seeds' mean score, or None if any of them has no score."""
        return statistics.fmean(values) if (values := self._values(group)) else None

    def deviation(self, group: str = ALL) -> float | None:
        """The sample standard deviation of its seeds' scores, or None without seeds."""
        return statistics.stdev(values) if len(values := self._values(group)) > 1 else None

    def _values(self, group: str) -> list[float]:
        known = [v for output in self.outputs if (v := output.values.get(group)) is not None]
        return known if len(known) == len(self.outputs) else []


@dataclass(frozen=True)
class Field:
    """All the rows of a table, in the order in which their systems were named.

    Attributes:
        metric: The metric, with the average that was asked for.
        is_share: Whether its values are printed in percent.
        entrants: The rows.
        warnings: What stands in the way of comparing them.
    """

    metric: Metric
    is_share: bool
    entrants: Sequence[Entrant]
    warnings: Sequence[str]


def gather(store_path: Path, chosen: Sequence[RunSelection], options: TableOptions) -> Field:
    """Score the systems that were named, and make rows of them.

    Raises:
        InputError: If an option does not fit these runs, or they are of different evaluators.
    """
    runs = list({run.name: run for run, _ in chosen}.values())
    warnings = run_warnings(runs, signatures=False)
    metric = runs[0].metric(options.metric) if options.metric else runs[0].layout.main_metric
    metric = replace(metric, overall=_overall(options) or metric.overall)  # type: ignore[arg-type]
    systems = {
        (run.name, system): (run, system)
        for run, one in chosen
        for system in picked_systems(run, one, options.seeds)
        if run.metric(metric.name).applies_to(system)
    }
    if not systems:
        raise InputError(f"{metric.name} applies to none of these systems")
    joined = join_runs(store_path, list(systems.values()), metric.name, options.join)
    is_zero = options.missing is not None
    outputs = score_outputs(joined, metric.name, metric.overall, missing_is_zero=is_zero)
    warnings += _signature_warnings(runs, is_joined=len(joined) < len(systems))
    warnings += caveat_warnings(list(systems.values()))
    for run, system in systems.values():
        warnings += unanswered_warnings(run, system, run.metric(metric.name))
    is_share = all(run.is_share(run.metric(metric.name)) for run in runs)
    entrants = _entrants(outputs, options.seeds, len(runs) > 1, warnings)
    return Field(metric, is_share, entrants, warnings)


def _overall(options: TableOptions) -> str | None:
    if options.average not in (None, *_OVERALL):
        hint = suggest(options.average or "", _OVERALL)
        raise InputError(f"there is no average '{options.average}'", hint=hint)
    if options.missing not in (None, "zero"):
        raise InputError(f"a missing result cannot be '{options.missing}'", hint="Choose zero.")
    if options.missing and options.average == "micro":
        hint = "Leave out --average micro."
        raise InputError("--missing zero is a rule for the mean over groups", hint=hint)
    return "mean" if options.missing else _OVERALL.get(options.average or "")


def _signature_warnings(runs: Sequence[Run], *, is_joined: bool) -> list[str]:
    """Compare the runs' settings. Joined runs differ by design, unless they share a group."""
    warnings = []
    for number, run in enumerate(runs):
        earlier = [one for one in runs[:number] if not is_joined or {*one.groups} & {*run.groups}]
        warnings += signature_warnings(earlier[0], run) if earlier else []
    return warnings


def _entrants(
    outputs: Sequence[ScoredOutput], seeds: bool | None, several: bool, warnings: list[str]
) -> list[Entrant]:
    rows = []
    for name, indexes in group_seeds([one.systems[0] for one in outputs], seeds, warnings):
        row = Entrant(name, name, on_equal_groups([outputs[index] for index in indexes]))
        rows.append(replace(row, label=_label(row, several)))
    taken = Counter(row.label for row in rows)
    return [
        replace(row, label=f"{row.systems[0][0].name}:{row.label}") if taken[row.label] > 1 else row
        for row in rows
    ]


def _label(row: Entrant, several: bool) -> str:
    """Name a row by its runs' label if they hold nothing else, or else by its systems."""
    runs = {run.name: run for run, _ in row.systems}.values()
    label, *other_labels = {run.label for run in runs}
    if not label or other_labels:
        return row.name
    if sum(len(run.systems) for run in runs) == len(row.systems):
        return label
    return f"{label}:{row.name}" if several else row.name
