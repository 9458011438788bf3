"""Calling a user's function on a batch of examples."""

from collections.abc import Callable, Sequence
from threading import Event
from typing import Any

from runtally.evaluators.checklist.models.base import Answer, Failure, as_answer, plain_values
from runtally.evaluators.checklist.shapes import Example
from runtally.plugin.processes import Stopped


def call_on_batch(
    function: Callable[..., Any], examples: Sequence[Example], stop: Event
) -> list[Answer | Failure]:
    """A batch that fails is halved, until the examples at fault stand alone."""
    if stop.is_set():
        raise Stopped
    try:
        outputs = _outputs(function(list(examples)))
        if len(outputs) != len(examples):
            raise ValueError(f"{len(outputs)} predictions for {len(examples)} examples")
    except (Exception, SystemExit) as error:
        if len(examples) == 1:
            return [Failure(f"the function raised {error!r}")]
        halves = examples[: len(examples) // 2], examples[len(examples) // 2 :]
        return [answer for half in halves for answer in call_on_batch(function, half, stop)]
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
