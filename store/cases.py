"""Reading cases and results, a page at a time."""

import sqlite3
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from runtally.records.cases import ALL, ID_TAG, Case, CaseFilter, Result
from runtally.records.errors import InputError
from runtally.records.runs import Run
from runtally.records.search import fold
from runtally.store.database import Store, from_json, open_store_of, to_json
from runtally.store.runs import require_present
from runtally.store.texts import read_text

_PAGE, _NARROW_PAGE = 2000, 50_000
_JOINED = "cases AS c CROSS JOIN results AS r ON r.run_id = c.run_id AND r.position = c.position"
_ID = f"""json_extract(tags, '$."{ID_TAG}"')"""


def case_positions(store: Store, run: Run, wanted: CaseFilter) -> Sequence[int]:
    """List the positions of the cases that have a result which passes the filter, in order.

    The list is small enough to hold whole. Pass slices of it to `results_at`.
    """
    condition, parameters = _condition(run, wanted)
    # SQLite takes NULL for the least value, so cases without a severity come last.
    order = "max(r.severity) DESC, " if wanted.worst_first else ""
    cursor = store.db.conn.execute(
        f"""SELECT c.position FROM {_JOINED} WHERE {condition}
            GROUP BY c.position ORDER BY {order} c.position""",
        parameters,
    )
    return array("q", (position for (position,) in cursor))


def find_key(store: Store, run: Run, name: str) -> str:
    """Return the key of the case that has `name` as its key, or else as its id.

    Raises:
        InputError: No case has, or several have it as their id.
    """
    for column in ("key", _ID):
        query = f"SELECT key FROM cases WHERE run_id = ? AND {column} = ? ORDER BY position LIMIT 5"
        keys: list[str] = [row["key"] for row in store.rows(query, [run.id, name])]
        if len(keys) > 1:
            hint = f"Name one by its key, such as {', '.join(keys)}."
            raise InputError(f"several cases of run {run.name} have the id '{name}'", hint=hint)
        if keys:
            return keys[0]
    hint = f"'runtally cases {run.name}' lists them."
    raise InputError(f"run {run.name} has no case '{name}'", hint=hint)


def results_at(
    store: Store,
    run: Run,
    positions: Sequence[int],
    wanted: CaseFilter,
    *,
    log_digests: bool = False,
) -> list[Result]:
    """Read the results that pass the filter on the cases at `positions`, in that order.

    Logs are not read. With `log_digests`, a result's `logs` has their digests.
    """
    condition, parameters = _condition(run, replace(wanted, key=None))
    rows = store.rows(
        f"""SELECT r.*, c.key, c.grp, c.name, c.fingerprint, c.tags, c.detail AS case_detail
            FROM {_JOINED}
            WHERE {condition} AND c.position IN (SELECT value FROM json_each(:positions))
            ORDER BY c.position, r.system""",
        parameters | {"positions": to_json(list(positions))},
    )
    systems = run.systems
    cases: dict[int, Case] = {}
    results = []
    for row in rows:
        if row["position"] not in cases:
            cases[row["position"]] = _case(row)
        results.append(
            Result(
                system=systems[row["system"]],
                case=cases[row["position"]],
                status=row["status"],
                counts=from_json(row["counts"]),
                group_counts=from_json(row["group_counts"]),
                steps=from_json(row["steps"]),
                seconds=row["seconds"],
                message=row["message"],
                detail=from_json(row["detail"]),
                logs=(from_json(row["logs"]) or {}) if log_digests else None,
                answer=row["answer"],
                severity=row["severity"],
            )
        )
    order = {position: number for number, position in enumerate(positions)}
    return sorted(results, key=lambda result: order[result.case.position])


def matching_results(
    store_path: Path, run: Run, wanted: CaseFilter, *, logs: bool = False
) -> Iterator[Result]:
    """Iterate over all of a run's results that pass the filter. See `each_result`."""
    with open_store_of(store_path, run) as store:
        positions = case_positions(store, run, wanted)
    return each_result(store_path, run, positions, wanted, logs=logs)


def each_result(
    store_path: Path, run: Run, positions: Sequence[int], wanted: CaseFilter, *, logs: bool = False
) -> Iterator[Result]:
    """Yield the results on the cases at `positions`, a page at a time, and with `logs` if asked.

    The store is closed between pages, so the iterator may be left half read.
    """
    for start in range(0, len(positions), _PAGE):
        with open_store_of(store_path, run) as store:
            page = results_at(
                store, run, positions[start : start + _PAGE], wanted, log_digests=logs
            )
            require_present(store, run)
        # Logs may be large, so only one case's are in memory at a time.
        for _, group in groupby(page, key=lambda result: result.case.position):
            results = list(group)
            if any(result.logs for result in results):
                with open_store_of(store_path, run) as store:
                    results = [_with_logs(store, result) for result in results]
            yield from results


