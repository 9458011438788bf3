"""Starting and resuming runs, and recording how they end."""

import contextlib
import json
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from types import FrameType

from runtally.plugin import Plan
from runtally.records.errors import InputError, Interrupted, RunFailed, RuntallyError, StoreError
from runtally.records.interpreter import collecting_rarely
from runtally.records.runs import Run
from runtally.runner.provenance import provenance
from runtally.runner.pump import pump
from runtally.runner.registry import evaluator_version
from runtally.runner.request import Request
from runtally.store.database import Store, from_json, open_store, to_json
from runtally.store.references import check_label
from runtally.store.runs import read_inputs, read_run, remove_run
from runtally.store.writer import NewRun, RunWriter, begin_run, continue_run

# Called often, with the run's id, the results done, and their total if it is known.
OnProgress = Callable[[int, int, int | None], None]

# Each job may be a reasoner of 1 GB, on a machine that others use too.
_MOST_DEFAULT_JOBS = 4
_SWITCH_SECONDS = 0.0005


def start_run(
    path: Path, request: Request, on_progress: OnProgress | None = None, *, watched: bool = True
) -> Run:
    """Bad input leaves no run behind, unless nobody is there to read the error."""
    check_label(request.label or "")
    plan = request.plan(path)
    _require_utf8(
        [json.dumps(asdict(request), ensure_ascii=False), *(file.path for file in plan.inputs)]
    )
    jobs = request.jobs or _default_jobs()
    new = NewRun(
        evaluator=request.evaluator,
        label=request.label or "",
        note=request.note or "",
        options=request.options,
        layout=plan.layout,
        inputs=plan.inputs,
        provenance=provenance(request, jobs),
        total=plan.total,
        warnings=plan.warnings,
    )
    with open_store(path, create=True) as store, _stop_on_signals() as stop:
        try:
            with begin_run(store, new) as writer:
                _execute(plan, writer, jobs, stop, on_progress)
        except InputError:
            if watched:
                remove_run(store, writer.run)
            raise
        return read_run(store, writer.run.id)


def resume_run(
    path: Path, run_id: int, jobs: int | None, on_progress: OnProgress | None = None
) -> Run:
    with open_store(path) as store:
        run = read_run(store, run_id)
        if run.status in ("finished", "running"):
            raise InputError(f"run {run.id} is {run.status}, so there is nothing to resume")
        origin = run.provenance
        request = Request(run.evaluator, dict(run.options), origin.folder, origin.config)
        plan = request.plan(path, resuming=True)
        _require_unchanged(store, run, plan)
        with _stop_on_signals() as stop, continue_run(store, run) as writer:
            _execute(plan, writer, jobs or origin.jobs, stop, on_progress)
        return read_run(store, run.id)


def _execute(
    plan: Plan,
    writer: RunWriter,
    jobs: int,
    stop: threading.Event,
    on_progress: OnProgress | None,
) -> None:
    run_id = writer.run.id

    def report() -> None:
        if on_progress:
            on_progress(run_id, writer.done, plan.total)

    try:
        report()
        with (
            ThreadPoolExecutor(jobs, thread_name_prefix="runtally") as executor,
            _tuned_interpreter(),
        ):
            whole = pump(plan.tasks, writer, executor, jobs, stop, report)
        if whole and plan.total not in (None, writer.done):
            raise RunFailed(f"the evaluator gave {writer.done} results, not {plan.total}")
        if whole and plan.conclude:
            writer.conclude(plan.conclude)
        writer.end("finished" if whole else "interrupted")
    except KeyboardInterrupt as error:
        writer.end("interrupted")
        raise Interrupted(run_id) from error
    except Exception as error:
        reason = str(error) if isinstance(error, RuntallyError) else repr(error)
        with contextlib.suppress(StoreError):  # The first fault is the one worth reporting.
            writer.end("failed", reason)
        if isinstance(error, InputError):
            raise
        hint = f"Once that is mended, 'runtally resume {run_id}' finishes it."
        raise RunFailed(f"run {run_id} failed: {reason.rstrip('.')}", hint=hint) from error
    if not whole:
        raise Interrupted(run_id)


def _require_utf8(texts: list[str]) -> None:
    for text in texts:
        if found := re.search(r'[^"]{0,60}[\ud800-\udfff][^"]{0,60}', text):
            shown = os.fsencode(found[0]).decode(errors="backslashreplace")
            raise InputError(f"'{shown}' is not UTF-8, so it cannot be recorded", hint="Rename it.")


def _require_unchanged(store: Store, run: Run, plan: Plan) -> None:
    before = {file.path: file.sha256 for file in read_inputs(store, run.id)}
    after = {file.path: file.sha256 for file in plan.inputs}
    changes = [
        f"{path} {'is new' if path not in before else 'changed' if path in after else 'is gone'}"
        for path in sorted(before | after)
        if before.get(path) != after.get(path)
    ]
    systems = [(system.name, from_json(to_json(system.info))) for system in plan.layout.systems]
    if systems != [(system.name, system.info) for system in run.layout.systems]:
        changes.append("its systems changed")
    if not changes and (
        (plan.layout.signature, list(plan.layout.counts), plan.total)
        != (run.layout.signature, run.layout.counts, run.total)
    ):
        changes.append("its settings changed")
    # Another version may cut the work into other tasks, or judge it differently.
    for package, version in evaluator_version(run.evaluator).items():
        if (earlier := run.provenance.versions.get(package)) != version:
            changes.append(f"{package} was {earlier} and is now {version}")
    if changes:
        more = f", and {len(changes) - 5} more" if len(changes) > 5 else ""
        raise InputError(
            f"run {run.id} cannot be resumed: {', '.join(changes[:5])}{more}",
            hint="Put things back as they were, or start a new run.",
        )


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
    """A run's threads often leave the GIL, so let one that comes back have it soon."""
    interval = sys.getswitchinterval()
    with collecting_rarely() as first:
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            yield
        finally:
            if first:
                sys.setswitchinterval(interval)


def _default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_DEFAULT_JOBS)
