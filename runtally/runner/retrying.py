"""Turning the plan of a whole run into one that asks again only for a finished run's errors."""

import re
from dataclasses import replace
from pathlib import Path

from runtally.plugin import Plan
from runtally.records.errors import InputError
from runtally.records.retries import Retry
from runtally.records.runs import IMPORTED, Run
from runtally.runner.provenance import git_state
from runtally.runner.resuming import require_unchanged
from runtally.store.database import open_store
from runtally.store.retries import KeptResults, error_messages, find_retry, kept_results
from runtally.store.runs import read_inputs, read_run

_NOTICE = "this is a retry of run {}: it asked again for {} of {} results, and copied the others"


def require_retriable(run: Run) -> None:
    """Raise `InputError` unless the run is finished, was made by runtally, and has errors."""
    if run.status != "finished":
        hint = "Wait for it." if run.status == "running" else f"Use 'runtally resume {run.id}'."
        raise InputError(f"run {run.id} is {run.status}, so it cannot be retried yet", hint=hint)
    if IMPORTED in run.options:
        raise InputError(f"run {run.id} holds another tool's results, so it cannot be retried")
    if not run.has_errors:
        raise InputError(f"no case of run {run.id} ended in an error, so there is nothing to retry")


def plan_retry(path: Path, first_id: int, plan: Plan) -> tuple[Plan, KeptResults]:
    """Narrow a plan to the errors of the run `first_id`, and gather that run's other results.

    Raises:
        InputError: Its evaluator cannot retry, or its inputs, systems or settings have changed, so
            that old and new results would not belong together.
    """
    with open_store(path) as store:
        first = read_run(store, first_id)
        if plan.retry_tasks is None:
            hint = f"Mend what 'runtally cases {first.id} --status error' names, and run it anew."
            raise InputError(
                f"asking again cannot mend a {first.evaluator} run's errors", hint=hint
            )
        require_unchanged(first, read_inputs(store, first.id), plan, "retried")
        _require_same_commit(first)
        retry = find_retry(store, first, plan.judged_together)
        lasting = _lasting_warnings(first, plan, error_messages(store, first))
        kept = kept_results(store, first, retry)
    notice = _NOTICE.format(first.id, sum(map(len, retry.positions.values())), first.done)
    warnings = list(dict.fromkeys([notice, *plan.warnings, *lasting]))
    return replace(only_retried(plan, retry), warnings=warnings), kept


def only_retried(plan: Plan, retry: Retry) -> Plan:
    """Return the plan with just the tasks that a retry needs."""
    if plan.retry_tasks is None:
        raise InputError("this run is a retry, which its evaluator can no longer do")
    return replace(plan, tasks=plan.retry_tasks(retry))


def _require_same_commit(first: Run) -> None:
    """Refuse if the git checkout has moved on, since a system may use any file in it."""
    origin = first.provenance
    if origin.git_commit is None:
        return
    commit, is_dirty = git_state(origin.folder)
    if commit not in (None, origin.git_commit) or (is_dirty and not origin.git_dirty):
        raise InputError(
            f"run {first.id} cannot be retried: {origin.folder} has changed since it ran, at the"
            f" commit {origin.git_commit[:12]}",
            hint="Check that commit out with no changes, or start a new run.",
        )


def _lasting_warnings(first: Run, plan: Plan, errors: set[str]) -> list[str]:
    """List the warnings about the results that a retry keeps.

    Those that quote an error go, and so do those about the whole run, which it will make anew.
    """
    whole_run = [_NOTICE.format(0, 0, 0), *(plan.conclude(first) if plan.conclude else ())]
    made_anew = set(map(_without_numbers, whole_run))
    quoted = tuple(f": {error}" for error in errors)
    return [
        warning
        for warning in first.warnings
        if _without_numbers(warning) not in made_anew and not warning.endswith(quoted)
    ]


def _without_numbers(warning: str) -> str:
    """Blank a warning's numbers, since it may name the id that its run had in another store."""
    return re.sub(r"\b\d+\b", "0", warning)
