"""One system's scores, over all the runs in which it was scored on different groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from runtally.records.cases import ALL
from runtally.records.diffs import Source
from runtally.records.errors import InputError
from runtally.records.metrics import Metric, Sums, add_up, score
from runtally.records.runs import Run

_System = tuple[Run, str]


@dataclass(frozen=True)
class ScoredOutput:
    """One system, which is one seed of a row.

    Attributes:
        systems: Its run and name; several if runs were joined.
        metric: The metric, as it applies to all of them.
        values: Its score in each group, and in `all`.
        sources: Where its results are read from, for a test.
    """

    systems: Sequence[_System]
    metric: Metric
    values: Mapping[str, float | None]
    sources: Sequence[Source]


def join_runs(
    store_path: Path, systems: Sequence[_System], metric: str, join: bool | None
) -> list[list[_System]]:
    """Gather the runs that scored one system on different groups, such as a treebank each.

    A system is known by its name and its run's label, or by the label alone if it is the run's
    only system. If that joins nothing and `join` is True, it is known by its name alone.

    Args:
        store_path: The user's store.
        systems: Each system with its run.
        metric: The name of the metric that is to be shown.
        join: True to join, False not to, and None to join only if every system's runs fit
            and hold no file twice under two names.

    Raises:
        InputError: If `join` is True and the runs of a system cannot be joined.
    """
    singly = [[system] for system in systems]
    if join is False:
        return singly
    found = _gathered(systems, lambda r, s: (r.label, "" if r.label and len(r.systems) == 1 else s))
    if join and (len(found) == len(systems) or _obstacle(found, metric)):
        found = _gathered(systems, lambda _, name: name)
    if (obstacle := _obstacle(found, metric)) and join:
        raise InputError(obstacle, hint="Name one run for each group, or leave out --join.")
    return singly if obstacle or (not join and _repeats_a_file(store_path, found)) else found


def score_outputs(
    joined: Sequence[Sequence[_System]], name: str, overall: str, *, missing_is_zero: bool
) -> list[ScoredOutput]:
    """Score each system by one metric.

    A system that lacks some of another's groups has no score in `all`, just as in one run.

    Args:
        joined: What `join_runs` returns.
        name: The metric.
        overall: `pool` or `mean`, in place of the metric's own way.
        missing_is_zero: Give 0 in a group that a system has no results for, as CoNLL 2018 does.

    Raises:
        InputError: If `missing_is_zero` makes no sense for these runs or this metric.
    """
    outputs = [_scored(systems, name, overall) for systems in joined]
    groups = list(dict.fromkeys(g for output in outputs for g in output.values if g != ALL))
    if missing_is_zero:
        return _with_zeros(outputs, groups)
    if len({run.name for systems in joined for run, _ in systems}) == 1:
        return outputs
    if any(len(systems) > 1 for systems in joined):
        return on_equal_groups(outputs)
    # Two systems with no group in common may be on one file under two names.
    return [
        _with_groups_of(one, [o for o in outputs if _groups(one) & _groups(o)]) for one in outputs
    ]


def on_equal_groups(outputs: Sequence[ScoredOutput]) -> list[ScoredOutput]:
    """Take the score in `all` from each output that lacks a group which another has."""
    return [_with_groups_of(output, outputs) for output in outputs]


def _with_groups_of(output: ScoredOutput, others: Sequence[ScoredOutput]) -> ScoredOutput:
    # Where groups are not parts of the data, as rover's labels are not, a system may well lack one.
    lacks = any(_groups(other) - _groups(output) for other in others)
    if lacks and all(_is_partitioned(*system) for system in output.systems):
        return replace(output, values={**output.values, ALL: None})
    return output


def _groups(output: ScoredOutput) -> set[str]:
    return output.values.keys() - {ALL}


def _gathered(
    systems: Sequence[_System], key: Callable[[Run, str], Hashable]
) -> list[list[_System]]:
    found = defaultdict(list)
    for system in systems:
        found[key(*system)].append(system)
    return list(found.values())


def _obstacle(joined: Sequence[Sequence[_System]], metric: str) -> str | None:
    """Say why some system's runs cannot be joined, if that is so."""
    for systems in (systems for systems in joined if len(systems) > 1):
        (first, name), owners = systems[0], dict[str, Run]()
        for run, system in systems:
            if not _is_partitioned(run, system):
                return f"the cases of run {run.name} are not each in one group, so it is not joined"
            if run.metric(metric).fractions != first.metric(metric).fractions:
                return f"runs {first.name} and {run.name} define {metric} differently"
            for group in run.groups:
                if group in owners:
                    return f"runs {owners[group].name} and {run.name} both score {name} on {group}"
                owners[group] = run
    return None


