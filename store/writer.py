"""Recording a run: its header, its results in batches, and its end."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from runtally.records.cases import Batch, Text
from runtally.records.errors import InputError, StoreError
from runtally.records.runs import Input, Layout, Provenance, Run, RunStatus
from runtally.store.database import Store, store_error, to_json
from runtally.store.liveness import HEARTBEAT_SECONDS, Liveness, now
from runtally.store.retries import KeptResults, copy_kept_results
from runtally.store.runs import read_run
from runtally.store.tallies import PositionedTally, collapse_tallies, tally_batch, write_tallies
from runtally.store.texts import PendingTexts

_FLUSH_SECONDS = 0.25
_FLUSH_RESULTS = 20_000
_MAX_WARNINGS = 200


@dataclass(frozen=True)
class NewRun:
    """What is recorded about a run before its first result. `Run` describes the fields."""

    uuid: str
    evaluator: str
    label: str
    note: str
    options: Mapping[str, Any]
    layout: Layout
    inputs: Sequence[Input]
    provenance: Provenance
    total: int | None
    warnings: Sequence[str]
    seal: str | None


@dataclass
class TaskState:
    """How many batches a task has delivered, and whether it has ended."""

    batches: int = 0
    finished: bool = False


@dataclass
class _Pending:
    """What the next transaction will write."""

    cases: dict[int, tuple[Any, ...]] = field(default_factory=dict)
    results: list[tuple[Any, ...]] = field(default_factory=list)
    records: list[tuple[Any, ...]] = field(default_factory=list)
    cached: list[tuple[Any, ...]] = field(default_factory=list)
    tallies: list[PositionedTally] = field(default_factory=list)
    texts: PendingTexts = field(default_factory=PendingTexts)
    tasks: set[str] = field(default_factory=set)


class RunWriter:
    """The one writer of a run. Get it from `begin_run` or `continue_run`.

    Batches are queued, and written together in a transaction with their tasks' progress. So after
    any crash the store knows exactly which batches it has.

    Attributes:
        run: The run as it was when the writer was made.
        done: The number of results so far, including those that are queued.
        cancel_requested: Tells whether someone has asked the run to stop.
    """

    def __init__(self, store: Store, run: Run, liveness: Liveness) -> None:
        self.run = run
        self._host = liveness.host
        self.done = run.done
        self.cancel_requested = liveness.cancel_requested
        self._store = store
        self._system_numbers = {name: number for number, name in enumerate(run.systems)}
        self._warnings = dict.fromkeys(run.warnings)
        self._pending = _Pending()
        # The positions in each task's latest results, which the next system's often repeat.
        self._last_cases: dict[str, set[int]] = {}
        self._flushed_at = time.monotonic()
        self._flush_failed = False
        rows = store.rows("SELECT * FROM tasks WHERE run_id = ?", [run.id])
        self._tasks = {row["key"]: TaskState(row["batches"], bool(row["finished"])) for row in rows}

    def task(self, key: str) -> TaskState:
        """Return a task's progress, including what was stored before a resumption."""
        return self._tasks.setdefault(key, TaskState())

    def add(self, task: str, batch: Batch) -> None:
        """Queue the next batch of the task with this key. If it raises, none of it is queued."""
        pending, run_id = self._pending, self.run.id
        # Everything that can raise comes first, so that half a batch is never queued.
        tallies = tally_batch(batch.results, self.run.layout)
        given = {result.case.position: result.case for result in batch.results}
        queued = self._last_cases.get(task, set())
        cases = {
            case.position: (
                run_id,
                case.position,
                case.key,
                case.group,
                case.name,
                case.fingerprint,
                _optional_json(case.tags),
                _optional_json(case.detail),
            )
            for position, case in given.items()
            if position not in queued
        }
        results = [
            (
                run_id,
                result.case.position,
                self._system_numbers[result.system],
                result.status,
                _optional_json(result.counts),
                to_json(result.group_counts) if result.group_counts else None,
                _optional_json(result.steps),
                result.seconds,
                result.message,
                _optional_json(result.detail),
                self._keep_logs(result.logs) if result.logs else None,
                result.answer,
                result.severity,
            )
            for result in batch.results
        ]
        records = [(run_id, name, to_json(value)) for name, value in (batch.records or {}).items()]
        cached = [
            (owner, key, to_json(value))
            for owner, values in (batch.cached or {}).items()
            for key, value in values.items()
        ]
        for text in batch.texts:
            pending.texts.add(text)
        pending.cases |= cases
        self._last_cases[task] = set(given) or queued
        pending.results += results
        pending.records += records
        pending.cached += cached
        pending.tallies += tallies
        pending.tasks.add(task)
        self.task(task).batches += 1
        self.done += len(results)
        self._warnings |= dict.fromkeys(batch.warnings)

    def finish_task(self, task: str) -> None:
        """Note that a task has delivered its last batch, so that `resume` skips it."""
        self.task(task).finished = True
        self._last_cases.pop(task, None)
        self._pending.tasks.add(task)

    def flush_if_due(self) -> None:
        """Write the queue if it is old or long enough, or else a heartbeat if one is due."""
        waited = time.monotonic() - self._flushed_at
        interval = _FLUSH_SECONDS if self._pending.tasks else HEARTBEAT_SECONDS
        if waited >= interval or len(self._pending.results) >= _FLUSH_RESULTS:
            self._flush()

    def conclude(self, find_warnings: Callable[[Run], Sequence[str]]) -> None:
        """Write the queue, and add the warnings that `find_warnings` gives for the whole run."""
        self._flush()
        self._warnings |= dict.fromkeys(find_warnings(read_run(self._store, self.run.id)))

    def end(self, status: RunStatus, error: str = "") -> None:
        """Write the queue, and record the run's final status, with the reason if it failed."""
        if not self._flush_failed:
            self._flush()
        with self._transaction() as connection:
            if status == "finished":
                collapse_tallies(self._store, self.run.id, self.run.layout)
                connection.execute("DELETE FROM tasks WHERE run_id = ?", [self.run.id])
            connection.execute(
                "UPDATE runs SET status = ?, error = ?, finished_at = ? WHERE id = ?",
                [status, error, now() if status == "finished" else None, self.run.id],
            )

    def _flush(self) -> None:
        """Write everything that is queued in one transaction."""
        pending, self._pending = self._pending, _Pending()
        # If this fails, our counts are ahead of the store's and must never be written.
        self._flush_failed = True
        with self._transaction() as connection:
            self._store.insert(
                "cases (run_id, position, key, grp, name, fingerprint, tags, detail)",
                list(pending.cases.values()),
                "ON CONFLICT (run_id, position) DO NOTHING",
            )
            self._store.insert(
                """results (run_id, position, system, status, counts, group_counts, steps, seconds,
                       message, detail, logs, answer, severity)""",
                pending.results,
            )
            connection.executemany(
                "REPLACE INTO tasks (run_id, key, batches, finished) VALUES (?, ?, ?, ?)",
                [
                    (self.run.id, key, self._tasks[key].batches, self._tasks[key].finished)
                    for key in pending.tasks
                ],
            )
            self._store.insert(
                "records (run_id, name, value)", pending.records, "ON CONFLICT DO NOTHING"
            )
            self._store.insert(
                "cache (owner, key, value)",
                pending.cached,
                "ON CONFLICT (owner, key) DO UPDATE SET value = excluded.value",
            )
            write_tallies(self._store, self.run.id, self.run.layout, pending.tallies)
            pending.texts.write(self._store, self.run.id)
            connection.execute(
                "UPDATE runs SET done = ?, warnings = ?, seen_at = ? WHERE id = ?",
                [self.done, to_json(_capped(list(self._warnings))), now(), self.run.id],
            )
        self._flush_failed = False
        self._flushed_at = time.monotonic()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Begin writing, unless another host has taken the run over."""
        try:
            with self._store.writing() as connection:
                # After a long silence it may have been resumed where our lock is not seen.
                ours = "SELECT 1 FROM runs WHERE id = ? AND seen_on = ?"
                if not self._store.rows(ours, [self.run.id, self._host]):
                    raise StoreError("another host has resumed or removed it")
                yield connection
        except sqlite3.Error as error:
            raise store_error(self._store.path, error) from error

    def _keep_logs(self, logs: Mapping[str, str]) -> str:
        """Queue a result's logs as texts, and return the JSON that names them by digest."""
        add = self._pending.texts.add
        return to_json(
            {name: add(Text(text.encode(errors="replace"))) for name, text in logs.items()}
        )


