"""Starting and resuming runs, and recording how they end."""

import contextlib
import json
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from types import FrameType
from uuid import uuid4

from runtally.plugin import Plan
from runtally.plugin.garbage import rare_garbage_collection
from runtally.records.errors import InputError, Interrupted, RunFailed, StoreError, describe
from runtally.records.runs import FOREIGN, Run
from runtally.runner.cluster import MOST_CALLS, DaskCluster, open_cluster
from runtally.runner.dispatch import run_tasks
from runtally.runner.provenance import provenance
from runtally.runner.redaction import Secrets, declared_secrets, reveal
from runtally.runner.registry import load_evaluator
from runtally.runner.request import Request
from runtally.runner.resuming import require_unchanged
from runtally.runner.retrying import only_retried, plan_retry
from runtally.runner.seals import make_seal
from runtally.store.database import open_store
from runtally.store.removal import remove_run
from runtally.store.retries import read_retry
from runtally.store.run_names import check_label
from runtally.store.runs import read_inputs, read_run
from runtally.store.writer import NewRun, RunWriter, begin_run, continue_run

# Called often, with the run's id, the results done, and their total if it is known.
OnProgress = Callable[[int, int, int | None], None]

# Each job may be a reasoner of 1 GB, on a machine that others use too.
_MOST_DEFAULT_JOBS = 4
_SWITCH_SECONDS = 0.0005


def start_run(
    path: Path, request: Request, on_progress: OnProgress | None = None, *, attended: bool = True
) -> Run:
    """Plan a run, record it, and run it to its end.

    Args:
        path: The store, which is created if need be.
        request: What to run.
        on_progress: Called often while it runs.
        attended: Whether someone will see an error. If so, a run whose tasks find bad input is
            removed. If not, it stays as a failed run, so that the error can be read later.

    Raises:
        InputError: The options or the input files are not usable.
        RunFailed: The evaluator or the store failed. The results so far are kept.
        Interrupted: A signal or `runtally cancel` stopped it. The results so far are kept.
    """
    check_label(request.label or "")
    first, kept = request.retries, None
    with _prepared(request, path, resuming=first is not None) as (request, plan, secrets, cluster):
        if first is not None:
            plan, kept = plan_retry(path, first, plan)
        _require_utf8(
            [json.dumps(asdict(request), ensure_ascii=False), *(file.path for file in plan.inputs)]
        )
        # A resumption without the cluster uses the recorded number of jobs, so it must fit here.
        jobs = _default_jobs(plan) if cluster else request.jobs or _default_jobs(plan)
        uuid, options = str(uuid4()), secrets.hide(request.options)
        sealed = (uuid, request.evaluator, options, request.folder, request.config)
        new = NewRun(
            uuid=uuid,
            evaluator=request.evaluator,
            label=request.label or "",
            note=secrets.hide_in_output(request.note or ""),
            options=options,
            layout=plan.layout,
            inputs=plan.inputs,
            provenance=provenance(request, jobs, cluster.description if cluster else None),
            total=plan.total,
            warnings=plan.warnings,
            seal=make_seal(*sealed) if request.own else FOREIGN,
        )
        with open_store(path, create=True) as store, _stop_on_signals() as stop:
            try:
                with begin_run(store, new, kept) as writer:
                    threads = MOST_CALLS if cluster else jobs
                    _execute(plan, secrets, writer, threads, stop, on_progress)
            except InputError:
                if attended:
                    remove_run(store, writer.run)
                raise
            return read_run(store, writer.run.id)


def resume_run(
    path: Path,
    run_id: int,
    jobs: int | None,
    scheduler: str | None,
    on_progress: OnProgress | None = None,
) -> Run:
    """Plan an unfinished run again, and do the work whose results are not stored yet.

    This executes what the run's options name, so check `resuming.trust_notice` first. The run is
    then sealed as the user's own.

    Raises:
        InputError: Its inputs, systems or settings have changed since it began.
        RunFailed: As for `start_run`.
        Interrupted: As for `start_run`.
    """
    with open_store(path) as store:
        run = read_run(store, run_id)
        origin = run.provenance
        sealed = (run.evaluator, dict(run.options), origin.folder, origin.config)
        request = Request(*sealed, jobs=jobs, scheduler=scheduler)
        with _prepared(request, path, resuming=True) as (_, plan, secrets, cluster):
            require_unchanged(run, read_inputs(store, run.id), plan, "resumed")
            if retry := read_retry(store, run.id):
                plan = only_retried(plan, retry)
            seal = make_seal(run.uuid, *sealed) or run.seal
            with _stop_on_signals() as stop, continue_run(store, run, seal) as writer:
                threads = MOST_CALLS if cluster else jobs or origin.jobs
                _execute(plan, secrets, writer, threads, stop, on_progress)
        return read_run(store, run.id)


