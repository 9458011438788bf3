"""The cache of Parquet files beside the store. Deleting it changes no result."""

import contextlib
import glob
import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

import pyarrow as pa

from runtally.plugin.files.outputs import write_files
from runtally.records.errors import DiskFull, InputError
from runtally.records.runs import Run
from runtally.store.liveness import work_file

# A table's schema, and its rows in parts.
TableParts = tuple[pa.Schema, Iterable[pa.Table]]

_CHECKSUM_SUFFIX = ".sum"
_ROWS_A_GROUP = 100_000


class ParquetCache:
    """Finds a run's Parquet files, and writes those that are missing, stale or damaged.

    Args:
        store_path: The user's store, beside which the files of finished runs are kept.
        scratch: A temporary folder, for the files that cannot be kept.
        rebuild: Trust no file that is there already.
    """

    def __init__(self, store_path: Path, scratch: Path, *, rebuild: bool = False) -> None:
        self._store_path, self._scratch, self.rebuild = store_path, scratch, rebuild

    def file(self, run: Run, kind: str, version: str, read: Callable[[], TableParts]) -> str:
        """Return the path of one of a run's tables, escaped as DuckDB's patterns need it.

        Args:
            run: The run that the table describes.
            kind: `results` or `items`.
            version: Anything that changes when `read` would give other columns or rows.
            read: Makes the table, if the cache does not have it.
        """
        path = cached = work_file(self._store_path, run.uuid, f".{kind}.parquet")
        # A store that is restored from a copy can finish the same run again, with other results.
        identity = f"{cached.name} {version} {run.finished_at}"
        # A link in someone else's folder must not make us write outside it.
        keeps = run.status == "finished" and run.source is None and not cached.parent.is_symlink()
        if self.rebuild or not (keeps and _is_sound(cached, identity)):
            # An exported store may hold another state of a run that is in the user's own.
            path = self._scratch / f"{run_key(run)}.{kind}.parquet"
            _write(path, *read())
            if keeps:
                _publish(path, cached, identity)
        return glob.escape(str(path))


def run_key(run: Run) -> str:
    """Name a run in SQL and in file names, apart from its copies in other stores."""
    return hashlib.sha1(f"{run.uuid} {run.name}".encode(errors="replace")).hexdigest()[:16]


def _write(path: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
    from pyarrow.parquet import ParquetWriter  # Most commands find the file in the cache.

    # Small parts are gathered, since each write makes a row group, and many are slow to read.
    waiting: list[pa.Table] = []
    rows = 0
    with path.open("wb") as file, ParquetWriter(file, schema, compression="zstd") as writer:
        for part in parts:
            waiting.append(part)
            if (rows := rows + part.num_rows) >= _ROWS_A_GROUP:
                writer.write_table(pa.concat_tables(waiting))
                waiting, rows = [], 0
        if waiting:
            writer.write_table(pa.concat_tables(waiting))


def _checksum(file: Path, identity: str) -> bytes:
    """Hash a file with what it stands for. In Parquet, a flipped bit is just a wrong number."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.sha1(identity.encode())).digest()


def _is_sound(cached: Path, identity: str) -> bool:
    recorded = cached.with_suffix(_CHECKSUM_SUFFIX)
    try:
        return cached.is_file() and recorded.read_bytes() == _checksum(cached, identity)
    except OSError:
        return False


def _publish(built: Path, cached: Path, identity: str) -> None:
    # A folder that is read-only or full only costs the cache.
    with contextlib.suppress(OSError, InputError, DiskFull):
        checksum = _checksum(built, identity)
        write_files({cached: built.read_bytes(), cached.with_suffix(_CHECKSUM_SUFFIX): checksum})
