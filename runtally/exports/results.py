"""Every result of some runs, as JSON, CSV or Parquet."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

from runtally.exports.tables import safe_csv
from runtally.plugin.display import steps_text
from runtally.records.cases import CaseFilter, Result
from runtally.records.runs import Run
from runtally.store.cases import matching_results
from runtally.store.run_names import RunSelection

_TEXT_COLUMNS = ("uuid", "system", "group", "case", "name", "tags", "status", "message", "steps")


def as_json(store_path: Path, chosen: Sequence[RunSelection]) -> bytes:
    """Return one JSON object whose `runs` each have their scores and all their results."""
    runs = [
        run.narrowed(system).to_json()
        | {
            "results": [
                r.to_json() | {"counts": _counts(run, r)}
                for r in _read_results(store_path, run, system)
            ]
        }
        for run, system in chosen
    ]
    return orjson.dumps({"runs": runs}, option=orjson.OPT_APPEND_NEWLINE)


def as_csv(store_path: Path, chosen: Sequence[RunSelection]) -> bytes:
    """Return a CSV file with a row for each result and a column for each count."""
    # Without the byte-order mark, Excel takes the file for its own code page.
    return safe_csv(*_flat_table(store_path, chosen)).encode("utf-8-sig")


def as_parquet(store_path: Path, chosen: Sequence[RunSelection]) -> bytes:
    """Return a Parquet file with the rows and columns of `as_csv`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    header, rows = _flat_table(store_path, chosen)
    kinds = {"run": pa.int64()} | dict.fromkeys((*_TEXT_COLUMNS, "basis"), pa.string())
    schema = pa.schema({name: kinds.get(name, pa.float64()) for name in header})
    columns = list(zip(*rows, strict=True)) or [()] * len(header)
    file = io.BytesIO()
    pq.write_table(pa.table(list(map(list, columns)), schema=schema), file, compression="zstd")
    return file.getvalue()


def _flat_table(
    store_path: Path, chosen: Sequence[RunSelection]
) -> tuple[list[str], Iterator[list[Any]]]:
    """Return the header and the rows that CSV and Parquet share."""
    names = list(dict.fromkeys(name for run, _ in chosen for name in run.layout.counts))
    # A last column, only where an evaluator has something to say.
    bases = {run.name: run.basis().statement for run, _ in chosen}
    last = ["basis"] * any(bases.values())

    def row(run: Run, result: Result) -> list[Any]:
        case, tags = result.case, orjson.dumps(result.case.tags or {}).decode()
        texts = [result.system, case.group, case.key, case.name, tags, result.status]
        rest = [result.message, steps_text(result.steps), result.seconds]
        counts = map(_counts(run, result).get, names)
        return [run.id, run.uuid, *texts, *rest, *counts, *(bases[run.name] for _ in last)]

    rows = (
        row(run, result)
        for run, system in chosen
        for result in _read_results(store_path, run, system)
    )
    return ["run", *_TEXT_COLUMNS, "seconds", *(f"count.{name}" for name in names), *last], rows


def _counts(run: Run, result: Result) -> dict[str, float | None]:
    return dict(zip(run.layout.counts, result.counts or (), strict=False))


def _read_results(store_path: Path, run: Run, system: str | None) -> Iterator[Result]:
    return matching_results(store_path, run, CaseFilter([system] if system else []))
