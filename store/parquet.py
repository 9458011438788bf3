"""A run's narrow columns as a disposable Parquet file, which is all that DuckDB reads."""

import contextlib
import csv
import glob
import shutil
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb

from runtally.records.runs import Run
from runtally.store.database import Store, from_json, to_json
from runtally.store.liveness import side_file

# Raise the number whenever the columns change.
_SUFFIX = ".1.parquet"
_PAGE = 50_000


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    """In memory and offline. DuckDB never opens the SQLite file: that would break its locks."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(scratch),
        }
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


def named_sql(name: str) -> str:
    return files("runtally.store").joinpath("sql", f"{name}.sql").read_text(encoding="utf-8")


def attach_run(
    duck: duckdb.DuckDBPyConnection, store: Store, run: Run, scratch: Path, *, rebuild: bool
) -> None:
    """Make the view `run_<id>`, from the cache if the run is finished and the cache has it."""
    cached = side_file(store.path, run.uuid, _SUFFIX)
    path = cached
    if rebuild or run.status != "finished" or not cached.exists():
        path = scratch / cached.name
        _build(duck, store, run, path)
        if run.status == "finished":
            _publish(path, cached)
    relation = duck.read_parquet(glob.escape(str(path)), hive_partitioning=False)
    relation.create_view(f"run_{run.id}")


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


def _publish(built: Path, cached: Path) -> None:
    partial = cached.with_name(f"{cached.name}.{uuid4().hex}")
    try:
        cached.parent.mkdir(exist_ok=True)
        shutil.copyfile(built, partial)
        partial.replace(cached)
    except OSError:
        # A folder that is read-only or full only costs the cache.
        with contextlib.suppress(OSError):
            partial.unlink()


def _rows(store: Store, run: Run) -> Iterator[tuple[Any, ...]]:
    """A row for each result and each group it feeds; the first of a result's rows is its `lead`."""
    after = (-(1 << 63), -1)
    while page := store.db.conn.execute(
        """SELECT r.position, r.system, c.key, c.name, c.fingerprint, r.status, r.steps, r.seconds,
               r.answer, ifnull(r.group_counts, r.counts), c.grp, r.counts, 1,
               r.group_counts IS NOT NULL
           FROM results AS r JOIN cases AS c USING (run_id, position)
           WHERE r.run_id = ? AND (r.position, r.system) > (?, ?)
           ORDER BY r.position, r.system LIMIT ?""",
        [run.id, *after, _PAGE],
    ).fetchall():
        after = page[-1][:2]
        for row in page:
            if row[-1]:
                for index, (group, counts) in enumerate(from_json(row[9]).items()):
                    share = None if row[11] is None else to_json(counts)
                    yield (*row[:10], group, share, int(index == 0))
            else:
                yield row[:-1]