def _repeats_a_file(store_path: Path, joined: Sequence[Sequence[_System]]) -> bool:
    """Whether two runs of some system are on one file, which has another name in each."""
    several = [[run for run, _ in systems] for systems in joined if len(systems) > 1]
    if not several:
        return False
    from runtally.analysis.duckdb.session import Session
    from runtally.analysis.duckdb.versions import renamed_files

    distinct = {(run.layout.signature, *run.groups): run for runs in several for run in runs}
    renamed = renamed_files(Session(store_path), list(distinct.values()))
    owners = ({group: run.name for run in runs for group in run.groups} for runs in several)
    return any(a in own and b in own and own[a] != own[b] for own in owners for a, b in renamed)


def _is_partitioned(run: Run, system: str) -> bool:
    """Whether each case is in one group, which does not depend on what a system answered."""
    cases = {(tally.system, tally.group): tally.cases for tally in run.tallies}
    own = {group: count for (name, group), count in cases.items() if name == system}
    is_shared = run.status != "finished" or len(cases) == len(own) * len(run.systems)
    return is_shared and own.pop(ALL, 0) == sum(own.values())


def _sums(run: Run, system: str) -> dict[str, Sums]:
    own = (tally for tally in run.tallies if tally.system == system)
    return {tally.group: dict(zip(run.layout.counts, tally.counts, strict=True)) for tally in own}


def _scored(systems: Sequence[_System], name: str, overall: str) -> ScoredOutput:
    definitions = [run.metric(name) for run, _ in systems]
    groups = [group for one in definitions for group in one.groups or ()]
    is_narrowed = all(one.groups for one in definitions)
    metric = replace(definitions[0], overall=overall, groups=groups if is_narrowed else None)  # type: ignore[arg-type]
    by_run = [_sums(*system) for system in systems]
    sums = {group: counts for own in by_run for group, counts in own.items()}
    if ALL in sums:
        wholes = [own[ALL] for own in by_run if ALL in own]
        sums[ALL] = {n: add_up([one.get(n, 0) for one in wholes]) for n in metric.counts.values()}
    values = {scored.group: scored.value for scored in score(metric, "", sums)}
    return ScoredOutput(systems, metric, values, [Source(*system) for system in systems])


def _with_zeros(outputs: Sequence[ScoredOutput], groups: Sequence[str]) -> list[ScoredOutput]:
    """Give each output 0 in the groups that it lacks, and average its groups again.

    For the tests, another system's cases stand in there, with nothing right.
    """
    if not outputs[0].metric.higher_is_better:
        message = f"0 is the best {outputs[0].metric.name}, so it cannot stand for a missing result"
        raise InputError(message, hint="Leave out --missing zero.")
    measured = [_measured_groups(output) for output in outputs]
    anyone = {group: system for own in reversed(measured) for group, system in own.items()}
    filled = []
    for output, own in zip(outputs, measured, strict=True):
        values = {group: output.values.get(group) if group in own else 0.0 for group in groups}
        total = add_up(list(values.values()))
        values[ALL] = None if total is None or not groups else total / len(groups)
        right = [name for top, _ in output.metric.fractions for name in top]
        sources = [Source(*s, [g for g in own if own[g] is s]) for s in output.systems]
        sources += [Source(*anyone[g], [g], right) for g in groups if g in anyone and g not in own]
        filled.append(replace(output, values=values, sources=sources))
    return filled


def _measured_groups(output: ScoredOutput) -> dict[str, _System]:
    """The groups in which an output has counts, each with the system that gave them."""
    found = {}
    for system in output.systems:
        if not _is_partitioned(*system):
            message = f"the cases of run {system[0].name} are not each in one group"
            raise InputError(f"{message}, so no group is missing", hint="Leave out --missing zero.")
        for group, counts in _sums(*system).items():
            if group != ALL and any(count is not None for count in counts.values()):
                found[group] = system
    return found
