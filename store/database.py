"""Finding, checking, opening and migrating the SQLite file."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import orjson
from sqlite_utils import Database

from runtally.migrations import APPLICATION_ID, STEPS, migrations
from runtally.records.errors import DiskFull, StoreError
from runtally.records.runs import Run
from runtally.records.search import fold

DEFAULT_PATH = Path(".runtally", "runs.db")
_BUSY_SECONDS = 60
_ROWS_PER_STATEMENT = 100
_OTHER_FILE_HINT = "Choose another file with --db; this one was not changed."
_RESTORE_HINT = "Restore a copy, or save what is left with the sqlite3 shell's .recover."
_DAMAGE_MESSAGES = ("Could not decode", "no such column", "no such table", "malformed")
_DISK_FULL_CODES = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_FSYNC")
_HINTS = {
    "SQLITE_NOTADB": _OTHER_FILE_HINT,
    "SQLITE_CORRUPT": _RESTORE_HINT,
    "SQLITE_IOERR": "The disk may be full, or your quota used up.",
    "SQLITE_FULL": "Free some disk space, for example with 'runtally prune'.",
    "SQLITE_READONLY": "Make the file and its folder writable, or choose another with --db.",
    "SQLITE_CANTOPEN": "Check the path and its permissions.",
    "SQLITE_BUSY": "Another program is holding it; try again when that has finished.",
}


def to_json(value: object) -> str:
    """Encode a value for a JSON column."""
    return orjson.dumps(value).decode()


def from_json(text: str | None) -> Any:
    """Decode a JSON column. SQL's NULL gives None."""
    return None if text is None else orjson.loads(text)


def find_store(given: str | os.PathLike[str] | None, folder: Path) -> Path:
    """Return the absolute path of the store to use, which need not exist yet.

    That is `given`, else `$RUNTALLY_DB`, else the nearest `.runtally/runs.db` in `folder` or above
    it, else that path in `folder`.
    """
    chosen = given or os.environ.get("RUNTALLY_DB")
    if chosen:
        return (folder / Path(chosen).expanduser()).resolve()
    candidates = (parent / DEFAULT_PATH for parent in (folder, *folder.parents))
    return next((path for path in candidates if path.is_file()), folder / DEFAULT_PATH).resolve()


@dataclass(frozen=True)
class Store:
    """An open store. It belongs to the thread that opened it."""

    path: Path
    db: Database

    def rows(self, sql: str, parameters: Any = ()) -> list[sqlite3.Row]:
        """Run a query and return all its rows, whose columns can be read by name."""
        # Fetched whole: a half-read cursor would lock writers out.
        cursor = self.db.conn.cursor()
        cursor.row_factory = sqlite3.Row
        return list(cursor.execute(sql, parameters).fetchall())

    def insert(self, into: str, rows: Sequence[Sequence[Any]], clause: str = "") -> None:
        """Insert rows, many with each statement.

        `executemany` is slower, since it competes with a run's threads for the GIL at each row.

        Args:
            into: The table and its columns, as in `texts (sha256, part, zstd)`.
            rows: The values, in the order of those columns.
            clause: SQL to follow the values, such as `ON CONFLICT DO NOTHING`.
        """
        columns = list(zip(*rows, strict=True))
        # Binding None is several times slower than binding a value, so empty columns are spelt out.
        marks = ["NULL" if column.count(None) == len(rows) else "?" for column in columns]
        bound = [column for column, mark in zip(columns, marks, strict=True) if mark == "?"]
        values = list(chain.from_iterable(zip(*bound, strict=True)))
        row = f"({', '.join(marks)})"
        for start in range(0, len(rows), _ROWS_PER_STATEMENT):
            count = min(_ROWS_PER_STATEMENT, len(rows) - start)
            sql = f"INSERT INTO {into} VALUES {', '.join([row] * count)} {clause}"
            self.db.conn.execute(sql, values[start * len(bound) : (start + count) * len(bound)])

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Hold the write lock for a transaction, which is committed unless the block raises."""
        # A deferred transaction that reads and then writes fails at once, despite the time-out.
        self.db.conn.execute("BEGIN IMMEDIATE")
        with self.db.conn:
            yield self.db.conn

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Make all reads in the block see one state of the store, even while a run is written."""
        self.db.conn.execute("BEGIN")
        with self.db.conn:
            yield


