"""Sums per system and group, kept beside the results so that scores never rescan them.

A live run has one row for each batch, and a finished run one in all. Rows are added exactly, so
the order in which parallel jobs delivered them changes no digit.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from runtally.records.cases import ALL, NO_GROUP, STATUSES, Counts, Result
from runtally.records.metrics import add_counts
from runtally.records.runs import Layout, Tally
from runtally.store.database import Store, from_json, to_json

# A tally with the position of its first case, which orders the groups.
PositionedTally = tuple[int, Tally]
_Members = list[tuple[Result, Counts]]
_COLUMNS = attrgetter("group", "passed", "failed", "errors", "skipped", "steps", "seconds")


def tally_batch(results: Sequence[Result], layout: Layout) -> list[PositionedTally]:
    """Add up a batch's results for each system, in each of its groups and in `all`.

    Raises:
        ValueError: The evaluator gave a bad status, bad counts, or a group named `all`.
    """
    unmeasured = (None,) * len(layout.counts)
    groups: dict[str, dict[str, _Members]] = defaultdict(lambda: defaultdict(list))
    by_system: dict[str, _Members] = defaultdict(list)
    for result in results:
        member = result, unmeasured if result.counts is None else result.counts
        by_system[result.system].append(member)
        if result.group_counts:
            for group, counts in result.group_counts.items():
                groups[result.system][group].append((result, counts))
        elif result.case.group != NO_GROUP:
            groups[result.system][result.case.group].append(member)
    positioned = []
    for system, members in by_system.items():
        if ALL in groups[system]:
            raise ValueError(f"the group name '{ALL}' is reserved")
        first, whole = _tally(system, ALL, members)
        if len(whole.counts) != len(layout.counts):
            raise ValueError(f"results have {len(whole.counts)} counts, not {len(layout.counts)}")
        # JSON would store these as null, which means something else.
        if not all(math.isfinite(count) for count in whole.counts if count is not None):
            raise ValueError("a count is not a finite number")
        positioned.append((first, whole))
        for group, part in groups[system].items():
            same = part == members  # Most batches are of one group, and need adding up only once.
            positioned.append(
                (first, replace(whole, group=group)) if same else _tally(system, group, part)
            )
    return positioned


def write_tallies(
    store: Store, run_id: int, layout: Layout, positioned: Iterable[PositionedTally]
) -> None:
    """Add tallies to those that a run has, in the caller's transaction."""
    numbers = {system.name: number for number, system in enumerate(layout.systems)}
    store.db.conn.executemany(
        """INSERT INTO tallies (run_id, system, first_position, grp, passed, failed, errors,
               skipped, steps, seconds, counts) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            (run_id, numbers[tally.system], first, *_COLUMNS(tally), to_json(tally.counts))
            for first, tally in positioned
        ),
    )


def read_tallies(store: Store, run_id: int, layout: Layout) -> list[PositionedTally]:
    """Read a run's tallies, merged into one for each system and group.

    Groups come in the order of their first cases, and `all` comes last.
    """
    parts = defaultdict(list)
    for row in store.rows("SELECT * FROM tallies WHERE run_id = ?", [run_id]):
        parts[row["system"], row["grp"]].append(row)
    merged = [
        (
            min(row["first_position"] for row in rows),
            Tally(
                layout.systems[system].name,
                group,
                sum(row["passed"] for row in rows),
                sum(row["failed"] for row in rows),
                sum(row["errors"] for row in rows),
                sum(row["skipped"] for row in rows),
                _total(sum, (row["steps"] for row in rows)),
                _total(math.fsum, (row["seconds"] for row in rows)),
                add_counts(from_json(row["counts"]) for row in rows),
            ),
        )
        for (system, group), rows in sorted(parts.items(), key=lambda item: item[0])
    ]
    return sorted(
        merged,
        key=lambda positioned: (positioned[1].group == ALL, positioned[0], positioned[1].group),
    )


def collapse_tallies(store: Store, run_id: int, layout: Layout) -> None:
    """Replace a run's tallies for each batch with one for each system and group."""
    merged = read_tallies(store, run_id, layout)
    store.db.conn.execute("DELETE FROM tallies WHERE run_id = ?", [run_id])
    write_tallies(store, run_id, layout, merged)


def _tally(system: str, group: str, members: _Members) -> PositionedTally:
    results = [result for result, _ in members]
    statuses = Counter(result.status for result in results)
    if unknown := statuses.keys() - set(STATUSES):
        raise ValueError(f"unknown status {unknown.pop()!r}")
    return min(result.case.position for result in results), Tally(
        system,
        group,
        statuses["pass"],
        statuses["fail"],
        statuses["error"],
        statuses["skip"],
        _total(sum, [sum(result.steps) for result in results if result.steps is not None]),
        _total(math.fsum, [result.seconds for result in results]),
        add_counts(counts for _, counts in members),
    )


def _total(add: Callable[[list[Any]], Any], values: Iterable[float | None]) -> Any:
    """Add up the values that are not None, or return None if there are none."""
    measured = [value for value in values if value is not None]
    return add(measured) if measured else None
