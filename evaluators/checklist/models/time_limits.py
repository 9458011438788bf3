"""Time limits for the models that have none of their own: `hf:`, `vader` and `textblob`."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import TypeVar

from runtally.evaluators.checklist.models.base import Answer, Failure, Model, RequestLost
from runtally.evaluators.checklist.models.process import Host, Predict
from runtally.evaluators.checklist.shapes import TEXT, Example
from runtally.plugin import Input, Options
from runtally.plugin.processes import STOP_CHECK_SECONDS, Stopped

Value = TypeVar("Value")
_EXAMPLES_A_REQUEST = 128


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
        self.info, self.identity, self.specimen = model.info, model.identity, model.specimen
        self.chunk, self.stride = model.chunk, model.stride


class InOwnProcess(_Wrapped):
    """A model with native code, which only the end of its process can interrupt."""

    sorts_by_length = True

    def __init__(self, model: Model, settings: Options, folder: Path, task: str) -> None:
        super().__init__(model)
        self.stride = settings["batch_size"] or _EXAMPLES_A_REQUEST
        self._host = Host(
            model.info["model"],
            partial(_loaded, model, task),
            folder,
            seconds=settings["timeout"],
            loading_seconds=math.inf,  # It may include a download of any size.
        )

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        return self._host.ask(examples, stop)

    def close(self) -> None:
        self._host.close()


class OnOwnThread(_Wrapped):
    """A model in pure Python that is too quick to be worth a process."""

    def __init__(self, model: Model, settings: Options) -> None:
        super().__init__(model)
        self._model, self._seconds = model, settings["timeout"]

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        return call_within(self._seconds, partial(self._model.predict, examples), stop)


def _loaded(model: Model, task: str, source: list[Input]) -> Predict:
    """The first example loads the weights, which must not count against a request's time."""
    model.predict(["Hello." if task == TEXT else ("Hello.", "Hello?")], Event())
    return model.predict
