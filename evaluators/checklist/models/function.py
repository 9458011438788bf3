"""`py:MODULE:FUNCTION`: a function from a list of examples to their predictions."""

from collections.abc import Sequence
from pathlib import Path
from threading import Event
from typing import Any

from runtally.evaluators.checklist.functions import load_function, printing_to_stderr
from runtally.evaluators.checklist.models.base import (
    Answer,
    Failure,
    Model,
    as_answer,
    plain_values,
)
from runtally.evaluators.checklist.shapes import Example, texts_of
from runtally.plugin import Input, Options
from runtally.processes import Stopped

_BATCH = 32


class FunctionModel(Model):
    def __init__(self, spec: str, settings: Options, folder: Path, inputs: list[Input]) -> None:
        source: list[Input] = []
        self._function = load_function(spec, folder, source)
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

    def _ask(self, examples: list[Example], stop: Event) -> list[Answer | Failure]:
        """A batch that fails is halved, until the examples at fault stand alone."""
        if stop.is_set():
            raise Stopped
        try:
            with printing_to_stderr():
                outputs = _outputs(self._function(list(examples)))
            if len(outputs) != len(examples):
                raise ValueError(f"{len(outputs)} predictions for {len(examples)} examples")
        except (Exception, SystemExit) as error:
            if len(examples) == 1:
                return [Failure(f"the function raised {error!r}")]
            half = len(examples) // 2
            return self._ask(examples[:half], stop) + self._ask(examples[half:], stop)
        return list(map(as_answer, outputs))


def _outputs(returned: Any) -> list[Any]:
    if isinstance(returned, str | dict) or not hasattr(returned, "__iter__"):
        raise TypeError(f"it gave {returned!r}, not a list with a prediction for each example")
    if not (isinstance(returned, tuple) and len(returned) == 2):
        return list(returned)
    # CheckList's convention: the predictions, then their confidences or probabilities.
    return [
        {"label": label, "probabilities" if isinstance(sure, list) else "confidence": sure}
        for label, sure in zip(*map(plain_values, returned), strict=True)
    ]