@contextmanager
def open_store(path: Path, *, create: bool = False, read_only: bool = False) -> Iterator[Store]:
    """Open a store for the length of the block, migrating it if it is older.

    Args:
        path: The file, as an absolute path.
        create: Make it if it is missing. Otherwise a missing store reads as an empty one.
        read_only: Never change it. If it is older, a copy in memory is migrated and read.

    Raises:
        StoreError: It is not a store, is damaged, or is from a newer version. Any SQLite error in
            the block becomes one too.
    """
    try:
        if path.is_dir():
            raise StoreError("is a folder, not a store", where=path, hint=_OTHER_FILE_HINT)
        if not (path.exists() and _holds_store(path)):
            if create:
                _make_folder(path)
            connection = _connect(path, "rwc") if create else sqlite3.connect(":memory:")
        else:
            connection = _connect(path, "ro" if read_only else "rw")
        with ExitStack() as connections:
            store = _prepare(path, connections.enter_context(closing(connection)))
            try:
                _migrate(store)
            except sqlite3.OperationalError as error:
                if _error_name(error) not in ("SQLITE_READONLY", "SQLITE_CANTOPEN"):
                    raise
                # An older store that may not be written is still read, through a copy.
                copy = connections.enter_context(closing(sqlite3.connect(":memory:")))
                connection.backup(copy)
                store = _prepare(path, copy)
                _migrate(store)
                copy.execute("PRAGMA query_only = true")
            yield store
    except sqlite3.Error as error:
        raise store_error(path, error) from error
    except orjson.JSONDecodeError as error:
        raise StoreError("holds a damaged value", where=path, hint=_RESTORE_HINT) from error


def open_store_of(store_path: Path, run: Run) -> AbstractContextManager[Store]:
    """Open the store that holds a run: the user's own, or an exported one, which is only read."""
    return open_store(run.source or store_path, read_only=run.source is not None)


def store_error(path: Path, error: sqlite3.Error) -> StoreError:
    """Turn SQLite's error into one that names the file and says what to do."""
    code = _error_name(error)
    if str(error).startswith(_DAMAGE_MESSAGES):
        return StoreError(f"is damaged ({str(error)[:60]})", where=path, hint=_RESTORE_HINT)
    message = "is not a runtally store" if code == "SQLITE_NOTADB" else str(error)
    # SQLite reports a quota as a failed write, and NFS may do so only when the file is synced.
    kind = DiskFull if _error_name(error, 3) in _DISK_FULL_CODES else StoreError
    return kind(message, where=path, hint=_HINTS.get(code, ""))


def _error_name(error: sqlite3.Error, words: int = 2) -> str:
    """Return the first words of SQLite's name for an error, or '' if Python itself raised it."""
    return "_".join(getattr(error, "sqlite_errorname", "").split("_")[:words])


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode={mode}", uri=True, timeout=_BUSY_SECONDS)


def _prepare(path: Path, connection: sqlite3.Connection) -> Store:
    connection.execute("PRAGMA trusted_schema = off")  # The file may be a stranger's.
    # SQLite's own LIKE and lower() know only ASCII.
    connection.create_function("fold", 1, fold, deterministic=True)
    return Store(path, Database(connection, execute_plugins=False))


def _make_folder(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        message = f"cannot be created: {error.strerror}"
        raise StoreError(message, where=path, hint="Choose another place with --db.") from error


def _holds_store(path: Path, mode: str = "ro") -> bool:
    """Return True for a store and False for an empty file, and raise for anything else.

    The file is opened read-only, so that another program's database stays as it is.
    """
    try:
        with closing(_connect(path, mode)) as connection:
            connection.execute("BEGIN")  # No writer can change the size until this ends.
            mark, tables, pages, page_size = connection.execute(
                """SELECT application_id, (SELECT count(*) FROM sqlite_master),
                       page_count, page_size
                   FROM pragma_application_id, pragma_page_count, pragma_page_size"""
            ).fetchone()
            size = path.stat().st_size
    except UnicodeDecodeError as error:  # SQLite's complaint quotes the damaged schema.
        raise StoreError("is damaged", where=path, hint=_RESTORE_HINT) from error
    except sqlite3.OperationalError as error:
        if mode == "ro" and _error_name(error, 3) == "SQLITE_READONLY_ROLLBACK":
            return _holds_store(path, "rw")  # A killed writer left a journal to roll back.
        raise
    if mark == APPLICATION_ID:
        # SQLite misses whole pages, but fills a last page that was cut with zeros.
        if size % page_size and size < pages * page_size:
            message = f"is cut short: it has {size} of {pages * page_size} bytes"
            raise StoreError(message, where=path, hint="Copy or export it again.")
        return True
    # SQLite takes a file of one byte for an empty database.
    if mark or tables or size == 1:
        raise StoreError("is not a runtally store", where=path, hint=_OTHER_FILE_HINT)
    return False


def _migrate(store: Store) -> None:
    """Apply the migrations that the store lacks, or refuse it if it has one that we do not know."""
    known = {step.__name__ for step in STEPS}
    try:
        applied = {migration.name for migration in migrations.applied(store.db)}
    except KeyError as error:
        raise StoreError("is damaged", where=store.path, hint=_RESTORE_HINT) from error
    if unknown := applied - known:
        raise StoreError(
            f"was written by a newer runtally (it has the migration {min(unknown)})",
            where=store.path,
            hint="Upgrade runtally; the file was not changed.",
        )
    if known - applied:
        # Larger pages suit rows of some hundred bytes. Only a new file takes this up.
        store.db.conn.execute("PRAGMA page_size = 16384")
        if not applied:
            # The file can then shrink in place, which a full disk and other writers both need.
            store.db.conn.execute("PRAGMA auto_vacuum = incremental")
        with store.writing():
            migrations.apply(store.db)
