"""Copying runs and decisions between stores. Both are known by UUID, so none is copied twice."""

import contextlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from runtally.plugin.files.outputs import replacing
from runtally.records.decisions import Decision
from runtally.records.errors import StoreError
from runtally.records.runs import FOREIGN, Run
from runtally.store.database import Store, open_store
from runtally.store.decisions import decision_of
from runtally.store.liveness import Liveness
from runtally.store.removal import delete_rows
from runtally.store.runs import RUN_TABLES, copied_columns, read_run, require_present, run_ids
from runtally.store.texts import read_text

_SQLITE_HEADER = b"SQLite format 3\0"
_PAGE = 10_000


def is_sqlite(path: Path) -> bool:
    """Tell whether a file begins as an SQLite database does.

    Never call it on a store that is open: closing a file drops all of the process's locks on it.
    """
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    return False


def write_store(store_path: Path, runs: Sequence[Run], target: Path) -> int:
    """Write a new store at `target` with these runs and the decisions on their texts.

    Returns:
        The number of decisions in it.
    """
    with replacing(target) as partial, open_store(partial, create=True) as into:
        for run in runs:
            with open_store(run.source or store_path, read_only=True) as source:
                _copy_run(source, into, run)
                texts = source.rows("SELECT sha256 FROM run_texts WHERE run_id = ?", [run.id])
                _copy_decisions(source, into, {row[0] for row in texts})
        return int(into.rows("SELECT count(*) FROM decisions")[0][0])


def merge_store(file: Path, store_path: Path) -> tuple[list[str], list[Decision]]:
    """Copy the runs and decisions of `file` into the store, except runs that are still running.

    Returns:
        The UUIDs of those runs, including any that the store already had; and the decisions that
        it did not have.

    Raises:
        StoreError: The file is not a sound store.
    """
    with open_store(file, read_only=True) as source:
        if (verdict := source.rows("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise StoreError(f"is damaged: {verdict}", where=file, hint="Export it again.")
        runs = [read_run(source, run_id) for run_id in reversed(run_ids(source))]
        stopped = [run for run in runs if run.status != "running"]
        for run in runs:
            if run.status == "running":
                logging.getLogger("runtally").warning(
                    "Run %d of %s is still running, and was left out.", run.id, file.name
                )
        for run in stopped:
            _ = run.metrics  # One that cannot be scored would spoil the list of runs for good.
        with open_store(store_path, create=True) as into:
            added = _copy_decisions(source, into, None)
            for run in stopped:
                _copy_run(source, into, run)
    return [run.uuid for run in stopped], added


def _copy_run(source: Store, into: Store, run: Run) -> None:
    """Copy a run in one transaction, unless `into` has a copy of it that got at least as far."""
    known = into.rows("SELECT id FROM runs WHERE uuid = ?", [run.uuid])
    ours = read_run(into, known[0]["id"]) if known else None
    if ours and not _is_behind(ours, run):
        return
    lock = Liveness(into.path, run.uuid).held() if ours else contextlib.nullcontext()
    with lock, source.snapshot(), into.writing() as connection:
        columns = copied_columns(into, "runs")
        require_present(source, run)
        (row,) = source.rows(f"SELECT {columns} FROM runs WHERE id = ?", [run.id])
        header = dict(row) | {"status": run.status, "seal": FOREIGN}
        if ours:
            delete_rows(into, ours.id)
            header |= {"id": ours.id, "label": ours.label, "note": ours.note}
        sql = f"""INSERT INTO runs ({", ".join(header)}) VALUES ({", ".join("?" * len(header))})
                  ON CONFLICT DO NOTHING"""
        inserted = connection.execute(sql, tuple(header.values()))
        if inserted.rowcount:  # Unless another process has just imported it.
            new_id = inserted.lastrowid
            for table in RUN_TABLES:
                columns = copied_columns(into, table)
                select = f"SELECT ?, {columns} FROM {table} WHERE run_id = ?"
                _copy_rows(source, select, [new_id, run.id], into, f"{table} (run_id, {columns})")
            _copy_texts(source, into, run)


def _is_behind(ours: Run, theirs: Run) -> bool:
    """Tell whether our copy of a run has stopped unfinished, and theirs got further."""
    stopped = ours.status in ("interrupted", "failed")
    return stopped and (theirs.status == "finished" or theirs.done > ours.done)


def _copy_texts(source: Store, into: Store, run: Run) -> None:
    for (name,) in source.rows("SELECT sha256 FROM run_texts WHERE run_id = ?", [run.id]):
        if not into.rows("SELECT 1 FROM texts WHERE sha256 = ?", [name]):
            read_text(source, name)  # A damaged text would stand in for the sound one for good.
            select = "SELECT sha256, part, zstd FROM texts WHERE sha256 = ?"
            _copy_rows(source, select, [name], into, "texts (sha256, part, zstd)")


def _copy_decisions(source: Store, into: Store, subjects: set[str] | None) -> list[Decision]:
    """Copy the decisions on these texts, or all if `subjects` is None, and return the new ones."""
    columns = copied_columns(into, "decisions")
    rows = source.rows(f"SELECT {columns} FROM decisions ORDER BY id")
    with into.writing():
        known = {uuid for (uuid,) in into.rows("SELECT uuid FROM decisions")}
        wanted = [row for row in rows if subjects is None or row["subject"] in subjects]
        new = [row for row in wanted if row["uuid"] not in known]
        into.insert(f"decisions ({columns})", [tuple(row) for row in new])
        return [decision_of(row) for row in new]


def _copy_rows(source: Store, select: str, parameters: Any, into: Store, table: str) -> None:
    cursor = source.db.conn.execute(select, parameters)
    while page := cursor.fetchmany(_PAGE):
        into.insert(table, page)
