"""A private DuckDB database in memory, to which runs are attached as views."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import orjson

from runtally.analysis.duckdb import results
from runtally.analysis.duckdb.items import ItemSource
from runtally.analysis.duckdb.parquet import ParquetCache
from runtally.analysis.duckdb.results import ResultsFile
from runtally.records.runs import Run

Value = TypeVar("Value")


class Session:
    """A connection that is offline, with a temporary folder that lasts as long as it does.

    Args:
        store_path: The user's store. DuckDB never opens it, since that would break its locks.
        rebuild: Write every Parquet file anew, because one in the cache could not be read.
    """

    def __init__(self, store_path: Path, *, rebuild: bool = False) -> None:
        self._store_path = store_path
        scratch = Path(tempfile.mkdtemp(prefix="runtally-"))
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        self.cache = ParquetCache(store_path, scratch, rebuild=rebuild)
        self.duck = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": str(scratch),
            }
        )
        self.duck.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        self.duck.execute(named_sql("macros"))

    def rows(self, sql: str, parameters: Mapping[str, Any] | Sequence[Any] = ()) -> list[Any]:
        """Run SQL and fetch all its rows."""
        return self.interruptibly(lambda: self.duck.execute(sql, parameters).fetchall())

    def interruptibly(self, query: Callable[[], Value]) -> Value:
        """Call a function that runs a query, so that Ctrl-C stops it at once.

        Python sees a signal only on the main thread and outside DuckDB, so the query gets a
        thread of its own while this one waits.
        """
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(query)
            try:
                return running.result()
            except KeyboardInterrupt:
                while not wait([running], timeout=0.02).done:
                    self.duck.interrupt()
                raise

    def results_file(self, run: Run) -> ResultsFile:
        """Find or write the Parquet file of a run's results."""
        read = partial(results.read_results, self._store_path, run)
        path = self.cache.file(run, "results", results.VERSION, read)
        ((tags,),) = self.duck.execute(
            "SELECT value FROM parquet_kv_metadata(?) WHERE key = ?::blob", [path, results.TAGS_KEY]
        ).fetchall()
        return ResultsFile(path, orjson.loads(tags))

    def items_file(self, run: Run, source: ItemSource) -> str:
        """Find or write the Parquet file of a run's items, and return its path."""
        return self.cache.file(run, "items", source.cache_version, partial(source.read_table, run))


def scan(*paths: str) -> str:
    """Write SQL that reads Parquet files. `file_index` says which of them a row is from."""
    listed = ", ".join(map(results.literal, paths))
    return f"read_parquet([{listed}], hive_partitioning = false)"


def named_sql(name: str) -> str:
    """Read one of the queries in `sql/`."""
    return files(__package__).joinpath("sql", f"{name}.sql").read_text(encoding="utf-8")
