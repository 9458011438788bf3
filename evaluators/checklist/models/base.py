"""The interface of a model, and the forms of its answers and failures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any

from runtally.evaluators.checklist.labels.answers import normalise_answer
from runtally.evaluators.checklist.labels.reader import BadAnswer
from runtally.evaluators.checklist.shapes import Example
from runtally.plugin.processes import Stopped


@dataclass(frozen=True)
class Failure:
    """Why one example has no answer.

    Attributes:
        unreachable: Whether the model itself may be down.
        said: A chat model's reply, if it gave one that cannot be used.
    """

    message: str
    unreachable: bool = False
    said: Mapping[str, Any] | None = None


class RequestLost(Exception):
    """The model hung or crashed on a request, so none of its examples has an answer."""


# In the model's own terms, as `LabelReader.read` takes it and the cache keeps it.
Answer = dict[str, Any]
ANSWER_KEYS = {
    *("label", "confidence", "probabilities", "probability", "top"),
    *("text", "truncated", "served_by", "raw", "tokens", "is_sampled"),
}
# Gives an answer or a failure for each example, as `Model.predict` does.
Predict = Callable[[Sequence[Example], Event], list[Answer | Failure]]


class Model(ABC):
    """Something that answers examples. Each kind sets the attributes below to say how to ask it."""

    # Recorded with the run. It must hold no secret.
    info: Mapping[str, Any]
    # All that its answers depend on, or None if that is not known. Then nothing is cached.
    identity: object = None
    # Whether that rests on `--revision`, so that cached answers must be checked before use.
    identity_is_declared = False
    # Examples between two commits, and in one call of `predict`.
    chunk_size = 512
    request_size = 512
    # Whether examples of like length go together, which saves a neural model padding.
    sorts_by_length = False
    # An answer with every label that it can give, if they are known before it is asked.
    sample_answer: Answer | None = None
    # Whether it is asked from this machine even when there is a cluster.
    is_local_only = False

    @abstractmethod
    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Give an answer or a failure for each example.

        Raises:
            RequestLost: The model hung or crashed.
            Stopped: `stop` was set.
        """

    def close(self) -> None:  # noqa: B027 - most have nothing to close.
        """Release the model's process or connections, if it has any."""


def isolate_failures(
    predict: Predict, who: str, examples: Sequence[Example], stop: Event
) -> list[Answer | Failure]:
    """Call `predict`, and halve a batch for which it raises until the examples at fault are alone.

    `who` names the model in their failures' messages.
    """
    if stop.is_set():
        raise Stopped
    try:
        return predict(examples, stop)
    except Stopped:
        raise
    except (Exception, SystemExit) as error:
        if len(examples) == 1:
            return [Failure(f"{who} raised {error!r}")]
    halves = examples[: len(examples) // 2], examples[len(examples) // 2 :]
    return [answer for half in halves for answer in isolate_failures(predict, who, half, stop)]


def as_answer(output: Any) -> Answer | Failure:
    """Turn what a user's function or program gave for one example into an answer or a failure."""
    try:
        return normalise_answer(plain_values(output))
    except BadAnswer as fault:
        return Failure(str(fault))


def plain_values(value: Any) -> Any:
    """Convert NumPy's and PyTorch's values to Python's own, however deeply they are nested."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain_values(item) for key, item in value.items()}
    return list(map(plain_values, value)) if isinstance(value, list | tuple) else value