@contextlib.contextmanager
def _prepared(
    request: Request, path: Path, *, resuming: bool = False
) -> Iterator[tuple[Request, Plan, Secrets, DaskCluster | None]]:
    """Plan a request, staying connected to its cluster for the length of the block.

    Yields:
        The request with its secrets filled in, the plan with them hidden, those secrets, and the
        cluster if one is used.
    """
    evaluator = load_evaluator(request.evaluator)
    if request.rescores is None:
        request = replace(request, options=dict(reveal(request.options)))
    with contextlib.ExitStack() as stack:
        cluster = None
        if request.scheduler and evaluator.uses_cluster:
            cluster = stack.enter_context(open_cluster(request.scheduler, request.jobs))
        plan = request.plan(path, cluster, resuming=resuming)
        if request.scheduler and not cluster:
            unused = f"{request.evaluator} works on this machine, so the cluster was not used"
            plan = replace(plan, warnings=[*plan.warnings, unused])
        given = [request.options, [system.info for system in plan.layout.systems], request.note]
        declared = declared_secrets(evaluator.options, request.options)
        names = [request.label or "", *(system.name for system in plan.layout.systems)]
        secrets = Secrets(given, Path(request.folder), declared, names)
        yield request, secrets.conceal(plan), secrets, cluster


def _execute(
    plan: Plan,
    secrets: Secrets,
    writer: RunWriter,
    jobs: int,
    stop: threading.Event,
    on_progress: OnProgress | None,
) -> None:
    """Run the plan's tasks, and record whether the run finished, failed or was interrupted."""
    run_id = writer.run.id

    def report() -> None:
        if on_progress:
            on_progress(run_id, writer.done, plan.total)

    try:
        report()
        with _tuned_interpreter():
            finished = run_tasks(plan.tasks, writer, jobs, stop, report)
        if finished and plan.total not in (None, writer.done):
            raise RunFailed(f"the evaluator gave {writer.done} results, not {plan.total}")
        if finished and plan.conclude:
            writer.conclude(plan.conclude)
        writer.end("finished" if finished else "interrupted")
    except KeyboardInterrupt as error:
        writer.end("interrupted")
        raise Interrupted(run_id) from error
    except Exception as error:
        reason = describe(error)
        with contextlib.suppress(StoreError):  # The first fault is the one worth reporting.
            writer.end("failed", secrets.hide_in_output(reason))
        if isinstance(error, InputError):
            raise
        hint = f"Once that is mended, 'runtally resume {run_id}' finishes it."
        raise RunFailed(f"run {run_id} failed: {reason.rstrip('.')}", hint=hint) from error
    if not finished:
        raise Interrupted(run_id)


def _require_utf8(texts: list[str]) -> None:
    """Refuse a file name or an option that is not valid Unicode, and so cannot be stored."""
    for text in texts:
        if found := re.search(r'[^"]{0,60}[\ud800-\udfff][^"]{0,60}', text):
            shown = os.fsencode(found[0]).decode(errors="backslashreplace")
            if sys.getfilesystemencoding() != "utf-8":
                hint = "Set PYTHONUTF8=1, or use a UTF-8 locale."
                raise InputError(f"'{shown}' cannot be read in this locale", hint=hint)
            raise InputError(f"'{shown}' is not UTF-8, so it cannot be recorded", hint="Rename it.")


@contextlib.contextmanager
def _stop_on_signals() -> Iterator[threading.Event]:
    """Turn Ctrl-C, a hang-up or SIGTERM into a request to stop, so that no write is cut short."""
    stop = threading.Event()

    def handle(number: int, frame: FrameType | None) -> None:
        stop.set()
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)  # A second Ctrl-C does not wait.

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Respect nohup.
        numbers.append(signal.SIGHUP)
    on_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, handle) for number in numbers if on_main_thread}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


@contextlib.contextmanager
def _tuned_interpreter() -> Iterator[None]:
    """Collect garbage rarely, and switch threads often.

    A run's threads often release the GIL for I/O, and should not wait long to get it back.
    """
    interval = sys.getswitchinterval()
    with rare_garbage_collection() as first:
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            yield
        finally:
            if first:
                sys.setswitchinterval(interval)


def _default_jobs(plan: Plan) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min((cores or 1) * plan.jobs_per_core, _MOST_DEFAULT_JOBS)
