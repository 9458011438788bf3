"""`py:MODULE:FUNCTION`: a function from a list of examples to their predictions."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from threading import Event

from runtally.evaluators.checklist.functions import is_imported, load_function
from runtally.evaluators.checklist.models.base import (
    Answer,
    Failure,
    Model,
)
from runtally.evaluators.checklist.models.calling import call_on_batch
from runtally.evaluators.checklist.models.hosted import Host
from runtally.evaluators.checklist.shapes import Example, texts_of
from runtally.plugin import Input, Options

_BATCH = 32


class FunctionModel(Model):
    def __init__(self, spec: str, settings: Options, folder: Path, inputs: list[Input]) -> None:
        source: list[Input] = []
        self._ask: Callable[[list[Example], Event], list[Answer | Failure]]
        # What the calling program has imported, or defined itself, exists only here.
        self.stays_here = is_imported(spec, folder)
        self._host = None if self.stays_here else Host(spec, folder)
        if self._host:
            self._ask, source = self._host.ask, self._host.source
        else:
            self._ask = partial(call_on_batch, load_function(spec, folder, source))
        self._batch = settings["batch_size"] or _BATCH
        inputs += source
        self.info = {"model": f"py:{spec}", "revision": settings["revision"]}
        if settings["revision"]:
            self.identity = [
                "py",
                spec,
                str(folder),
                settings["revision"],
                [f.sha256 for f in source],
            ]

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        order = sorted(examples, key=lambda example: sum(map(len, texts_of(example))))
        answers: dict[Example, Answer | Failure] = {}
        for first in range(0, len(order), self._batch):
            batch = order[first : first + self._batch]
            answers.update(zip(batch, self._ask(batch, stop), strict=True))
        return [answers[example] for example in examples]

    def close(self) -> None:
        if self._host:
            self._host.close()
