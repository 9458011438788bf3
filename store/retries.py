"""Carrying the other results of a finished run over to the run that retries its errors."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from runtally.records.cases import CaseFilter
from runtally.records.retries import RETRY_RECORD, Retry
from runtally.records.runs import Run
from runtally.store.cases import matching_results
from runtally.store.database import Store, from_json, to_json
from runtally.store.runs import copied_columns, read_records, require_present
from runtally.store.tallies import PositionedTally, tally_batch, write_tallies

_RESULTS_PER_TALLY = 20_000


@dataclass(frozen=True)
class KeptResults:
    """The results of `first` that a retry does not ask for again, with their sums."""

    first: Run
    retry: Retry
    tallies: list[PositionedTally]


def read_retry(store: Store, run_id: int) -> Retry | None:
    """Return what a run asks for again, or None if it is no retry."""
    sql = "SELECT value FROM records WHERE run_id = ? AND name = ?"
    for (stored,) in store.rows(sql, [run_id, RETRY_RECORD]):
        value = from_json(stored)
        positions = {system: set(some) for system, some in value["positions"].items()}
        return Retry(positions, value["attempt"], read_records(store, run_id))
    return None


def find_retry(store: Store, run: Run, judged_together: Collection[str]) -> Retry:
    """Find each system's errors, with the rest of their group if it is `judged_together`."""
    positions: dict[str, set[int]] = {}
    with_errors = {(tally.system, tally.group) for tally in run.tallies if tally.errors}
    for number, system in enumerate(run.systems):
        groups = [group for group in judged_together if (system, group) in with_errors]
        rows = store.rows(
            """SELECT position FROM results JOIN cases USING (run_id, position)
               WHERE run_id = ? AND system = ?
                   AND (status = 'error' OR grp IN (SELECT value FROM json_each(?)))""",
            [run.id, number, to_json(groups)],
        )
        positions[system] = {position for (position,) in rows}
    earlier = read_retry(store, run.id)
    return Retry(positions, earlier.attempt + 1 if earlier else 1, read_records(store, run.id))


def error_messages(store: Store, run: Run) -> set[str]:
    """Return the distinct messages of a run's errors."""
    sql = "SELECT DISTINCT message FROM results WHERE run_id = ? AND status = 'error'"
    return {message for (message,) in store.rows(sql, [run.id]) if message}


def kept_results(store: Store, first: Run, retry: Retry) -> KeptResults:
    """Add up the results that a retry keeps. This is slow, so it precedes the transaction."""
    every = matching_results(store.path, first, CaseFilter())
    kept = (one for one in every if one.case.position not in retry.positions[one.system])
    tallies = []
    while some := list(islice(kept, _RESULTS_PER_TALLY)):
        tallies += tally_batch(some, first.layout)
    return KeptResults(first, retry, tallies)


def copy_kept_results(store: Store, kept: KeptResults, run_id: int) -> None:
    """Give a new run the kept results and all that they refer to, in the caller's transaction.

    Raises:
        InputError: The first run has been removed meanwhile.
    """
    first, connection = kept.first, store.db.conn
    require_present(store, first)
    positions = {system: sorted(some) for system, some in kept.retry.positions.items()}
    record = {"of": first.uuid, "attempt": kept.retry.attempt, "positions": positions}
    for table in ("cases", "results", "records", "run_texts"):
        columns = copied_columns(store, table)
        connection.execute(
            f"""INSERT INTO {table} (run_id, {columns})
                SELECT ?, {columns} FROM {table} WHERE run_id = ?""",
            [run_id, first.id],
        )
    asked = [(run_id, p, n) for n, system in enumerate(first.systems) for p in positions[system]]
    connection.executemany(
        "DELETE FROM results WHERE run_id = ? AND position = ? AND system = ?", asked
    )
    connection.execute(
        "REPLACE INTO records (run_id, name, value) VALUES (?, ?, ?)",
        [run_id, RETRY_RECORD, to_json(record)],
    )
    write_tallies(store, run_id, first.layout, kept.tallies)
    connection.execute("UPDATE runs SET done = ? WHERE id = ?", [first.done - len(asked), run_id])
