"""The items of one case, such as a sentence's words, on which some systems differ."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

from runtally.analysis.comparability import run_warnings
from runtally.analysis.duckdb.items import ItemSource
from runtally.analysis.duckdb.session import Session, scan
from runtally.analysis.duckdb.versions import pair_versions
from runtally.records.items import ItemChange
from runtally.store.run_names import RunSelection


def changed_items(
    store_path: Path, source: ItemSource, key: str, chosen: Sequence[RunSelection]
) -> list[ItemChange]:
    """Pair a case's items by their identity, and list those whose outcomes differ.

    Args:
        store_path: The user's store.
        source: The evaluator's items. Nothing is listed unless they have an identity.
        key: The case.
        chosen: The runs, each whole or with one system. One that lacks the case is left out.

    Raises:
        InputError: If the runs are of different evaluators.
        StoreError: If the items cannot be rebuilt.
    """
    table, runs = source.table, {run.name: run for run, _ in chosen}
    run_warnings(list(runs.values()))
    if not table.identity:
        return []
    session = Session(store_path)
    pair_versions(session, list(runs.values()))
    paths = {name: session.items_file(run, source) for name, run in runs.items()}
    compared = [
        (f"{run.name}:{system}" if len(runs) > 1 else system, run, system)
        for run, one in chosen
        for system in ([one] if one else run.systems)
    ]
    described: dict[bytes, dict[str, Any]] = {}
    outcomes: dict[str, dict[bytes, dict[str, Any]]] = {}
    for label, run, system in compared:
        results = session.results_of(run, system)
        for (position,) in session.rows(f"SELECT position FROM {results} WHERE key = ?", [key]):
            query = f"FROM {scan(paths[run.name])} WHERE system = ? AND position = ?"
            rows = session.duck.sql(query, params=[system, position]).to_arrow_table().to_pylist()
            outcomes[label] = {}
            for row in rows:
                identity = orjson.dumps([row[name] for name in table.identity])
                described.setdefault(identity, {n: row[n] for n in (*table.identity, *table.shown)})
                outcomes[label].setdefault(identity, {name: row[name] for name in table.outcome})
    changes = (
        ItemChange(item, {label: own.get(identity) for label, own in outcomes.items()})
        for identity, item in described.items()
    )
    return [one for one in changes if len(set(map(orjson.dumps, one.outcomes.values()))) > 1]