def _case(row: sqlite3.Row) -> Case:
    return Case(
        key=row["key"],
        group=row["grp"],
        position=row["position"],
        fingerprint=row["fingerprint"],
        name=row["name"],
        tags=from_json(row["tags"]),
        detail=from_json(row["case_detail"]),
    )


def _with_logs(store: Store, result: Result) -> Result:
    logs = {name: read_text(store, digest).decode() for name, digest in (result.logs or {}).items()}
    return replace(result, logs=logs)


def _condition(run: Run, wanted: CaseFilter) -> tuple[str, dict[str, Any]]:
    """Turn a filter into a WHERE condition on cases `c` and results `r`, and its parameters."""
    clauses = ["c.run_id = :run"]
    parameters: dict[str, Any] = {"run": run.id}

    def require(clause: str, **values: Any) -> None:
        clauses.append(clause)
        parameters.update(values)

    if wanted.systems:
        numbers = [run.systems.index(name) for name in wanted.systems]
        require("+r.system IN (SELECT value FROM json_each(:systems))", systems=to_json(numbers))
    if wanted.statuses:
        statuses = to_json(list(wanted.statuses))
        require("r.status IN (SELECT value FROM json_each(:statuses))", statuses=statuses)
    if wanted.key is not None:
        require("c.key = :key", key=wanted.key)
    if wanted.group not in (None, ALL):
        require(
            """CASE WHEN r.group_counts IS NULL THEN c.grp = :grp
               ELSE EXISTS (SELECT 1 FROM json_each(r.group_counts) WHERE key = :grp) END""",
            grp=wanted.group,
        )
    if wanted.tag:
        require(
            """EXISTS (SELECT 1 FROM json_each(c.tags) AS tag WHERE tag.key = :tag AND
                   CASE tag.type WHEN 'array'
                   THEN :value IN (SELECT value FROM json_each(tag.value))
                   ELSE tag.value = :value END)""",
            tag=wanted.tag[0],
            value=wanted.tag[1],
        )
    for number, word in enumerate(fold(wanted.search).split()):
        clause = f"""instr(fold(c.key || ' ' || c.name || ' ' || c.grp || ' ' || r.status || ' '
            || r.message || ' ' || ifnull({_ID}, '')), :word{number})"""
        if not word.isalnum():
            # A name may be tokenised, so that `bark.` stands there as `bark .`.
            clause += f" OR instr(replace(fold(c.name), ' ', ''), :word{number})"
        require(f"({clause})", **{f"word{number}": word})
    return " AND ".join(clauses), parameters


class NarrowResults(NamedTuple):
    """A page of results without their details, column by column. JSON is still text."""

    position: Sequence[int]
    system: Sequence[int]
    key: Sequence[str]
    name: Sequence[str]
    grp: Sequence[str]
    fingerprint: Sequence[str]
    status: Sequence[str]
    seconds: Sequence[float | None]
    answer: Sequence[str]
    steps: Sequence[str]
    counts: Sequence[str]
    group_counts: Sequence[str]
    tags: Sequence[str]


def narrow_results(store: Store, run: Run) -> Iterator[NarrowResults]:
    """Read all of a run's results for analysis, in the order of their cases."""
    after = (-(1 << 63), -1)
    while page := store.db.conn.execute(
        """SELECT r.position, r.system, c.key, c.name, c.grp, c.fingerprint, r.status, r.seconds,
               r.answer, ifnull(r.steps, 'null'), ifnull(r.counts, 'null'),
               ifnull(r.group_counts, 'null'), ifnull(c.tags, 'null')
           FROM results AS r JOIN cases AS c USING (run_id, position)
           WHERE r.run_id = ? AND (r.position, r.system) > (?, ?)
           ORDER BY r.position, r.system LIMIT ?""",
        [run.id, *after, _NARROW_PAGE],
    ).fetchall():
        after = page[-1][:2]
        yield NarrowResults(*zip(*page, strict=True))
    require_present(store, run)


def tag_names(store: Store, run: Run) -> dict[str, bool]:
    """Map a run's tags, in the order in which they first occur, to whether a case has a list.

    `ID_TAG` is left out.
    """
    rows = store.rows(
        """SELECT tag.key, tag.type = 'array' AS is_list, tags, min(position)
           FROM cases, json_each(tags) AS tag WHERE run_id = ? GROUP BY 1, 2 ORDER BY 4""",
        [run.id],
    )
    listed = {row["key"] for row in rows if row["is_list"]}
    names = (name for row in rows for name in from_json(row["tags"]))
    return {name: name in listed for name in names if name != ID_TAG}
