"""Which systems a diff compares with which."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runtally.records.diffs import Side
from runtally.records.errors import InputError
from runtally.records.runs import Run
from runtally.store.database import open_store_of
from runtally.store.run_names import RunSelection
from runtally.store.runs import read_rules


def arrange(chosen: Sequence[RunSelection]) -> tuple[list[Side], list[str]]:
    """List the sides, group by comparison group, and warn of how far they can be compared."""
    runs = list({run.name: run for run, _ in chosen}.values())
    offered = [[(run, name) for name in ([one] if one else run.systems)] for run, one in chosen]
    warnings = comparability(runs)
    if len(offered) == 1 or all(len(systems) == 1 for systems in offered):
        groups = [[system for systems in offered for system in systems]]
    else:
        groups = _by_name(offered, warnings)
    if len(groups[0]) < 2:
        run, name = groups[0][0]
        raise InputError(
            f"there is nothing to compare with '{name}' of run {run.name}",
            hint="Name another run too, as in 'runtally diff last~1 last'.",
        )
    caveats = {
        f"in run {run.name}, {caveat}"
        for members in groups
        for run, name in members
        if (caveat := _info(run, name).get("caveat"))
    }
    warnings += sorted(caveats)
    for members in groups:
        warnings += [warning for side in members for warning in unanswered_warnings(*side)]
        if len({(run.uuid, name) for run, name in members}) < len(members):
            warnings.append(
                f"'{members[0][1]}' is compared with itself: two names mean the same run"
            )
    sides = [
        Side(run, name, name if len(runs) == 1 else f"{run.name}:{name}", number)
        for number, members in enumerate(groups)
        for run, name in members
    ]
    return sides, warnings


def missing_systems(chosen: Sequence[RunSelection], sides: Sequence[Side]) -> list[str]:
    """Name each system of the base that another whole run has no counterpart for."""
    (base, picked), *others = chosen
    groups = {
        side.system: side.comparison_group for side in reversed(sides) if side.run.name == base.name
    }
    present = {(side.run.name, side.comparison_group) for side in sides}
    return [
        f"run {run.name} lacks the system {system} of run {base.name}"
        for run, one in others
        for system in ([picked] if picked else base.systems)
        if one is None and (run.name, groups.get(system)) not in present
    ]


def comparability(runs: Sequence[Run]) -> list[str]:
    """Warnings about what stands in the way of comparing them."""
    if len({run.evaluator for run in runs}) > 1:
        kinds = ", ".join(f"run {run.name} is {run.evaluator}" for run in runs)
        raise InputError(f"runs of different evaluators cannot be compared: {kinds}")
    warnings = [warning for run in runs for warning in run.partial_warnings]
    warnings += [warning for run in runs[1:] for warning in _signature_warning(runs[0], run)]
    return warnings


def unanswered_warnings(run: Run, system: str) -> list[str]:
    metric = run.layout.main_metric
    if not (count := run.unanswered(system, metric)):
        return []
    lacking = f"gave no answer to {count} of the cases, which {metric.name} leaves out"
    return [f"in run {run.name}, {system} {lacking}"]


def _by_name(
    offered: list[list[tuple[Run, str]]], warnings: list[str]
) -> list[list[tuple[Run, str]]]:
    namesakes: dict[str, list[tuple[Run, str]]] = {}
    for systems in offered:
        for run, name in systems:
            namesakes.setdefault(name, []).append((run, name))
    _join_by_kind(namesakes)
    groups = [members for members in namesakes.values() if len(members) > 1]
    alone = ", ".join(
        f"{members[0][0].name}:{name}" for name, members in namesakes.items() if len(members) == 1
    )
    if not groups:
        hint = f"Pick the systems to compare from: {alone}."
        raise InputError("these runs have no system name in common", hint=hint)
    if alone:
        warnings.append(f"left out, since no other run has a system of that name: {alone}")
    return groups


def _join_by_kind(namesakes: dict[str, list[tuple[Run, str]]]) -> None:
    """Systems without a namesake pair up by their `kind`, where each run has only one of it."""
    kinds = defaultdict(list)
    for name, members in namesakes.items():
        if len(members) == 1 and (kind := _info(*members[0]).get("kind")):
            kinds[kind].append(name)
    for first, *others in kinds.values():
        if len({namesakes[name][0][0].name for name in (first, *others)}) > len(others):
            namesakes[first] += [namesakes.pop(name)[0] for name in others]


def _info(run: Run, name: str) -> Mapping[str, Any]:
    return run.layout.systems[run.systems.index(name)].info


def _signature_warning(base: Run, other: Run) -> list[str]:
    before, after = base.layout.settings, other.layout.settings
    differing = [
        f"{name} ({before.get(name, 'not set')} against {after.get(name, 'not set')})"
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]
    if not differing:
        return []
    return [f"runs {base.name} and {other.name} have different signatures: {', '.join(differing)}"]


def unlike_rules(store_path: Path, sides: Sequence[Side]) -> dict[Side, dict[str, str]]:
    """Find the groups in which sides that are compared were judged by different rules.

    Returns:
        Each side's rule, by such group.
    """
    rules = {}
    for side in sides:
        with open_store_of(store_path, side.run) as store:
            rules[side] = read_rules(store, side.run.id, side.system)
    in_use = defaultdict(set)
    for side, by_group in rules.items():
        for group, rule in by_group.items():
            in_use[side.comparison_group, group].add(rule)
    return {
        side: {g: rule for g, rule in own.items() if len(in_use[side.comparison_group, g]) > 1}
        for side, own in rules.items()
    }
