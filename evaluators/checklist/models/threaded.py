"""Waiting for a model that runs in our own process, for no longer than its time limit."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Event, Thread
from typing import TypeVar

from runtally.evaluators.checklist.models.base import RequestLost
from runtally.plugin.processes import STOP_CHECK_SECONDS, Stopped

Value = TypeVar("Value")


def call_within(seconds: float, work: Callable[[Event], Value], stop: Event) -> Value:
    """Run `work` on a thread of its own, and wait for its result.

    Python cannot end a thread. One that overruns is left behind, with the event that it was given
    set, and does not keep the program from exiting.

    Raises:
        RequestLost: It took longer than `seconds`.
        Stopped: `stop` was set.
    """
    outcome: Future[Value] = Future()
    abandoned = Event()

    def run() -> None:
        try:
            outcome.set_result(work(abandoned))
        except BaseException as error:
            outcome.set_exception(error)

    deadline = time.monotonic() + seconds
    Thread(target=run, daemon=True).start()
    try:
        while not wait([outcome], STOP_CHECK_SECONDS).done:
            if stop.is_set():
                raise Stopped
            if time.monotonic() > deadline:
                raise RequestLost(f"the model did not finish within {seconds:g} s")
    finally:
        abandoned.set()
    return outcome.result()
