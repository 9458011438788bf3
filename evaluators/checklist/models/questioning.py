"""Putting examples to a model, here or on a cluster's worker, and noticing when it is down."""

from collections.abc import Callable, Sequence
from threading import Event

from runtally.evaluators.checklist.models.base import Answer, Failure, Model
from runtally.evaluators.checklist.shapes import Example
from runtally.records.errors import RunFailed

_FAILURES_BEFORE_A_PROBE = 5

Question = Callable[[Sequence[Example], Event], list[Answer | Failure]]


class Questioner:
    def __init__(self, name: str, model: Model) -> None:
        self._name, self._model = name, model
        self._answered: Example | None = None
        self._failures = 0

    def ask(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        answers: list[Answer | Failure] = []
        for first in range(0, len(examples), self._model.stride):
            some = examples[first : first + self._model.stride]
            answers += self._model.predict(some, stop)
            self._watch(list(zip(some, answers[first:], strict=True)), examples[-1], stop)
        return answers

    def close(self) -> None:
        self._model.close()

    def _watch(
        self, answers: Sequence[tuple[Example, Answer | Failure]], other: Example, stop: Event
    ) -> None:
        """Many failures in a row may be the examples' fault. Asking a sound one again tells."""
        for example, answer in answers:
            if isinstance(answer, Failure) and answer.unreachable:
                self._failures += 1
            else:
                self._failures, self._answered = 0, example
        if self._failures >= _FAILURES_BEFORE_A_PROBE:
            probe = self._answered or other
            (answer,) = self._model.predict([probe], stop)
            if isinstance(answer, Failure) and answer.unreachable:
                raise RunFailed(f"{self._name} does not answer: {answer.message}")
            self._failures, self._answered = 0, probe
