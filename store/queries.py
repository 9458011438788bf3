"""Users' own SQL: DuckDB over copies of the store's contents, so that no query can change it."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from runtally.records.errors import InputError
from runtally.records.runs import Run
from runtally.store.database import open_store
from runtally.store.parquet import connect, interruptible, named_sql, run_file, scratch_folder
from runtally.store.runs import read_runs, run_ids

_PAGE = 10_000
_TEXT, _WHOLE = pa.string(), pa.int64()
_TIMES = ("started_at", "finished_at")
_RUNS = {
    "run": _WHOLE,
    **dict.fromkeys(("uuid", "evaluator", "status", "label", "note"), _TEXT),
    **dict.fromkeys(_TIMES, pa.timestamp("us", "UTC")),
    **dict.fromkeys(("signature", "host", "git_commit"), _TEXT),
    "baseline": pa.bool_(),
}
_SYSTEMS = {"run": _WHOLE, "uuid": _TEXT, "number": _WHOLE, "system": _TEXT}
_METRICS = {
    "run": _WHOLE,
    **dict.fromkeys(("system", "grp", "metric"), _TEXT),
    "value": pa.float64(),
    "counts": pa.map_(_TEXT, pa.float64()),
}
_VIEWS = "The views are runs, metrics and results."
_PIVOT = "A PIVOT must list its columns, as in ON system IN ('a', 'b')."


class Answer:
    """A query's rows. They stay in DuckDB and are read a page at a time."""

    def __init__(self, home: Path, query: str) -> None:
        scratch = scratch_folder(self)
        try:
            try:
                self._ask(home, query, scratch, rebuild=False)
            except (duckdb.IOException, duckdb.InvalidInputException):
                self._ask(home, query, scratch, rebuild=True)  # The cache may be damaged.
        except duckdb.Error as error:
            raise InputError(f"the query failed: {error}", hint=_VIEWS) from error

    def rows(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[Any, ...]]:
        stop = self.count if stop is None else min(stop, self.count)
        for first in range(start, stop, _PAGE):
            page = self._duck.table("answer").limit(min(_PAGE, stop - first), first)
            columns = page.to_arrow_table().columns
            yield from zip(*map(_values, columns), strict=True)

    def _ask(self, home: Path, query: str, scratch: Path, *, rebuild: bool) -> None:
        self._duck = duck = connect(scratch)
        statements = duck.extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise InputError(
                "give one query, which only reads",
                hint=_PIVOT if "pivot" in query.lower() else _VIEWS,
            )
        with open_store(home) as store:
            runs = read_runs(store, run_ids(store)[::-1])
        # A view is filled only if it is named: `results` costs a Parquet file for each run.
        named = set(re.findall(r"\w+", query.lower()))
        _load(duck, "runs", _RUNS, [_header(run) for run in runs])
        _load(duck, "metrics", _METRICS, _scores(runs if "metrics" in named else []))
        wanted = runs if "results" in named else []
        files = [run_file(duck, home, run, scratch, rebuild=rebuild) for run in wanted]
        _attach_results(duck, wanted, files)
        duck.execute("SET allowed_paths = ?", [[*files, *map(_unescaped, files)]])
        duck.execute("SET enable_external_access = false; SET lock_configuration = true")
        interruptible(duck, lambda: duck.sql(query).create("answer"))
        self.columns: list[str] = duck.table("answer").columns
        self.count: int = duck.execute("SELECT count(*) FROM answer").fetchall()[0][0]


def _values(column: Any) -> list[Any]:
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


def _header(run: Run) -> dict[str, Any]:
    own = {name: getattr(run, name) for name in _RUNS if hasattr(run, name)}
    origin = {"host": run.provenance.host, "git_commit": run.provenance.git_commit}
    times = {name: own[name] and datetime.fromisoformat(own[name]) for name in _TIMES}
    return own | times | origin | {"run": run.id, "signature": run.layout.signature}


def _scores(runs: Sequence[Run]) -> list[dict[str, Any]]:
    return [
        vars(score) | {"run": run.id, "grp": score.group, "metric": score.name}
        for run in runs
        for score in run.metrics
    ]


def _load(
    duck: duckdb.DuckDBPyConnection, name: str, columns: dict[str, Any], rows: list[dict[str, Any]]
) -> None:
    duck.from_arrow(pa.Table.from_pylist(rows, pa.schema(columns))).create(name)


def _attach_results(
    duck: duckdb.DuckDBPyConnection, runs: Sequence[Run], files: Sequence[str]
) -> None:
    systems = [
        {"run": run.id, "uuid": run.uuid, "number": number, "system": name}
        for run in runs
        for number, name in enumerate(run.systems)
    ]
    _load(duck, "run_systems", _SYSTEMS, systems)
    if files:
        duck.read_parquet(
            list(files), filename=True, union_by_name=True, hive_partitioning=False
        ).create_view("run_files")
    else:
        duck.execute(named_sql("no_run_files"))
    duck.execute(named_sql("results_view"))
