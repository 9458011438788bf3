"""Gathering the systems that are seeds of one configuration."""

from collections import defaultdict
from collections.abc import Sequence

from runtally.records.runs import Run
from runtally.records.seeds import split_seed


def picked_systems(run: Run, pick: str | None, seeds: bool | None) -> list[str]:
    """List the systems that `RUN:PICK` means: all, the one of that name, or a configuration's."""
    if pick in run.systems:
        return [name for name in run.systems if name == pick]
    return [name for name in run.systems if pick in (None, split_seed(name, seeds)[0])]


def seed_name(run: Run, system: str, seeds: bool | None) -> str:
    """The name in which to look for a seed: the system's, or the label of a run of one system."""
    is_labelled = len(run.systems) == 1 and split_seed(run.label, seeds)[1] is not None
    return run.label if is_labelled else system


def group_seeds(
    named: Sequence[tuple[str, str]], seeds: bool | None
) -> list[tuple[str, list[int]]]:
    """Gather the systems whose names differ only in a seed.

    Seeds may come from different runs. But if one seed occurs twice, the runs hold different
    versions of the configuration, and each run's seeds stay apart.

    Args:
        named: For each system, the name of its run and its own name.
        seeds: As for `split_seed`.

    Returns:
        In the order of their first systems, each configuration's name and the indexes of its
        systems, by seed. A system that has no other seed beside it keeps its own name.
    """
    split = [split_seed(name, seeds) for _, name in named]
    alike = defaultdict(list)
    for index, (name, seed) in enumerate(split):
        alike[name if seed is not None else index].append(index)
    found = []
    for indexes in alike.values():
        for members in _without_repeats(indexes, named, [seed for _, seed in split]):
            members.sort(key=lambda index: split[index][1] or 0)
            found.append((split[members[0]][0] if members[1:] else named[members[0]][1], members))
    return sorted(found, key=lambda one: min(one[1]))


def _without_repeats(
    indexes: list[int], named: Sequence[tuple[str, str]], seed_of: Sequence[int | None]
) -> list[list[int]]:
    """Split a configuration's systems by run, or else singly, until no part has a seed twice."""

    def repeats(members: Sequence[int]) -> bool:
        return len({seed_of[index] for index in members}) < len(members)

    if not repeats(indexes):
        return [indexes]
    by_run = defaultdict(list)
    for index in indexes:
        by_run[named[index][0]].append(index)
    return [
        part for own in by_run.values() for part in ([[i] for i in own] if repeats(own) else [own])
    ]
