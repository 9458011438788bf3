"""Users' own SQL: DuckDB over copies of the store's contents, so that no query can change it."""

import re
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from runtally.analysis.duckdb import views
from runtally.analysis.duckdb.items import ItemSource
from runtally.analysis.duckdb.session import Session
from runtally.records.errors import InputError
from runtally.store.database import open_store
from runtally.store.runs import read_runs, run_ids

_PAGE = 10_000
_VIEWS = "'runtally sql --help' lists the views."
_PIVOT = "A PIVOT must list its columns, as in ON system IN ('a', 'b')."


class QueryResult:
    """The rows of one read-only query. They stay in DuckDB and are read a page at a time.

    Args:
        store_path: The store whose runs are asked about.
        query: One SELECT.
        find_items: Gives the items that a word of the query names, if it names any.

    Attributes:
        columns: The columns' names.
        count: The number of rows.

    Raises:
        InputError: If the query is not one SELECT, or DuckDB refuses it.
    """

    def __init__(
        self, store_path: Path, query: str, find_items: Callable[[str], ItemSource | None]
    ) -> None:
        self._store_path, self._find_items = store_path, find_items
        try:
            try:
                self._session = self._run(query, rebuild=False)
            except (duckdb.IOException, duckdb.InvalidInputException):
                self._session = self._run(query, rebuild=True)  # The cache may be damaged.
        except duckdb.Error as error:
            raise InputError(f"the query failed: {error}", hint=_VIEWS) from error
        self.columns: list[str] = self._session.duck.table("answer").columns
        self.count: int = self._session.rows("SELECT count(*) FROM answer")[0][0]

    def rows(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[Any, ...]]:
        """Read the rows from `start` up to `stop`, as tuples of Python values."""
        stop = self.count if stop is None else min(stop, self.count)
        for first in range(start, stop, _PAGE):
            page = self._session.duck.table("answer").limit(min(_PAGE, stop - first), first)
            columns = page.to_arrow_table().columns
            yield from zip(*map(_values, columns), strict=True)

    def _run(self, query: str, *, rebuild: bool) -> Session:
        """Run the query into the table `answer`, in a session that can reach no other file."""
        session = Session(self._store_path, rebuild=rebuild)
        duck = session.duck
        statements = duck.extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise InputError(
                "give one query, which only reads",
                hint=_PIVOT if "pivot" in query.lower() else _VIEWS,
            )
        files = self._create_views(session, set(re.findall(r"\w+", query.lower())))
        duck.execute("SET allowed_paths = ?", [[*files, *map(_unescaped, files)]])
        duck.execute("SET enable_external_access = false; SET lock_configuration = true")
        session.interruptibly(lambda: duck.sql(query).create("answer"))
        return session

    def _create_views(self, session: Session, words: set[str]) -> list[str]:
        """Fill only the views that the query names, since each costs a file for each run."""
        with open_store(self._store_path) as store:
            runs = read_runs(store, run_ids(store)[::-1])
        sources = {word: source for word in words if (source := self._find_items(word))}
        evaluators = {source.evaluator for source in sources.values()}
        views.create_runs(session, runs)
        views.create_metrics(session, runs if "metrics" in words else [])
        needed = [run for run in runs if "results" in words or run.evaluator in evaluators]
        files = views.create_results(session, "results", needed)
        for name, source in sources.items():
            own = [run for run in runs if run.evaluator == source.evaluator]
            files += views.create_items(session, name, own, source, "results")
        return files


def _values(column: Any) -> list[Any]:
    """Turn an Arrow column into values that can be printed."""
    try:
        values: list[Any] = column.to_pylist(maps_as_pydicts="strict")
    except (OverflowError, ValueError) as error:
        raise InputError(
            f"a value cannot be shown: {error}", hint="Cast it with ::text."
        ) from error
    if not pa.types.is_interval(column.type):
        return values
    return [
        span and timedelta(30 * span.months + span.days, microseconds=span.nanoseconds // 1000)
        for span in values
    ]


def _unescaped(pattern: str) -> str:
    return re.sub(r"\[([*?[])\]", r"\1", pattern)
