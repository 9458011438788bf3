"""Time limits for the models that have none of their own: `hf:`, `vader` and `textblob`."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from threading import Event

from runtally.evaluators.checklist.models.base import Answer, Failure, Model
from runtally.evaluators.checklist.models.hosted import Host, Predict
from runtally.evaluators.checklist.models.threaded import call_within
from runtally.evaluators.checklist.shapes import TEXT, Example
from runtally.plugin import Input, Options

_EXAMPLES_A_REQUEST = 128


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
