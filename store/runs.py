"""Finding, reading and removing whole runs."""

import contextlib
import re
import sqlite3
from collections.abc import Sequence
from typing import Any

from runtally.records.errors import InputError, suggest
from runtally.records.metrics import Metric
from runtally.records.runs import IMPORTED, GroupInfo, Input, Layout, Provenance, Run, System
from runtally.store.database import Store, from_json
from runtally.store.liveness import Liveness, side_file
from runtally.store.tallies import read_tallies
from runtally.store.texts import drop_texts

_ID = re.compile(r"[0-9]{1,18}")
_LAST = re.compile(r"last(?:~([0-9]{0,9}))?")
_LISTED = "'runtally runs' lists them."
_RUN_TABLES = ("results", "cases", "tallies", "tasks", "records", "run_texts", "inputs", "systems")


def check_label(label: str) -> None:
    if label.isdigit() or _LAST.fullmatch(label) or label == "baseline":
        hint = "Numbers, 'last' and 'baseline' already name runs; choose other words."
        raise InputError(f"'{label}' cannot be a label", hint=hint)


def run_ids(store: Store, search: str = "") -> list[int]:
    """Newest first. Every word of `search` must occur in the run's header or a system's name."""
    rows = store.rows(
        """SELECT id, uuid, status, seen_on, seen_at,
               id || ' ' || evaluator || ' ' || label || ' ' || note || ' ' || ifnull(
                   (SELECT group_concat(name, ' ') FROM systems WHERE run_id = id), '') AS words
           FROM runs ORDER BY id DESC"""
        if search
        else "SELECT id FROM runs ORDER BY id DESC"
    )
    words = search.casefold().split()
    return [
        row["id"]
        for row in rows
        if all(word in f"{row['words']} {_status(store, row)}".casefold() for word in words)
    ]


def open_runs(store: Store) -> list[tuple[int, str, int]]:
    """The id, true status and progress of each run that has not recorded its end."""
    rows = store.rows(
        "SELECT id, uuid, status, seen_on, seen_at, done FROM runs WHERE status = 'running'"
    )
    return [(row["id"], _status(store, row), row["done"]) for row in rows]


def resolve(store: Store, reference: str) -> tuple[Run, str | None]:
    """The run that `RUN` or `RUN:SYSTEM` names. Labels and systems may hold colons too."""
    splits = [(reference, None)] + [
        (reference[: colon.start()], reference[colon.end() :])
        for colon in reversed(list(re.finditer(":", reference)))
    ]
    for name, system in splits:
        run_id = _find(store, name)
        if run_id is not None:
            run = read_run(store, run_id)
            if system is not None and system not in run.systems:
                hint = suggest(system, run.systems)
                raise InputError(f"run {run.id} has no system '{system}'", hint=hint)
            return run, system
    if not store.rows("SELECT 1 FROM runs LIMIT 1"):
        hint = "Make one with 'runtally demo' or 'runtally run', or name a store with --db."
        raise InputError("there are no runs yet", where=store.path, hint=hint)
    labels = [row["label"] for row in store.rows("SELECT label FROM runs WHERE label != ''")]
    nearest = suggest(reference, set(labels))
    hint = nearest if nearest.endswith("?") else _LISTED
    raise InputError(f"there is no run '{reference}'", hint=hint)


def read_run(store: Store, run_id: int) -> Run:
    with store.snapshot():
        rows = store.rows("SELECT * FROM runs WHERE id = ?", [run_id])
        if not rows:
            raise InputError(f"there is no run '{run_id}'", hint=_LISTED)
        row = rows[0]
        systems = store.rows("SELECT * FROM systems WHERE run_id = ? ORDER BY system", [run_id])
        layout = Layout(
            systems=[System(system["name"], from_json(system["info"])) for system in systems],
            counts=from_json(row["count_names"]),
            metrics=[Metric(**fields) for fields in from_json(row["metrics"])],
            settings=from_json(row["settings"]),
            headline=row["headline"],
            groups={name: GroupInfo(**info) for name, info in from_json(row["groups"]).items()},
        )
        # Asked inside the snapshot: a writer cannot end, and drop its lock, while we read.
        status = _status(store, row)
        tallies = [tally for _, tally in read_tallies(store, run_id, layout)]
    same = ("id", "uuid", "evaluator", "label", "note", "done", "total", "error")
    return Run(
        **{name: row[name] for name in (*same, "started_at", "finished_at", "seen_at")},
        status=status,  # type: ignore[arg-type]
        warnings=from_json(row["warnings"]),
        options=from_json(row["options"]),
        layout=layout,
        provenance=Provenance(
            host=row["host"],
            folder=row["folder"],
            config=row["config"],
            jobs=row["jobs"],
            git_commit=row["git_commit"],
            git_dirty=None if row["git_dirty"] is None else bool(row["git_dirty"]),
            versions=from_json(row["versions"]),
        ),
        tallies=tallies,
    )


def read_runs(store: Store, ids: Sequence[int]) -> list[Run]:
    """Leaves out a run that was removed since its id was listed."""
    found = []
    for run_id in ids:
        with contextlib.suppress(InputError):
            found.append(read_run(store, run_id))
    return found


def read_inputs(store: Store, run_id: int) -> list[Input]:
    rows = store.rows("SELECT path, sha256 FROM inputs WHERE run_id = ? ORDER BY path", [run_id])
    return [Input(*row) for row in rows]


def imported_run(store: Store, sha256: str) -> Run | None:
    """The finished run that was read from a file with this content."""
    rows = store.rows(
        """SELECT id FROM runs JOIN inputs ON run_id = id
           WHERE sha256 = ? AND status = 'finished' AND json_extract(options, ?) IS NOT NULL""",
        [sha256, f'$."{IMPORTED}"'],
    )
    return read_run(store, rows[0]["id"]) if rows else None


def read_records(store: Store, run_id: int) -> dict[str, Any]:
    rows = store.rows("SELECT name, value FROM records WHERE run_id = ? ORDER BY name", [run_id])
    return {row["name"]: from_json(row["value"]) for row in rows}


def remove_run(store: Store, run: Run) -> None:
    with Liveness(store.path, run.uuid).held(), store.writing() as connection:
        drop_texts(store, run.id)
        for table in _RUN_TABLES:
            connection.execute(f"DELETE FROM {table} WHERE run_id = ?", [run.id])
        connection.execute("DELETE FROM runs WHERE id = ?", [run.id])
    stem = side_file(store.path, run.uuid, "")
    for leftover in stem.parent.glob(f"{stem.name}*"):
        leftover.unlink(missing_ok=True)


def _find(store: Store, name: str) -> int | None:
    if _ID.fullmatch(name):
        rows = store.rows("SELECT id FROM runs WHERE id = ?", [int(name)])
    elif last := _LAST.fullmatch(name):
        back = 0 if last[1] is None else int(last[1] or 1)
        rows = store.rows("SELECT id FROM runs ORDER BY id DESC LIMIT 1 OFFSET ?", [back])
    else:
        rows = store.rows(
            "SELECT id FROM runs WHERE ? IN (nullif(label, ''), uuid) ORDER BY id DESC LIMIT 1",
            [name],
        )
    return rows[0]["id"] if rows else None


def _status(store: Store, row: sqlite3.Row) -> str:
    if row["status"] != "running":
        return str(row["status"])
    alive = Liveness(store.path, row["uuid"]).is_alive(row["seen_on"], row["seen_at"])
    return "running" if alive else "interrupted"
