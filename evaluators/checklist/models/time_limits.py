"""Time limits for the models that run as Python code, and have none of their own."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import TypeVar

from runtally.evaluators.checklist.models.base import Answer, Failure, Model, Predict, RequestLost
from runtally.evaluators.checklist.models.process import ModelProcess
from runtally.evaluators.checklist.shapes import TEXT, Example
from runtally.plugin import Input, Options
from runtally.plugin.processes import STOP_CHECK_SECONDS, Stopped

Value = TypeVar("Value")
_EXAMPLES_PER_REQUEST = 128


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


class _Wrapped(Model):
    def __init__(self, model: Model) -> None:
        self.info, self.identity, self.sample_answer = (
            model.info,
            model.identity,
            model.sample_answer,
        )
        self.chunk_size, self.request_size = model.chunk_size, model.request_size


class InOwnProcess(_Wrapped):
    """Runs a model with native code in another process, since only ending that can interrupt it."""

    sorts_by_length = True

    def __init__(self, model: Model, settings: Options, folder: Path, task: str) -> None:
        super().__init__(model)
        self.request_size = settings["batch_size"] or _EXAMPLES_PER_REQUEST
        self._process = ModelProcess(
            model.info["model"],
            partial(_loaded, model, task),
            folder,
            seconds=settings["timeout"],
            loading_seconds=math.inf,  # It may include a download of any size.
        )

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Ask the model's process, within the time limit."""
        return self._process.ask(examples, stop)

    def close(self) -> None:
        """End the process."""
        self._process.close()


class OnOwnThread(_Wrapped):
    """Runs a model on a thread, if it is pure Python and too quick to be worth a process."""

    def __init__(self, model: Model, settings: Options) -> None:
        super().__init__(model)
        self._model, self._seconds = model, settings["timeout"]

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Ask the model, and stop waiting for it at the time limit."""
        return call_within(self._seconds, partial(self._model.predict, examples), stop)


def _loaded(model: Model, task: str, source: list[Input]) -> Predict:
    """Load the weights by asking for one example, so that no request's time is spent on that."""
    model.predict(["Hello." if task == TEXT else ("Hello.", "Hello?")], Event())
    return model.predict
