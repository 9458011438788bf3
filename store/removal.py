"""Deleting runs, and giving their space back, even on a disk that is full."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from runtally.records.errors import DiskFull
from runtally.records.runs import Run
from runtally.store.database import Store, store_error
from runtally.store.liveness import Liveness
from runtally.store.runs import RUN_TABLES, open_runs
from runtally.store.texts import drop_texts
from runtally.store.work_files import drop_analysis_cache

Value = TypeVar("Value")

_INCREMENTAL = 2  # A value of `PRAGMA auto_vacuum`.
_MOST_PAGES = 4096
_MAP_BYTES = 10  # For each page, in the pointer map and the list of free pages.
_MEGABYTE = 1_000_000
# A deletion also changes pages that the run shares with others: some in each table and index.
_SHARED_PAGES, _PAGES_FOR_A_TEXT = 48, 3


def remove_run(store: Store, run: Run, is_spared: Callable[[], bool] = lambda: False) -> bool:
    """Delete a run in one transaction, and return whether it went.

    Args:
        store: The store.
        run: The run.
        is_spared: Asked once nobody else can write. If it says so, the run stays.

    Raises:
        StoreError: A process is working on it.
        DiskFull: There is no room for SQLite's journal. The message says how much it needs.
    """

    def delete() -> bool:
        with Liveness(store.path, run.uuid).held(), store.writing():
            if is_spared():
                return False
            delete_rows(store, run.id)
        drop_analysis_cache(store.path, run.uuid)
        return True

    return _with_room(store, delete, f"removing run {run.id}", lambda: _journal_bytes(store, run))


def delete_rows(store: Store, run_id: int) -> None:
    """Delete a run's rows, and the texts that only it uses, in the caller's transaction."""
    drop_texts(store, run_id)
    for table in RUN_TABLES:
        store.db.conn.execute(f"DELETE FROM {table} WHERE run_id = ?", [run_id])
    store.db.conn.execute("DELETE FROM runs WHERE id = ?", [run_id])


def drop_cached_answers(store: Store) -> None:
    """Delete every model's cached answers."""

    def delete() -> None:
        with store.writing() as connection:
            connection.execute("DELETE FROM cache")

    _with_room(store, delete, "removing the cached answers", lambda: _shared_bytes(store))


def shrink(store: Store) -> None:
    """Cut the free pages off the file, if it is one that can shrink in place.

    Raises:
        DiskFull: There is no room even for a small step. The message says how much it needs.
    """

    def cut(pages: int) -> None:
        # Unlike `execute`, this runs the pragma to its end.
        store.db.conn.executescript(f"PRAGMA incremental_vacuum({pages})")

    # Each step needs room for its journal, which the smaller steps before it have made.
    pages = 1
    while _pragma(store, "auto_vacuum") == _INCREMENTAL and _pragma(store, "freelist_count"):
        try:
            with _reporting_errors(store):
                cut(pages)
            pages = min(2 * pages, _MOST_PAGES)
        except DiskFull:
            pages = max(pages // 4, 1)
            _with_room(store, lambda: cut(1), "shrinking the store", lambda: _shared_bytes(store))


def rewrite_if_old(store: Store) -> None:
    """Shrink a file that cannot shrink in place, by rewriting it as one that can.

    Nothing is done while a run is running, since a large file would keep it waiting too long.

    Raises:
        DiskFull: There is no room for the copy. The message says how much it needs.
    """
    free = _pragma(store, "freelist_count")
    if not free or _pragma(store, "auto_vacuum") == _INCREMENTAL:
        return
    if any(status == "running" for _, status, _ in open_runs(store)):
        logging.getLogger("runtally").warning(
            "This older store cannot shrink while a run is running. Run 'runtally prune' later."
        )
        return
    try:
        with _reporting_errors(store):
            store.db.conn.executescript("PRAGMA auto_vacuum = incremental; VACUUM")
    except DiskFull as error:
        used = _pragma(store, "page_count") - free + _SHARED_PAGES
        needed = _megabytes(used * _pragma(store, "page_size"))
        raise DiskFull(
            "what was removed is gone, and later runs will use its space, but this older store"
            f" needs {needed} free, both beside it and in TMPDIR, to shrink",
            where=store.path,
            hint="Then run 'runtally prune'.",
        ) from error


def _with_room(
    store: Store, change: Callable[[], Value], what: str, needed: Callable[[], int]
) -> Value:
    """Make a change. If the disk is full, drop the cache for analysis, and try once more.

    Raises:
        DiskFull: It still is. The message says that `what` needs so many bytes.
    """
    # Some builds of SQLite blank every freed page, and so journal it. `shrink` cuts them off.
    store.db.conn.execute("PRAGMA secure_delete = fast")
    with suppress(DiskFull), _reporting_errors(store):
        return change()
    drop_analysis_cache(store.path)
    try:
        with _reporting_errors(store):
            return change()
    except DiskFull as error:
        message = f"the disk is full, and {what} needs up to {_megabytes(needed())} for a moment"
        raise DiskFull(message, where=store.path, hint="Free that much, and try again.") from error


def _shared_bytes(store: Store) -> int:
    """Estimate the journal of a change that frees whole pages: SQLite keeps a map of them all."""
    return _SHARED_PAGES * _pragma(store, "page_size") + _MAP_BYTES * _pragma(store, "page_count")


def _journal_bytes(store: Store, run: Run) -> int:
    """Estimate, from above, the size of the journal that deleting a run writes."""
    page = _pragma(store, "page_size")
    size = _shared_bytes(store)
    for table in RUN_TABLES:
        columns = store.db.table(table).columns_dict
        row = " + ".join(f"ifnull(length(CAST({name} AS BLOB)), 0) + 2" for name in columns)
        # Pages may be half empty, and an index repeats part of each row.
        sql = f"SELECT 3 * total(min({row}, ?)), count(*) FROM {table} WHERE run_id = ?"
        ((own, rows),) = store.rows(sql, [page, run.id])
        size += int(own) + (rows * _PAGES_FOR_A_TEXT * page if table == "run_texts" else 0)
    return min(size, (_pragma(store, "page_count") + _SHARED_PAGES) * page)


def _megabytes(size: int) -> str:
    return f"{size // _MEGABYTE + 1:,} MB"


def _pragma(store: Store, name: str) -> int:
    return int(store.rows(f"PRAGMA {name}")[0][0])


@contextmanager
def _reporting_errors(store: Store) -> Iterator[None]:
    """Turn SQLite's errors into ours here, so that `DiskFull` can be caught."""
    try:
        yield
    except sqlite3.Error as error:
        raise store_error(store.path, error) from error
