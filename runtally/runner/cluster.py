"""Sending work to a Dask cluster. Results come back here, so a store still has one writer."""

import contextlib
import logging
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from threading import BoundedSemaphore, Event
from typing import Any
from uuid import uuid4

from runtally.plugin import Batch, Input
from runtally.plugin.extras import require_extra
from runtally.plugin.files.paths import locate
from runtally.plugin.interface import Resource, Value, Work
from runtally.plugin.processes import Stopped
from runtally.records.errors import InputError, RunFailed, RuntallyError
from runtally.runner import worker

# Each call that is out has a thread waiting for it. Dask queues those that have no worker yet.
MOST_CALLS = 256
_CONNECT_SECONDS = 10
_CHECK_SECONDS = 0.1
_RECOUNT_SECONDS = 5
_FETCH_SECONDS = 30


class DaskCluster:
    """The `plugin.Cluster` that sends calls to Dask.

    Dask repeats a call whose worker died, and delivers its answer once.

    Args:
        client: A connected `distributed.Client`.
        most_calls: How many calls may be under way at once.
    """

    def __init__(self, client: Any, most_calls: int) -> None:
        self._client = client
        self._most_calls = most_calls
        self._calls = BoundedSemaphore(most_calls)
        self._run_token = uuid4().hex
        self._version = version("runtally")
        self._threads, self._counted_at = 0, -float("inf")
        self.description = f"{client.scheduler.address}, Dask {version('distributed')}"

    @property
    def width(self) -> int:
        """The number of calls to have under way at once. It follows workers that come and go."""
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            with contextlib.suppress(Exception):  # The next call reports a lost scheduler.
                self._threads = sum(self._client.nthreads().values())
            self._counted_at = time.monotonic()
        # One at work and one waiting, for each of the workers' threads.
        return min(max(2 * self._threads, 2), self._most_calls)

    def remote(self, run: Work, inputs: Sequence[Input]) -> Work:
        """Wrap a task's `run` so that a worker runs it whole, and returns all its batches."""

        def batches(stop: Event) -> Generator[Batch, None, None]:
            yield from self._send(None, partial(worker.run_whole_task, run, inputs), stop)

        return batches

    def call_on(
        self, make: Callable[[], Resource], work: Callable[[Resource, Event], Value], stop: Event
    ) -> Value:
        """Call `work` on a worker with the resource from `make`. See `Cluster.call_on`."""
        answer: Value = self._send(make, work, stop)
        return answer

    def close(self) -> None:
        """Tell the workers to close this run's resources, and disconnect."""
        with contextlib.suppress(Exception):  # Workers also let go of what lies idle.
            if self._client.status == "running":
                self._client.run(worker.release, self._run_token, on_error="ignore")
        self._client.close()

    def _send(self, make: object, work: object, stop: Event) -> Any:
        """Submit one call of `worker.serve`, and wait for its answer or for `stop`."""
        import cloudpickle
        from distributed import KilledWorker

        header = (self._version, self._run_token, make and cloudpickle.dumps(make))
        while not self._calls.acquire(timeout=_CHECK_SECONDS):
            _raise_if_stopped(stop)
        future = None
        try:
            _raise_if_stopped(stop)
            packed = cloudpickle.dumps(work)
            future = self._client.submit(worker.serve, *header, packed, key=f"runtally-{uuid4()}")
            answered = Event()
            future.add_done_callback(lambda _: answered.set())
            while not (answered.wait(_CHECK_SECONDS) or future.done()):
                _raise_if_stopped(stop)
            return self._fetch(future, stop)
        except KilledWorker as error:
            raise RunFailed("one task ended every worker that took it") from error
        except (Stopped, RuntallyError):
            raise
        except Exception as error:
            lost = self._client.status != "running"
            what = "the scheduler is gone" if lost else f"the cluster reports {error!r}"
            raise RunFailed(what) from error
        finally:
            self._calls.release()
            if future is not None:
                future.release()  # A worker that is still at it sees this, and stops.

    def _fetch(self, future: Any, stop: Event) -> Any:
        """Fetch a call's answer. If its worker died holding it, wait while Dask repeats it."""
        while True:
            try:
                return future.result(timeout=_FETCH_SECONDS)
            except TimeoutError:
                if future.status == "error":
                    raise
                _raise_if_stopped(stop)


@contextlib.contextmanager
def open_cluster(address: str, jobs: int | None) -> Iterator[DaskCluster]:
    """Connect to a Dask scheduler for the length of the block.

    Args:
        address: Its address, or the file that `dask scheduler --scheduler-file` writes.
        jobs: How many calls may be under way at once, if the user has set a limit.

    Raises:
        InputError: Dask is not installed, or no scheduler answers.
    """
    require_extra("dask", ["distributed"], "--scheduler")
    from distributed import Client

    file = locate(Path.cwd(), address)
    if file.suffix == ".json":  # A scheduler that has just been started is about to write it.
        deadline = time.monotonic() + _CONNECT_SECONDS
        while not file.is_file():
            if time.monotonic() > deadline:
                hint = "Start 'dask scheduler --scheduler-file' first."
                raise InputError("there is no such scheduler file", where=file, hint=hint)
            time.sleep(_CHECK_SECONDS)
    place = {"scheduler_file": str(file)} if file.is_file() else {"address": address}
    try:
        client = Client(
            **place, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False
        )
    except Exception as error:
        hint = "Give the address that 'dask scheduler' prints, such as tcp://127.0.0.1:8786."
        raise InputError(f"there is no Dask scheduler at '{address}'", hint=hint) from error
    with contextlib.closing(DaskCluster(client, jobs or MOST_CALLS)) as cluster:
        if not client.nthreads():
            logging.getLogger("runtally").warning("The cluster has no worker yet; waiting for one.")
        yield cluster


def _raise_if_stopped(stop: Event) -> None:
    if stop.is_set():
        raise Stopped
