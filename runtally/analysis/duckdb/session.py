"""A private DuckDB database in memory, to which runs are attached as views."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import orjson

from runtally.analysis.duckdb import results
from runtally.analysis.duckdb.items import ItemSource
from runtally.analysis.duckdb.parquet import ParquetCache
from runtally.analysis.duckdb.results import ResultsFile
from runtally.records.errors import StoreError
from runtally.records.runs import Run
from runtally.store.database import open_store_of
from runtally.store.runs import read_rules

Value = TypeVar("Value")

_MEMORY = "160MB"


class Session:
    """A connection that is offline, with a temporary folder that lasts as long as it does.

    Args:
        store_path: The user's store. DuckDB never opens it, since that would break its locks.
        rebuild: Write every Parquet file anew, because one in the cache could not be read.

    Attributes:
        renamed: By a run's name, a table of the `key` and `grp` that `results_of` is to give the
            case at each `position`. `versions.pair_versions` fills it.
        shared_counts: If the runs that are compared keep different counts, those of which
            `results_of` is to make each `score`. `versions.pair_versions` sets it too.
    """

    def __init__(self, store_path: Path, *, rebuild: bool = False) -> None:
        self.store_path = store_path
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
        self.renamed: dict[str, str] = {}
        self.shared_counts: Sequence[str] = ()
        self._files: dict[str, ResultsFile] = {}
        self._rules: dict[tuple[str, str], Mapping[str, str]] = {}

    def frugally(self, work: Callable[[], Value]) -> Value:
        """Call a function that queries results. If it fails, it is called once more.

        It first gets little memory, since machines are shared and DuckDB spills to disk. The
        second time it gets all, and unless memory was short the Parquet files are written anew.

        Raises:
            StoreError: If it fails again.
        """
        try:
            try:
                self.duck.execute(f"SET memory_limit = '{_MEMORY}'")
                return work()
            except duckdb.Error as error:
                self.duck.execute("RESET memory_limit")
                if not isinstance(error, duckdb.OutOfMemoryException):
                    self.cache.rebuild, self._files = True, {}
                return work()
        except (duckdb.Error, OSError) as error:
            raise StoreError(f"the analysis failed: {error}", where=self.store_path) from error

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
        if run.name not in self._files:
            read = partial(results.read_results, self.store_path, run)
            path = self.cache.file(run, "results", results.VERSION, read)
            query = "SELECT value FROM parquet_kv_metadata(?) WHERE key = ?::blob"
            ((tags,),) = self.duck.execute(query, [path, results.TAGS_KEY]).fetchall()
            self._files[run.name] = ResultsFile(path, orjson.loads(tags))
        return self._files[run.name]

    def results_of(self, run: Run, system: str) -> str:
        """Write SQL for one system's results, each with the `rule` by which it was judged."""
        if (run.name, system) not in self._rules:
            with open_store_of(self.store_path, run) as store:
                self._rules[run.name, system] = read_rules(store, run.id, system)
        marks = "".join(
            f" WHEN {results.literal(group)} THEN {results.literal(rule)}"
            for group, rule in self._rules[run.name, system].items()
        )
        columns = "*"
        if self.shared_counts:
            counts = ", ".join(f"count_{run.layout.counts.index(n)}" for n in self.shared_counts)
            columns = f"* REPLACE (if(groups IS NULL, hash([{counts}]::text), score) AS score)"
        own = f"""(
            SELECT {columns}, {f"CASE grp {marks} END" if marks else "NULL::text"} AS rule
            FROM {scan(self.results_file(run).path)} WHERE system = {run.systems.index(system)}
        )"""
        if run.name not in self.renamed:
            return own
        return f"""(
            SELECT own.* REPLACE (named.key AS key, named.grp AS grp)
            FROM {own} AS own JOIN {self.renamed[run.name]} AS named USING (position)
        )"""

    def items_file(self, run: Run, source: ItemSource) -> str:
        """Find or write the Parquet file of a run's items, and return its path."""
        return self.cache.file(run, "items", source.cache_version, partial(source.read_table, run))


def scan(*paths: str) -> str:
    """Write SQL that reads Parquet files. `file_index` says which of them a row is from."""
    listed = ", ".join(map(results.literal, paths))
    return f"read_parquet([{listed}], hive_partitioning = false)"


@cache
def named_sql(name: str) -> str:
    """Read one of the queries in `sql/`."""
    return files(__package__).joinpath("sql", f"{name}.sql").read_text(encoding="utf-8")
