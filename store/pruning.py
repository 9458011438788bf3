"""Choosing the runs that `runtally prune` deletes, and deleting them."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from runtally.records.errors import DiskFull, InputError, suggest
from runtally.records.pruning import PruneRule, Pruning, Reason
from runtally.records.runs import Run
from runtally.store.database import Store
from runtally.store.removal import drop_cached_answers, remove_run, rewrite_if_old, shrink
from runtally.store.runs import open_runs, read_runs
from runtally.store.work_files import bytes_used, drop_analysis_cache, drop_leftovers


def plan_pruning(store: Store, rule: PruneRule) -> Pruning:
    """Find what a rule would delete, without deleting it.

    Raises:
        InputError: No run has the rule's evaluator or label.
    """
    going: list[int] = []
    spared: dict[Reason, list[int]] = {}
    running = {run_id for run_id, status, _ in open_runs(store) if status == "running"}
    for run_id in _old_enough(store, rule):
        reason = "running" if run_id in running else _reason_to_spare(store, run_id, rule)
        (spared.setdefault(reason, []) if reason else going).append(run_id)
    answers = store.rows("SELECT count(*) FROM cache")[0][0] if rule.cache else 0
    return Pruning(rule, read_runs(store, going), spared, answers)


def carry_out(store: Store, planned: Pruning) -> Pruning:
    """Delete what was planned, except a run that has since gained a reason to stay."""
    rule, before = planned.rule, bytes_used(store.path)
    drop_leftovers(store)
    if rule.cache:
        drop_analysis_cache(store.path)
    if planned.answers:
        with suppress(DiskFull):  # Deleting the runs may make room for the second try below.
            drop_cached_answers(store)

    def is_spared(run: Run) -> bool:
        # Resuming a run, even on another host, moves its heartbeat.
        is_idle = store.rows(
            "SELECT 1 FROM runs WHERE id = ? AND seen_at = ?", [run.id, run.seen_at]
        )
        return not is_idle or _reason_to_spare(store, run.id, rule) is not None

    gone = remove_runs(store, [run for run in planned.runs if not is_spared(run)], is_spared)
    if planned.answers:
        drop_cached_answers(store)
        shrink(store)
    removed = [run for run in planned.runs if run.id in gone]
    return replace(planned, runs=removed, freed=max(before - bytes_used(store.path), 0))


def remove_runs(
    store: Store, runs: Sequence[Run], is_spared: Callable[[Run], bool] = lambda run: False
) -> set[int]:
    """Delete runs, each whole or not at all, shrink the file, and return the ids that went."""
    gone: set[int] = set()
    with suppress(DiskFull):  # Deleting a run will say how much room is needed.
        shrink(store)
    try:
        # On a full disk, each run makes room for the journal of the next.
        for run in sorted(runs, key=lambda run: run.done):
            if remove_run(store, run, partial(is_spared, run)):
                gone.add(run.id)
                shrink(store)
        shrink(store)
        rewrite_if_old(store)
    except DiskFull as error:
        if gone:
            error.hint += f" Removed already: run {', '.join(map(str, sorted(gone)))}."
        raise
    return gone


def _old_enough(store: Store, rule: PruneRule) -> list[int]:
    """List the runs that meet the rule's conditions, the one that began last first."""
    if not rule.chooses_runs:
        return []
    rows = store.rows(
        """SELECT id, evaluator, label, status, started_at FROM runs
           ORDER BY started_at DESC, id DESC"""
    )
    for column, wanted in (("evaluator", rule.evaluator), ("label", rule.label)):
        if wanted is not None:
            known = {row[column] for row in rows} - {""}
            if wanted not in known:
                raise InputError(f"no run has the {column} '{wanted}'", hint=suggest(wanted, known))
            rows = [row for row in rows if row[column] == wanted]
    now, found = datetime.now(UTC), []
    # Only finished runs count, or a week of failures would push out the last good run.
    newer: Counter[str] = Counter()
    for row in rows:
        age = now - datetime.fromisoformat(row["started_at"])
        is_old = rule.older_than is None or age >= rule.older_than
        if is_old and newer[row["evaluator"]] >= (rule.keep or 0):
            found.append(row["id"])
        newer[row["evaluator"]] += row["status"] == "finished"
    return found


def _reason_to_spare(store: Store, run_id: int, rule: PruneRule) -> Reason | None:
    rows = store.rows(
        """SELECT baseline, label,
               EXISTS (SELECT 1 FROM run_texts WHERE run_id = runs.id
                       AND sha256 IN (SELECT subject FROM decisions)) AS is_decided,
               EXISTS (SELECT 1 FROM runs AS later
                       WHERE (later.label, later.evaluator) = (runs.label, runs.evaluator)
                       AND later.status = 'finished'
                       AND (later.started_at, later.id) > (runs.started_at, runs.id)) AS is_followed
           FROM runs WHERE id = ?""",
        [run_id],
    )
    for row in rows:
        if row["baseline"]:
            return "baseline"
        if row["is_decided"]:
            return "decisions"
        if row["label"] and not (row["label"] == rule.label and row["is_followed"]):
            return "labelled"
    return None
