"""Putting examples to a model, here or on a cluster's worker, and noticing when it is down."""

from collections.abc import Sequence
from threading import Event

from runtally.evaluators.checklist.models.base import Answer, Failure, Model, RequestLost
from runtally.evaluators.checklist.shapes import Example, texts_of
from runtally.plugin import RunFailed
from runtally.plugin.processes import Stopped

_FAILURES_BEFORE_A_PROBE = 5


class Requester:
    """Cuts examples into requests, so that one that hangs or crashes the model fails alone.

    `answered` is an example that the model is known to answer, if there is one yet.
    """

    def __init__(self, name: str, model: Model, answered: Example | None = None) -> None:
        self._name, self._model = name, model
        self._request_size = model.request_size
        self._answered = answered
        self._failures = 0

    def ask(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Give an answer or a failure for each example.

        Raises:
            RunFailed: The model answers nothing any more.
            Stopped: `stop` was set.
        """
        order = sorted(examples, key=_length) if self._model.sorts_by_length else examples
        answers: list[Answer | Failure] = []
        while some := order[len(answers) : len(answers) + self._request_size]:
            answers += self._request(some, order[-1], stop)
        by_example = dict(zip(order, answers, strict=True))
        return [by_example[example] for example in examples]

    def close(self) -> None:
        """Close the model."""
        self._model.close()

    def _request(
        self, examples: Sequence[Example], other: Example, stop: Event
    ) -> list[Answer | Failure]:
        """Make one request. `other` is an example to probe with, if none has been answered yet."""
        if stop.is_set():
            raise Stopped
        try:
            answers = self._model.predict(examples, stop)
        except RequestLost as lost:
            if len(examples) > 1:
                return self._one_by_one(examples, other, stop)
            answers = [Failure(str(lost), unreachable=True)]
        self._watch(list(zip(examples, answers, strict=True)), other, stop)
        return answers

    def _one_by_one(
        self, examples: Sequence[Example], other: Example, stop: Event
    ) -> list[Answer | Failure]:
        """Ask for a lost request's examples singly. Halving would wait out the limit many times."""
        answers = [self._request([example], other, stop)[0] for example in examples]
        if not any(map(_is_unreachable, answers)):
            self._request_size = len(examples) // 2  # No example was at fault, so their number was.
        return answers

    def _watch(
        self, answers: Sequence[tuple[Example, Answer | Failure]], other: Example, stop: Event
    ) -> None:
        """After many failures in a row, ask for a sound example to see if the model is down."""
        for example, answer in answers:
            if _is_unreachable(answer):
                self._failures += 1
            else:
                self._failures, self._answered = 0, example
        if self._failures >= _FAILURES_BEFORE_A_PROBE:
            probe = self._answered or other
            try:
                (answer,) = self._model.predict([probe], stop)
            except RequestLost as lost:
                answer = Failure(str(lost), unreachable=True)
            if isinstance(answer, Failure) and answer.unreachable:
                raise RunFailed(f"{self._name} does not answer: {answer.message}")
            self._failures, self._answered = 0, probe


def _is_unreachable(answer: Answer | Failure) -> bool:
    return isinstance(answer, Failure) and answer.unreachable


def _length(example: Example) -> int:
    return sum(map(len, texts_of(example)))
