"""Which systems a diff compares with which.

Systems are first gathered into configurations. Those are lined up: all in one line-up, or one
line-up for each name that several runs share. The first of a line-up is its base.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, cycle

from runtally.analysis.comparability import (
    caveat_warnings,
    run_warnings,
    unanswered_warnings,
    unjudged_warnings,
)
from runtally.analysis.seeds import group_seeds, picked_systems
from runtally.records.diffs import Configuration, Side
from runtally.records.errors import InputError
from runtally.records.runs import Run
from runtally.records.seeds import split_seed
from runtally.store.run_names import RunSelection

_Outputs = Sequence[tuple[Run, str]]
# A configuration's name, without that of its run, and its outputs.
_Named = tuple[str, _Outputs]


@dataclass(frozen=True)
class LineUp:
    """Configurations that are compared with the first of them.

    Attributes:
        configurations: The base, and then the others.
        comparison_groups: For each seed, a side from each configuration. One that has fewer seeds
            than another takes its outputs again.
        are_seeds: Whether these are the seeds of one configuration, shown one by one.
    """

    configurations: Sequence[Configuration]
    comparison_groups: Sequence[Sequence[Side]]
    are_seeds: bool


def arrange(chosen: Sequence[RunSelection], seeds: bool | None) -> tuple[list[LineUp], list[str]]:
    """Line up the systems that were named, and warn of how far they can be compared.

    Args:
        chosen: The runs, each whole or with one system or configuration.
        seeds: As for `split_seed`.

    Raises:
        InputError: If there is nothing to compare, or the runs are of different evaluators.
    """
    runs = list({run.name: run for run, _ in chosen}.values())
    warnings = run_warnings(runs)
    offered = [[(run, name) for name in picked_systems(run, one, seeds)] for run, one in chosen]
    are_seeds = False
    if len(offered) == 1 or all(len(outputs) == 1 for outputs in offered):
        everything = [output for outputs in offered for output in outputs]
        lines = [_configurations(everything, seeds, warnings)]
        if len(lines[0]) == 1:
            lines, are_seeds = [_configurations(everything, False, warnings)], True
    else:
        by_run = [_configurations(outputs, seeds, warnings) for outputs in offered]
        is_single = all(len(own) == 1 for own in by_run)
        lines = [[own[0] for own in by_run]] if is_single else _by_name(by_run, seeds, warnings)
    if len(lines[0]) < 2:
        raise InputError(
            f"there is nothing to compare with '{lines[0][0][0]}' of run {runs[0].name}",
            hint="Name another run too, as in 'runtally diff last~1 last'.",
        )
    line_ups: list[LineUp] = []
    for line in lines:
        first = sum(len(line_up.comparison_groups) for line_up in line_ups)
        line_ups.append(_line_up(line, first, len(runs) > 1, are_seeds))
        warnings += _warnings(line)
    return line_ups, list(dict.fromkeys(warnings))


def missing_systems(
    chosen: Sequence[RunSelection], line_ups: Sequence[LineUp], seeds: bool | None
) -> list[str]:
    """Name each system of the base that another whole run has no counterpart for."""
    (base, picked), *others = chosen
    covered = set()
    for line_up in line_ups:
        first, *rest = line_up.configurations
        for other in rest:
            theirs = {name for _, name in other.outputs}
            # A configuration with fewer seeds covers only as many; its namesakes first.
            ours = sorted((name for _, name in first.outputs), key=lambda name: name not in theirs)
            is_retrained = not theirs & set(ours)
            counted = ours if is_retrained else ours[: len(theirs)]
            covered |= {(run.name, name) for run, _ in other.outputs for name in counted}
    in_base = {run.name for one in line_ups for run, _ in one.configurations[0].outputs}
    return [
        f"run {run.name} lacks the system {system} of run {base.name}"
        for run, one in others
        for system in picked_systems(base, picked, seeds)
        if one is None
        and (run.name, system) not in covered
        and not (len(run.systems) == 1 and run.name in in_base)
    ]


def _configurations(outputs: _Outputs, seeds: bool | None, warnings: list[str]) -> list[_Named]:
    found = group_seeds(outputs, seeds, warnings)
    return [(name, [outputs[index] for index in indexes]) for name, indexes in found]


def _line_up(line: Sequence[_Named], first_group: int, several: bool, are_seeds: bool) -> LineUp:
    def label(name: str, outputs: _Outputs) -> str:
        runs = {run.name for run, _ in outputs}
        return f"{runs.pop()}:{name}" if several and len(runs) == 1 else name

    most = max(len(outputs) for _, outputs in line)
    columns = [_by_seed(outputs, line[0][1], most) for _, outputs in line]
    return LineUp(
        [Configuration(label(*named), named[1]) for named in line],
        [
            [Side(run, name, label(name, [(run, name)]), number) for run, name in outputs]
            for number, outputs in enumerate(zip(*columns, strict=True), first_group)
        ],
        are_seeds,
    )


def _by_seed(outputs: _Outputs, base: _Outputs, count: int) -> _Outputs:
    """List `count` outputs, each of which faces its namesake in the base if it has one."""
    unused = dict(enumerate(name for _, name in outputs))
    placed: list[int | None] = [None] * count
    for place, (_, wanted) in enumerate(base):
        if namesakes := [index for index, name in unused.items() if name == wanted]:
            placed[place] = namesakes[0]
            del unused[namesakes[0]]
    spare = chain(unused, cycle(range(len(outputs))))
    return [outputs[next(spare) if index is None else index] for index in placed]


def _warnings(line: Sequence[_Named]) -> list[str]:
    outputs = [output for _, own in line for output in own]
    warnings = caveat_warnings(outputs) + unjudged_warnings(outputs)
    for run, system in outputs:
        warnings += unanswered_warnings(run, system, run.layout.main_metric)
    if len({(run.uuid, system) for run, system in outputs}) < len(outputs):
        warnings.append(f"'{line[0][0]}' is compared with itself: two names mean the same run")
    return warnings


def _by_name(
    by_run: Sequence[Sequence[_Named]], seeds: bool | None, warnings: list[str]
) -> list[list[_Named]]:
    namesakes: dict[str, list[_Named]] = {}
    for configurations in by_run:
        # A run that has one seed of a configuration pairs with a run that has several.
        plain = [split_seed(name, seeds)[0] for name, _ in configurations]
        for short, named in zip(plain, configurations, strict=True):
            namesakes.setdefault(short if plain.count(short) == 1 else named[0], []).append(named)
    _join_by_kind(namesakes)
    lines = [line for line in namesakes.values() if len(line) > 1]
    alone = ", ".join(
        f"{outputs[0][0].name}:{name}" for (name, outputs), *rest in namesakes.values() if not rest
    )
    if not lines:
        hint = f"Pick the systems to compare from: {alone}."
        raise InputError("these runs have no system name in common", hint=hint)
    if alone:
        warnings.append(f"left out, since no other run has a system of that name: {alone}")
    return lines


def _join_by_kind(namesakes: dict[str, list[_Named]]) -> None:
    """Pair the systems without a namesake by their `kind`, where each run has only one of it."""
    kinds = defaultdict(list)
    for name, ((_, ((run, system), *_)), *rest) in namesakes.items():
        if not rest and (kind := run.layout.systems[run.systems.index(system)].info.get("kind")):
            kinds[kind].append((name, run.name))
    for first, *others in kinds.values():
        if len({run_name for _, run_name in (first, *others)}) > len(others):
            namesakes[first[0]] += [namesakes.pop(name)[0] for name, _ in others]
