"""Listing, reading and editing whole runs."""

import contextlib
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import Any, get_args
from uuid import UUID

from runtally.records.cases import ALL, RULE_RECORD, rule_record
from runtally.records.errors import InputError, StoreError
from runtally.records.metrics import Metric, score
from runtally.records.runs import (
    IMPORTED,
    GroupInfo,
    Input,
    Layout,
    Provenance,
    Run,
    RunStatus,
    System,
)
from runtally.records.search import holds_words
from runtally.store.database import Store, from_json
from runtally.store.liveness import Liveness
from runtally.store.tallies import read_tallies

LIST_RUNS_HINT = "'runtally runs' lists them."
RUN_TABLES = ("results", "cases", "tallies", "tasks", "records", "run_texts", "inputs", "systems")
# These belong to the store that holds a row, not to the row.
_LOCAL = ("id", "run_id", "baseline")


def run_ids(store: Store, search: str = "") -> list[int]:
    """List the ids of the runs, newest first.

    Each word of `search` must occur in a run's id, evaluator, status, label, note or systems.
    """
    rows = store.rows(
        """SELECT id, uuid, status, seen_on, seen_at,
               id || ' ' || evaluator || ' ' || label || ' ' || note || ' ' || ifnull(
                   (SELECT group_concat(name, ' ') FROM systems WHERE run_id = id), '') AS words
           FROM runs ORDER BY id DESC"""
        if search
        else "SELECT id FROM runs ORDER BY id DESC"
    )
    return [
        row["id"]
        for row in rows
        if not search or holds_words(f"{row['words']} {_true_status(store, row)}", search)
    ]


def open_runs(store: Store) -> list[tuple[int, str, int]]:
    """List the id, true status and number of results of each run that has recorded no end."""
    rows = store.rows(
        "SELECT id, uuid, status, seen_on, seen_at, done FROM runs WHERE status = 'running'"
    )
    return [(row["id"], _true_status(store, row), row["done"]) for row in rows]


def read_run(store: Store, run_id: int) -> Run:
    """Read a run's header and its sums, but not its results.

    Raises:
        InputError: There is no such run.
        StoreError: Its stored values are damaged.
    """
    try:
        return _validated(_read_run(store, run_id))
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        hint = "Restore a copy, or save the other runs with 'runtally export'."
        raise StoreError(f"run {run_id} is damaged", where=store.path, hint=hint) from error


def _validated(run: Run) -> Run:
    """Return the run if its values have the right form, and raise if they do not.

    SQLite notices damage to its own structure, but not to the values that it holds.
    """
    UUID(run.uuid)
    datetime.fromisoformat(run.started_at).astimezone()
    layout = run.layout
    ones = dict.fromkeys(layout.counts, 1)
    for metric in layout.metrics:
        score(metric, "", {ALL: ones})
    texts = (run.evaluator, run.label, run.note, run.provenance.folder, *run.systems, *run.warnings)
    if not (
        run.status in get_args(RunStatus)
        and all(isinstance(text, str) for text in texts)
        and all(isinstance(table, dict) for table in (run.options, layout.settings))
        and all(isinstance(system.info, dict) for system in layout.systems)
        and all(len(tally.counts) == len(layout.counts) for tally in run.tallies)
    ):
        raise ValueError("a value has the wrong form")
    return run


def _read_run(store: Store, run_id: int) -> Run:
    with store.snapshot():
        rows = store.rows("SELECT * FROM runs WHERE id = ?", [run_id])
        if not rows:
            raise InputError(f"there is no run '{run_id}'", hint=LIST_RUNS_HINT)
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
        status = _true_status(store, row)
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
        baseline=bool(row["baseline"]),
        seal=row["seal"],
    )


def read_runs(store: Store, ids: Sequence[int]) -> list[Run]:
    """Read several runs, leaving out any that was removed since its id was listed."""
    found = []
    for run_id in ids:
        with contextlib.suppress(InputError):
            found.append(read_run(store, run_id))
    return found


def read_inputs(store: Store, run_id: int) -> list[Input]:
    """List the files that a run read, in the order of their paths."""
    rows = store.rows("SELECT path, sha256 FROM inputs WHERE run_id = ? ORDER BY path", [run_id])
    return [Input(*row) for row in rows]


def imported_run(store: Store, sha256: str) -> Run | None:
    """Find a finished run that was imported from a file with this hash, if there is one."""
    rows = store.rows(
        """SELECT id FROM runs JOIN inputs ON run_id = id
           WHERE sha256 = ? AND status = 'finished' AND json_extract(options, ?) IS NOT NULL""",
        [sha256, f'$."{IMPORTED}"'],
    )
    return read_run(store, rows[0]["id"]) if rows else None


def read_all_records(store: Store, evaluator: str, name: str) -> list[Any]:
    """Return the distinct records of this name among an evaluator's runs."""
    sql = """SELECT DISTINCT value FROM records JOIN runs ON runs.id = run_id
             WHERE name = ? AND evaluator = ?"""
    return [from_json(row["value"]) for row in store.rows(sql, [name, evaluator])]


def read_records(store: Store, run_id: int) -> dict[str, Any]:
    """Read a run's `Batch.records`, by name."""
    rows = store.rows("SELECT name, value FROM records WHERE run_id = ? ORDER BY name", [run_id])
    return {row["name"]: from_json(row["value"]) for row in rows}


def read_rules(store: Store, run_id: int, system: str) -> dict[str, str]:
    """Read the rules by which a system was judged, by group. See `rule_record`."""
    rows = store.rows(
        "SELECT name, value FROM records WHERE run_id = ? AND name GLOB ?",
        [run_id, f"{RULE_RECORD}*"],
    )
    entries = {row["name"]: from_json(row["value"]) for row in rows}
    return {
        entry["group"]: entry["rule"]
        for name, entry in entries.items()
        if name in rule_record(system, entry["group"], entry["rule"])
    }


def copied_columns(store: Store, table: str) -> str:
    """List, for SQL, the columns of a table that a copy of its rows takes over."""
    return ", ".join(name for name in store.db.table(table).columns_dict if name not in _LOCAL)


def require_present(store: Store, run: Run) -> None:
    """Raise `InputError` if a run was removed while it was being read, page by page."""
    if not store.rows("SELECT 1 FROM runs WHERE uuid = ?", [run.uuid]):
        raise InputError(f"run {run.name} has been removed meanwhile")


def edit_run(
    store: Store, run: Run, label: str | None, note: str | None, baseline: bool | None
) -> None:
    """Set a run's label, note and baseline mark. Each that is None stays as it is.

    An evaluator has one baseline, so marking a run unmarks the one before.
    """
    with store.writing() as connection:
        if baseline:
            connection.execute("UPDATE runs SET baseline = 0 WHERE evaluator = ?", [run.evaluator])
        connection.execute(
            """UPDATE runs SET label = ifnull(?, label), note = ifnull(?, note),
                   baseline = ifnull(?, baseline) WHERE id = ?""",
            [label, note, baseline, run.id],
        )


def _true_status(store: Store, row: sqlite3.Row) -> str:
    """Return the stored status, or `interrupted` for a running run whose process is gone."""
    if row["status"] != "running":
        return str(row["status"])
    alive = Liveness(store.path, row["uuid"]).is_alive(row["seen_on"], row["seen_at"])
    return "running" if alive else "interrupted"
