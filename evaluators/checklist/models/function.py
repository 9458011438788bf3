"""`py:MODULE:FUNCTION`: a function from a list of examples to their predictions."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from runtally.evaluators.checklist.models.base import (
    Answer,
    Failure,
    Model,
    Predict,
    as_answer,
    isolate_failures,
    plain_values,
)
from runtally.evaluators.checklist.models.process import ModelProcess
from runtally.evaluators.checklist.models.time_limits import call_within
from runtally.evaluators.checklist.shapes import Example
from runtally.evaluators.checklist.user_code import (
    imported_neighbours,
    is_imported,
    load_function,
    printing_to_stderr,
)
from runtally.plugin import Input, Options

_BATCH = 32
# Importing a module may load large weights, so it may take this many times `--timeout`.
_LOADING_FACTOR = 10
_LEAST_LOADING_SECONDS = 20


class FunctionModel(Model):
    """A user's function, in a process of its own unless the calling program has imported it.

    It is loaded at once, and its module's source is added to `inputs`. In its own process, so are
    the modules that it imports from beside it.
    """

    sorts_by_length = True
    identity_is_declared = True

    def __init__(self, spec: str, settings: Options, folder: Path, inputs: list[Input]) -> None:
        source: list[Input] = []
        self._seconds = seconds = settings["timeout"]
        self._process: ModelProcess | None = None
        # What the calling program has imported, or defined itself, exists only here.
        self.is_local_only = is_imported(spec, folder)
        if self.is_local_only:
            self._predict = _load(spec, folder, source)
        else:
            load = partial(_load_alone, spec, folder)
            loading = max(_LOADING_FACTOR * seconds, _LEAST_LOADING_SECONDS)
            self._process = ModelProcess(
                spec, load, folder, seconds=seconds, loading_seconds=loading
            )
            source = self._process.start(Event())
        self.request_size = settings["batch_size"] or _BATCH
        inputs += source
        self.info = {"model": f"py:{spec}", "revision": settings["revision"]}
        if settings["revision"]:
            hashes = [file.sha256 for file in source]
            self.identity = ["py", spec, str(folder), settings["revision"], hashes]

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Call the function on the examples, within the time limit."""
        if self._process:
            return self._process.ask(examples, stop)
        with printing_to_stderr():
            return call_within(self._seconds, partial(self._predict, examples), stop)

    def close(self) -> None:
        """End the function's process."""
        if self._process:
            self._process.close()


def _load(spec: str, folder: Path, source: list[Input]) -> Predict:
    function = load_function(spec, folder, source)
    return partial(isolate_failures, partial(_call, function), "the function")


def _load_alone(spec: str, folder: Path, source: list[Input]) -> Predict:
    """Do as `_load`, in a process where nothing else has imported the user's modules."""
    predict = _load(spec, folder, source)
    source += [file for file in imported_neighbours(spec, folder) if file not in source]
    return predict


def _call(
    function: Callable[..., Any], examples: Sequence[Example], stop: Event
) -> list[Answer | Failure]:
    outputs = _outputs(function(list(examples)))
    if len(outputs) != len(examples):
        raise ValueError(f"{len(outputs)} predictions for {len(examples)} examples")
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
