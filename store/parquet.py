"""A run's narrow columns as a disposable Parquet file, which is all that DuckDB reads."""

import contextlib
import csv
import glob
import hashlib
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID

import duckdb

from runtally.inputs.outputs import write_files
from runtally.records.cases import NO_GROUP
from runtally.records.errors import InputError
from runtally.records.runs import Run
from runtally.store.database import Store, from_json, open_holder, to_json
from runtally.store.liveness import side_file

Value = TypeVar("Value")

# Raise the number whenever the columns change.
_SUFFIX = ".2.parquet"
_CHECKSUM = ".sum"
_PAGE = 50_000
# A result's groups and tags are one text, cut by these control codes. The SQL knows the first.
_BETWEEN_PLACES, _WITHIN_PLACE = "\x1f", "\x1e"


def scratch_folder(owner: object) -> Path:
    """It goes when its owner does."""
    folder = Path(tempfile.mkdtemp(prefix="runtally-"))
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return folder


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    """In memory and offline. DuckDB never opens the SQLite file: that would break its locks."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(scratch),
        }
    )
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    connection.execute(named_sql("macros"))
    return connection


def interruptible(duck: duckdb.DuckDBPyConnection, query: Callable[[], Value]) -> Value:
    """Run a query so that Ctrl-C stops it at once.

    Python sees a signal only on the main thread and outside DuckDB, so the query gets a thread
    of its own while this one waits.
    """
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(query)
        try:
            return running.result()
        except KeyboardInterrupt:
            while not wait([running], timeout=0.02).done:
                duck.interrupt()
            raise


def named_sql(name: str) -> str:
    return files("runtally.store").joinpath("sql", f"{name}.sql").read_text(encoding="utf-8")


def place(tag: str | None, value: str) -> str:
    """How the column `places` spells a tag's value, or with no tag a group."""
    return f"{tag or ''}{_WITHIN_PLACE}{value}".replace(_BETWEEN_PLACES, " ")


def read_place(text: str) -> tuple[str | None, str]:
    tag, _, value = text.partition(_WITHIN_PLACE)
    return tag or None, value


def view_name(run: Run) -> str:
    return f"run_{UUID(run.uuid).hex}"


def run_file(
    duck: duckdb.DuckDBPyConnection, home: Path, run: Run, scratch: Path, *, rebuild: bool = False
) -> str:
    """Its path as DuckDB takes it: in the cache, if the run is finished and the cache has it."""
    path = cached = side_file(home, run.uuid, _SUFFIX)
    # A link in someone else's folder must not make us write outside it.
    keeps = run.status == "finished" and run.source is None and not cached.parent.is_symlink()
    if rebuild or not (keeps and _is_sound(cached, run)):
        path = scratch / cached.name
        with open_holder(home, run) as store:
            _build(duck, store, run, path)
        if keeps:
            _publish(path, cached, run)
    return glob.escape(str(path))


def _build(duck: duckdb.DuckDBPyConnection, store: Store, run: Run, target: Path) -> None:
    spool = target.with_suffix(".csv")
    with spool.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(_rows(store, run))
    columns = "".join(f", counts[{n + 1}] AS count_{n}" for n in range(len(run.layout.counts)))
    sql = named_sql("read_spool").replace("/* counts */", columns)
    duck.sql(sql, params={"path": glob.escape(str(spool))}).write_parquet(
        str(target), compression="zstd"
    )
    spool.unlink()


def _checksum(file: Path, run: Run) -> bytes:
    """Hash a Parquet file, which has no check of its own, with the identity of its run.

    The time of finishing is part of that identity: a store that is restored from a copy can
    finish the same run again, with other results.
    """
    identity = f"{file.name} {run.finished_at}".encode()
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.sha1(identity)).digest()


def _is_sound(cached: Path, run: Run) -> bool:
    recorded = cached.with_suffix(_CHECKSUM)
    try:
        return cached.is_file() and recorded.read_bytes() == _checksum(cached, run)
    except OSError:
        return False


def _publish(built: Path, cached: Path, run: Run) -> None:
    # A folder that is read-only or full only costs the cache.
    with contextlib.suppress(OSError, InputError):
        checksum = _checksum(built, run)
        write_files({cached: built.read_bytes(), cached.with_suffix(_CHECKSUM): checksum})


def _rows(store: Store, run: Run) -> Iterator[tuple[Any, ...]]:
    """A row for each result and each group it feeds; the first of a result's rows is its `lead`."""
    after = (-(1 << 63), -1)
    while page := store.db.conn.execute(
        """SELECT r.position, r.system, c.key, c.name, c.fingerprint, r.status, r.steps, r.seconds,
               r.answer, ifnull(r.group_counts, r.counts), c.grp, r.counts, 1,
               c.tags, r.group_counts IS NOT NULL
           FROM results AS r JOIN cases AS c USING (run_id, position)
           WHERE r.run_id = ? AND (r.position, r.system) > (?, ?)
           ORDER BY r.position, r.system LIMIT ?""",
        [run.id, *after, _PAGE],
    ).fetchall():
        after = page[-1][:2]
        for row in page:
            if row[-1]:
                shares = from_json(row[9])
                places = _places(row[13], *shares)
                for index, (group, counts) in enumerate(shares.items()):
                    share = None if row[11] is None else to_json(counts)
                    yield (*row[:10], group, share, int(index == 0), places)
            else:
                yield (*row[:13], _places(row[13], row[10]))


@lru_cache(maxsize=4096)
def _places(tags: str | None, *groups: str) -> str:
    found = [place(None, group) for group in groups if group != NO_GROUP]
    for tag, values in (from_json(tags) or {}).items():
        found += [place(tag, value) for value in (values if isinstance(values, list) else [values])]
    return _BETWEEN_PLACES.join(found)
