"""The views that users' queries and evaluators' breakdowns read. docs/analysis.md lists them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa

from runtally.analysis.duckdb.items import ItemSource
from runtally.analysis.duckdb.results import EMPTY, GROUPS, ResultsFile, literal
from runtally.analysis.duckdb.session import Session, scan
from runtally.records.runs import Run

_TEXT, _INTEGER = pa.string(), pa.int64()
_TIMES = ("started_at", "finished_at")
_RUNS = {
    "run": _INTEGER,
    **dict.fromkeys(("uuid", "evaluator", "status", "label", "note"), _TEXT),
    **dict.fromkeys(_TIMES, pa.timestamp("us", "UTC")),
    **dict.fromkeys(("signature", "host", "git_commit"), _TEXT),
    "baseline": pa.bool_(),
}
_METRICS = {
    "run": _INTEGER,
    **dict.fromkeys(("system", "grp", "metric"), _TEXT),
    "value": pa.float64(),
    "counts": pa.map_(_TEXT, pa.float64()),
}
_SYSTEMS = {"run": _INTEGER, "number": _INTEGER, "system": _TEXT}


def create_runs(session: Session, runs: Sequence[Run]) -> None:
    """Create `runs`, with a row for each run."""

    def row(run: Run) -> dict[str, Any]:
        own = {name: getattr(run, name) for name in _RUNS if hasattr(run, name)}
        times = {name: own[name] and datetime.fromisoformat(own[name]) for name in _TIMES}
        origin = {"host": run.provenance.host, "git_commit": run.provenance.git_commit}
        return own | times | origin | {"run": run.id, "signature": run.layout.signature}

    _create_table(session, "runs", _RUNS, map(row, runs))


def create_metrics(session: Session, runs: Sequence[Run]) -> None:
    """Create `metrics`, with a row for each run, system, group and metric."""
    rows = (
        vars(score) | {"run": run.id, "grp": score.group, "metric": score.name}
        for run in runs
        for score in run.metrics
    )
    _create_table(session, "metrics", _METRICS, rows)


def create_results(session: Session, name: str, runs: Sequence[Run]) -> list[str]:
    """Create a view with a row for each run, system and case, and return the files that it reads.

    Each count and tag of any of the runs is a column, such as `"count.passed"` or `"tag.rule"`.
    """
    systems = (
        {"run": run.id, "number": number, "system": system}
        for run in runs
        for number, system in enumerate(run.systems)
    )
    _create_table(session, "run_systems", _SYSTEMS, systems)
    files = {run.id: session.results_file(run) for run in runs}
    # Runs with the same columns are read in one scan, so that a thousand runs make a small query.
    alike = defaultdict(list)
    for run in runs:
        alike[tuple(run.layout.counts), tuple(files[run.id].tags.items())].append(run.id)
    list_tags = {tag for file in files.values() for tag, is_list in file.tags.items() if is_list}
    column_names = _column_names(
        [f"count.{count}" for counts, _ in alike for count in counts]
        + [f"tag.{tag}" for _, tags in alike for tag, _ in tags]
    )
    selects = []
    for (counts, _), ids in alike.items():
        file = files[ids[0]]
        own = {f"count.{count}": f"count_{number}" for number, count in enumerate(counts)}
        for number, tag in enumerate(file.tags):
            own[f"tag.{tag}"] = file.tag_values(tag) if tag in list_tags else f"tag_{number}"
        columns = [f"{sql} AS {column_names[column]}" for column, sql in own.items()]
        source = f"SELECT *, {ids}[file_index::bigint + 1] AS run"
        source += f" FROM {scan(*(files[run].path for run in ids))}"
        selects.append(_select_results(source, file, columns))
    if not selects:
        session.duck.from_arrow(EMPTY).create("no_results")
        selects = [_select_results("SELECT *, 0 AS run FROM no_results", ResultsFile("", {}), [])]
    session.duck.execute(f"CREATE VIEW {name} AS {' UNION ALL BY NAME '.join(selects)}")
    return [file.path for file in files.values()]


def create_items(
    session: Session, name: str, runs: Sequence[Run], source: ItemSource, results: str
) -> list[str]:
    """Create a view of the runs' items, and return the files that it reads.

    `results` names a view from `create_results`, which gives each item its case's key and group.
    """
    paths = [session.items_file(run, source) for run in runs]
    if paths:
        run_of_file = f"{[run.id for run in runs]}[file_index::bigint + 1]"
        items = f"SELECT *, {run_of_file} AS run FROM {scan(*paths)}"
    else:
        session.duck.from_arrow(source.schema.empty_table()).create(f"no_{name}")
        items = f"SELECT *, 0 AS run FROM no_{name}"
    own = "".join(f", item.{quoted(column)}" for column in source.table.columns)
    session.duck.execute(
        f"""CREATE VIEW {name} AS
            SELECT result.run, system, result.key, result.grp, position {own}
            FROM ({items}) AS item JOIN {results} AS result USING (run, system, position)"""
    )
    return paths


def _select_results(source: str, file: ResultsFile, columns: Sequence[str]) -> str:
    tags = [f"[{literal(f'{tag}=')} || v FOR v IN {file.tag_values(tag)}]" for tag in file.tags]
    return f"""
        SELECT named.run, named.system, key, name, status, steps, seconds, fingerprint,
            {GROUPS.format("")} AS groups, {" || ".join(["[]::text[]", *tags])} AS tags,
            grp, position, {", ".join(columns)}
        FROM ({source}) AS result
        JOIN run_systems AS named ON named.run = result.run AND named.number = result.system"""


def _column_names(names: Sequence[str]) -> dict[str, str]:
    """Quote each name. DuckDB ignores case, so one that differs only in that gets a number."""
    taken: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(names):
        taken[name.lower()].append(name)
    return {
        name: quoted(f"{name}_{number + 1}" if number else name)
        for spellings in taken.values()
        for number, name in enumerate(spellings)
    }


def quoted(name: str) -> str:
    """Quote any text as the name of a column."""
    return '"' + name.replace('"', '""').replace("\0", "\u2400") + '"'


def _create_table(
    session: Session, name: str, columns: Mapping[str, Any], rows: Iterable[Mapping[str, Any]]
) -> None:
    session.duck.from_arrow(pa.Table.from_pylist(list(rows), pa.schema(columns))).create(name)
