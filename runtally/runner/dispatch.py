"""Running tasks on a pool of threads, while the calling thread alone writes to the store."""

import queue
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from threading import Event

from runtally.plugin import Task
from runtally.plugin.processes import Stopped
from runtally.records.cases import Batch
from runtally.records.errors import InputError, raise_together
from runtally.store.writer import RunWriter

_TICK_SECONDS = 0.1


@dataclass(frozen=True)
class _Ended:
    """A task's last message: whether it ran to its end, and the error that stopped it, if any."""

    finished: bool
    error: BaseException | None = None


_Inbox = queue.Queue[tuple[str, Batch | _Ended]]


def run_tasks(
    tasks: Iterable[Task],
    writer: RunWriter,
    jobs: int,
    stop: Event,
    on_tick: Callable[[], None],
) -> bool:
    """Run the tasks that are not finished yet, and store their batches as they arrive.

    Args:
        tasks: All of the plan's tasks. They are taken only as threads become free.
        writer: Stores the batches, and knows which were stored before a resumption.
        jobs: How many tasks run at once.
        stop: Ends the run early. It is set here on `runtally cancel` and after an error.
        on_tick: Called after each batch, and about ten times a second while none arrives.

    Returns:
        True if every task finished, and False if the run was stopped.

    Raises:
        InputError: Tasks found bad input. The other tasks run on, so that all faults are listed.
            Any other error from a task stops the run at once, and is raised as it is.
    """
    # Bounded, so that fast workers wait for the store instead of filling memory.
    inbox: _Inbox = queue.Queue(maxsize=4 * jobs)
    waiting = (task for task in tasks if not writer.task(task.key).finished)
    executor = ThreadPoolExecutor(jobs, thread_name_prefix="runtally")
    faults: list[InputError] = []
    active, exhausted, all_finished = 0, False, True
    try:
        while True:
            while active < jobs and not exhausted and not stop.is_set():
                if task := next(waiting, None):
                    executor.submit(_run_task, task, writer.task(task.key).batches, inbox, stop)
                    active += 1
                else:
                    exhausted = True
            if not active:
                break
            key, message = _receive(inbox)
            if isinstance(message, Batch):
                writer.add(key, message)
            elif message:
                active -= 1
                all_finished &= message.finished
                if message.finished:
                    writer.finish_task(key)
                elif isinstance(message.error, InputError):
                    faults.append(message.error)
                elif message.error:
                    raise message.error
            writer.flush_if_due()
            if writer.cancel_requested():
                stop.set()
            on_tick()
    finally:
        if active:
            stop.set()
        while active:
            active -= isinstance(inbox.get()[1], _Ended)
        executor.shutdown()
    raise_together(faults)
    return exhausted and all_finished


def _receive(inbox: _Inbox) -> tuple[str, Batch | _Ended | None]:
    try:
        return inbox.get(timeout=_TICK_SECONDS)
    except queue.Empty:
        return "", None


def _run_task(task: Task, stored: int, inbox: _Inbox, stop: Event) -> None:
    """Run one task, and put its batches in the inbox, except the first `stored` of them."""
    try:
        skipped = stored if task.run_from else 0
        with closing(task.run_from(stop, stored) if task.run_from else task.run(stop)) as batches:
            for number, batch in enumerate(batches, skipped):
                if number >= stored:
                    inbox.put((task.key, batch))
                if stop.is_set():
                    break
        ended = _Ended(finished=not stop.is_set())
    except Stopped:
        ended = _Ended(finished=False)
    except BaseException as error:
        ended = _Ended(finished=False, error=error)
    inbox.put((task.key, ended))
