"""What runs on a Dask worker: one call, which stops when nobody waits for it any more."""

import pickle
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from runtally.plugin import Batch, Input
from runtally.plugin.files.text import hash_file, unreadable
from runtally.plugin.interface import Closable, Work
from runtally.plugin.processes import Stopped
from runtally.records.errors import RunFailed, RuntallyError

_WATCH_SECONDS = 0.1
# A run that was killed cannot say that it is over, so a model that lies idle is let go.
_IDLE_SECONDS = 30


@dataclass(eq=False)
class _Kept:
    """Something dear to make, such as a loaded model. One call uses it at a time."""

    owner: str
    recipe: bytes
    made: Closable
    # Its own, since a child process goes on watching the event that it was started with.
    stop: threading.Event = field(default_factory=threading.Event)
    expiry: threading.Timer | None = None


_idle: list[_Kept] = []
_lock = threading.Lock()


def serve(expected: str, owner: str, recipe: bytes | None, work: bytes) -> Any:
    host = socket.gethostname()
    if (found := version("runtally")) != expected:
        raise RunFailed(f"the worker on {host} has runtally {found}, not {expected}")
    try:
        if recipe is None:
            with _watched(threading.Event()) as stop:
                return pickle.loads(work)(stop)
        with _borrowed(owner, recipe) as kept, _watched(kept.stop) as stop:
            return pickle.loads(work)(kept.made, stop)
    except RuntallyError as error:
        # Not the user's input: that was checked before the run began, and the run must stay.
        raise RunFailed(f"on the worker on {host}, {error}") from None


def whole_task(run: Work, inputs: Sequence[Input], stop: threading.Event) -> list[Batch]:
    for file in inputs:
        _require_same(file)
    batches = []
    with closing(run(stop)) as made:
        for batch in made:
            batches.append(batch)
            if stop.is_set():
                break
    if stop.is_set():
        raise Stopped  # Some of its batches must not pass for all.
    return batches


def release(owner: str) -> None:
    for kept in [kept for kept in _idle if kept.owner == owner]:
        _drop(kept)


def _require_same(file: Input) -> None:
    """Another build at the same path would give its results under this one's hash."""
    path = Path(file.path)
    try:
        status = path.stat()
    except OSError as error:
        raise unreadable(path, error) from error
    if path.is_file() and _hash(path, status.st_ctime_ns, status.st_size) != file.sha256:
        raise RunFailed("is not the file that the run began with", where=path)


@cache
def _hash(path: Path, *version: int) -> str:
    return hash_file(path).sha256


@contextmanager
def _borrowed(owner: str, recipe: bytes) -> Iterator[_Kept]:
    with _lock:
        kept = next((k for k in _idle if (k.owner, k.recipe) == (owner, recipe)), None)
        if kept and kept.expiry:
            _idle.remove(kept)
            kept.expiry.cancel()
    kept = kept or _Kept(owner, recipe, pickle.loads(recipe)())
    try:
        yield kept
    except BaseException:
        kept.stop.set()
        raise
    finally:
        if kept.stop.is_set():
            kept.made.close()
        else:
            kept.expiry = threading.Timer(_IDLE_SECONDS, _drop, [kept])
            kept.expiry.daemon = True
            with _lock:
                _idle.append(kept)
                kept.expiry.start()


def _drop(kept: _Kept) -> None:
    with _lock:
        if kept not in _idle:
            return
        _idle.remove(kept)
    kept.made.close()


@contextmanager
def _watched(stop: threading.Event) -> Iterator[threading.Event]:
    """Dask cannot interrupt a call. It only marks it, when its client lets go or dies."""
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