@contextmanager
def begin_run(store: Store, new: NewRun, kept: KeptResults | None = None) -> Iterator[RunWriter]:
    """Record a new run as running, and yield its writer while holding its lock.

    A retry begins with the results that it has `kept`, which are stored together with its header.
    """
    liveness = Liveness(store.path, new.uuid)
    # The lock comes before the row, so that no reader sees a new run as dead.
    with liveness.held():
        with store.writing() as connection:
            run_id = store.db.table("runs").insert(_header(new, liveness.host)).last_pk
            assert isinstance(run_id, int)
            connection.executemany(
                "INSERT INTO systems (run_id, system, name, info) VALUES (?, ?, ?, ?)",
                [
                    (run_id, number, system.name, to_json(system.info))
                    for number, system in enumerate(new.layout.systems)
                ],
            )
            connection.executemany(
                "INSERT OR IGNORE INTO inputs (run_id, path, sha256) VALUES (?, ?, ?)",
                [(run_id, file.path, file.sha256) for file in new.inputs],
            )
            if kept:
                copy_kept_results(store, kept, run_id)
        yield RunWriter(store, read_run(store, run_id), liveness)


@contextmanager
def continue_run(store: Store, run: Run, seal: str | None) -> Iterator[RunWriter]:
    """Mark an unfinished run as running again, and yield its writer.

    `seal` replaces the signature by which `runner/seals.py` knows the run as a user's own.

    Raises:
        StoreError: Another process is working on it.
        InputError: It was finished or removed since it was read.
    """
    liveness = Liveness(store.path, run.uuid)
    with liveness.held():
        with store.writing() as connection:
            revived = connection.execute(
                """UPDATE runs SET status = 'running', error = '', seen_at = ?, seen_on = ?,
                       seal = ? WHERE id = ? AND status != 'finished'""",
                [now(), liveness.host, seal, run.id],
            )
        if not revived.rowcount:
            raise InputError(f"run {run.id} has been finished or removed meanwhile")
        yield RunWriter(store, read_run(store, run.id), liveness)


def _header(new: NewRun, host: str) -> dict[str, Any]:
    """Make a new run's row of the table `runs`."""
    return asdict(new.provenance) | {
        "uuid": new.uuid,
        "seal": new.seal,
        "evaluator": new.evaluator,
        "status": "running",
        "label": new.label,
        "note": new.note,
        "started_at": now(),
        "seen_at": now(),
        "seen_on": host,
        "done": 0,
        "total": new.total,
        "error": "",
        "warnings": to_json(_capped(list(new.warnings))),
        "options": to_json(new.options),
        "signature": new.layout.signature,
        "settings": to_json(new.layout.settings),
        "count_names": to_json(new.layout.counts),
        "metrics": to_json([asdict(metric) for metric in new.layout.metrics]),
        "headline": new.layout.main_metric.name,
        "groups": to_json(new.layout.groups),
        "versions": to_json(new.provenance.versions),
    }


def _optional_json(value: object) -> str | None:
    return None if value is None else to_json(value)


def _capped(warnings: list[str]) -> list[str]:
    if len(warnings) <= _MAX_WARNINGS:
        return warnings
    return [*warnings[:_MAX_WARNINGS], "there were more warnings than these"]
