"""Gathering the systems that are seeds of one configuration."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from runtally.records.runs import Run
from runtally.records.seeds import split_seed


def picked_systems(run: Run, pick: str | None, seeds: bool | None) -> list[str]:
    """List the systems that `RUN:PICK` means: all, the one of that name, or a configuration's."""
    if pick in run.systems:
        return [name for name in run.systems if name == pick]
    return [name for name in run.systems if pick in (None, split_seed(name, seeds)[0])]


def seed_of(run: Run, system: str, seeds: bool | None) -> tuple[str, int | None]:
    """Find a system's configuration and seed in its name, or in the label of its own run."""
    by_label = split_seed(run.label, seeds)
    return (
        by_label if len(run.systems) == 1 and by_label[1] is not None else split_seed(system, seeds)
    )


def group_seeds(
    systems: Sequence[tuple[Run, str]], seeds: bool | None, warnings: list[str]
) -> list[tuple[str, list[int]]]:
    """Gather the systems whose names differ only in a seed.

    Seeds may come from different runs, unless their labels differ in more than a seed. But if one
    seed occurs twice, the runs hold different versions, and each run's seeds stay apart.

    Args:
        systems: Each system with its run.
        seeds: As for `split_seed`.
        warnings: Gets a warning if a repeated seed leaves others without their configuration.

    Returns:
        In the order of their first systems, each configuration's name and the indexes of its
        systems, by seed. A system that has no other seed beside it keeps its own name.
    """
    split = [seed_of(run, system, seeds) for run, system in systems]
    alike: dict[object, list[int]] = defaultdict(list)
    for index, ((name, seed), (run, _)) in enumerate(zip(split, systems, strict=True)):
        alike[index if seed is None else (name, split_seed(run.label, seeds)[0])].append(index)
    found = []
    for indexes in alike.values():
        name, numbers = split[indexes[0]][0], {index: split[index][1] or 0 for index in indexes}
        parts = _without_repeats(numbers, [run.name for run, _ in systems])
        if len(parts) == len(indexes) > len(set(numbers.values())) > 1:
            warnings.append(f"a seed of {name} occurs twice, so its seeds are taken one by one")
        for members in parts:
            members.sort(key=numbers.__getitem__)
            found.append((name if members[1:] else systems[members[0]][1], members))
    return sorted(found, key=lambda one: min(one[1]))


def _without_repeats(seeds: Mapping[int, int], runs: Sequence[str]) -> list[list[int]]:
    """Split a configuration's systems by run, or else singly, until no part has a seed twice.

    Args:
        seeds: Each system's seed, by its index.
        runs: The name of the run at each index.
    """

    def repeats(members: Collection[int]) -> bool:
        return len({seeds[index] for index in members}) < len(members)

    if not repeats(seeds):
        return [list(seeds)]
    by_run = defaultdict(list)
    for index in seeds:
        by_run[runs[index]].append(index)
    return [
        part for own in by_run.values() for part in ([[i] for i in own] if repeats(own) else [own])
    ]
