"""What runs on a Dask worker: one call, which stops when nobody waits for it any more."""

import pickle
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from runtally.plugin import Batch, Input
from runtally.plugin.files.text import unreadable
from runtally.plugin.files.unchanged import is_as_recorded
from runtally.plugin.interface import Closable, Work
from runtally.plugin.processes import Stopped
from runtally.records.errors import RunFailed, RuntallyError

_WATCH_SECONDS = 0.1
# A run that was killed cannot say that it is over, so a model that lies idle is let go.
_IDLE_SECONDS = 30


@dataclass(eq=False)
class _Resource:
    """Something slow to make, such as a loaded model, that is kept between a run's calls.

    One call uses it at a time. `factory` is the pickled function that made `value`.
    """

    run_token: str
    factory: bytes
    value: Closable
    # Its own, since a child process goes on watching the event that it was started with.
    stop: threading.Event = field(default_factory=threading.Event)
    expiry: threading.Timer | None = None


_idle: list[_Resource] = []
_lock = threading.Lock()


def serve(expected: str, run_token: str, factory: bytes | None, work: bytes) -> Any:
    """Run one call from `DaskCluster`, and return its result.

    Args:
        expected: The client's version of runtally, which must be this worker's too.
        run_token: Identifies the run, so that runs do not share resources.
        factory: A pickled function that makes the resource which `work` needs, if it needs one.
        work: A pickled function of that resource, if any, and a stop event.

    Raises:
        RunFailed: The versions differ, or the call raised one of runtally's errors.
    """
    host = socket.gethostname()
    if (found := version("runtally")) != expected:
        raise RunFailed(f"the worker on {host} has runtally {found}, not {expected}")
    try:
        if factory is None:
            with _stop_when_cancelled(threading.Event()) as stop:
                return pickle.loads(work)(stop)
        with _borrowed(run_token, factory) as resource, _stop_when_cancelled(resource.stop) as stop:
            return pickle.loads(work)(resource.value, stop)
    except RuntallyError as error:
        # Not the user's input: that was checked before the run began, and the run must stay.
        raise RunFailed(f"on the worker on {host}, {error}") from None


def run_whole_task(run: Work, inputs: Sequence[Input], stop: threading.Event) -> list[Batch]:
    """Check this machine's copies of `inputs`, run a task, and return all its batches.

    Raises:
        RunFailed: An input differs from the one that the run recorded.
        Stopped: The call was cancelled.
    """
    for file in inputs:
        _require_same(file)
    batches = []
    with closing(run(stop)) as produced:
        for batch in produced:
            batches.append(batch)
            if stop.is_set():
                break
    if stop.is_set():
        raise Stopped  # Some of its batches must not pass for all.
    return batches


def release(run_token: str) -> None:
    """Close the idle resources of a run that has ended."""
    for resource in [resource for resource in _idle if resource.run_token == run_token]:
        _close_if_idle(resource)


def _require_same(file: Input) -> None:
    """Another build at the same path would give its results under this one's hash."""
    try:
        if not is_as_recorded(file):
            raise RunFailed("is not the file that the run began with", where=file.path)
    except OSError as error:
        raise unreadable(Path(file.path), error) from error


@contextmanager
def _borrowed(run_token: str, factory: bytes) -> Iterator[_Resource]:
    """Lend an idle resource or a new one. It is kept afterwards, unless the call went wrong."""
    with _lock:
        resource = next(
            (r for r in _idle if (r.run_token, r.factory) == (run_token, factory)), None
        )
        if resource and resource.expiry:
            _idle.remove(resource)
            resource.expiry.cancel()
    resource = resource or _Resource(run_token, factory, pickle.loads(factory)())
    try:
        yield resource
    except BaseException:
        resource.stop.set()
        raise
    finally:
        if resource.stop.is_set():
            resource.value.close()
        else:
            resource.expiry = threading.Timer(_IDLE_SECONDS, _close_if_idle, [resource])
            resource.expiry.daemon = True
            with _lock:
                _idle.append(resource)
                resource.expiry.start()


def _close_if_idle(resource: _Resource) -> None:
    with _lock:
        if resource not in _idle:
            return
        _idle.remove(resource)
    resource.value.close()


@contextmanager
def _stop_when_cancelled(stop: threading.Event) -> Iterator[threading.Event]:
    """Set `stop` if Dask cancels the current call while the block lasts.

    Dask cannot interrupt a call. It only marks it, when its client lets go or dies.
    """
    from distributed import get_worker

    worker, ended = get_worker(), threading.Event()
    task = worker.state.tasks[worker.get_current_task()]

    def watch() -> None:
        while not ended.wait(_WATCH_SECONDS):
            if task.state == "cancelled":
                stop.set()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield stop
    finally:
        ended.set()
        watcher.join()
