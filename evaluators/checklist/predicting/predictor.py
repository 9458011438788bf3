"""Getting predictions from a model: the cache first, and no example's failure ends the run."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event, Lock
from typing import Any

from runtally.evaluators.checklist.labels.chat_replies import (
    begins_with_label,
    label_in_reply,
    set_in_reply,
    unlisted_answer,
)
from runtally.evaluators.checklist.labels.reader import (
    MISSING_CLASS_ADVICE,
    BadAnswer,
    LabelMismatch,
    UnknownLabel,
)
from runtally.evaluators.checklist.models.base import Answer, Failure, Predict
from runtally.evaluators.checklist.models.specs import NamedModel
from runtally.evaluators.checklist.predicting.cache import AnswerCache, spot_checks
from runtally.evaluators.checklist.shapes import QA, Example, Prediction
from runtally.plugin import Cache, InputError, RunFailed

# Raise this whenever a function's, a command's or a server's output would give another answer,
# to leave the cache behind.
_ANSWER_VERSION = 2
# One model's probabilities differ by less than this from one batch or device to another.
_NUMERIC_NOISE = 1e-3
# A model that samples changes some answers by chance, and its run must still be resumable.
_MOST_CHANGED_WHEN_RESUMING = 0.25


@dataclass
class Predicted:
    """What asking for some examples brought.

    Attributes:
        predictions: For each distinct example, its prediction or why it has none.
        answers: What the model said, in its own terms.
        from_cache: How many of the answers an earlier run had stored.
        cached: The new answers, as `Batch.cached` takes them.
    """

    predictions: dict[Example, Prediction | Failure] = field(default_factory=dict)
    answers: dict[Example, Answer] = field(default_factory=dict)
    from_cache: int = 0
    cached: dict[str, dict[str, Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class Predictor:
    """Asks one model, and reads its answers as the suite's labels.

    Args:
        named: The model.
        ask_model: Puts examples to it, here or on a cluster.
        cache: The store's cache, which is used if the model has an identity.
        task: The suite's task.
        sample: Gives examples from all over the suite, on which the cache is checked.
        resuming: Whether some of this model's results are stored already.
        retrying: Whether these cases ended in an error before. The cache is then not read, since
            it may hold the very answers that could not be used.
    """

    def __init__(
        self,
        named: NamedModel,
        ask_model: Predict,
        cache: Cache | None,
        task: str,
        sample: Callable[[], Sequence[Example]],
        *,
        resuming: bool,
        retrying: bool = False,
    ) -> None:
        self._name, self._ask_model, self._labels = named.name, ask_model, named.labels
        self._task, self._sample, self._resuming = task, sample, resuming
        model = named.model
        version = [_ANSWER_VERSION] if model.identity_is_declared else []
        self._cache = (
            AnswerCache(cache, [task, model.identity, *version])
            if cache and model.identity
            else None
        )
        self._reads_cache = not retrying
        self._unchecked = model.identity_is_declared and not retrying
        # Hashes of the examples that this run has put to the model, and then to the cache.
        self._asked: set[int] = set()
        self._checking = Lock()  # On a cluster, several chunks are asked at once.
        # A retry asks only for the hard cases, so it may well get no answer that is a label.
        self._understood = retrying
        # For each complaint about an unknown label, the first example that caused it.
        self._first_unknown: dict[str, Example] = {}

    def ask(self, examples: Sequence[Example], stop: Event) -> Predicted:
        """Give a prediction or a failure for each example.

        Raises:
            InputError: The model's labels are not the suite's.
        """
        distinct, replies = list(dict.fromkeys(examples)), Predicted()
        with self._checking:
            checked = self._check_cache(distinct, replies.warnings, stop) if self._unchecked else {}
        answers = {example: checked[example] for example in distinct if example in checked}
        waiting = [example for example in distinct if example not in answers]
        stored = self._cache.look_up(waiting) if self._cache and self._reads_cache else {}
        fresh = [example for example in waiting if example not in stored]
        if self._cache:
            self._asked.update(map(hash, [*answers, *fresh]))
        answers |= stored
        answers.update(zip(fresh, self._ask_model(fresh, stop), strict=True))
        replies.from_cache = sum(hash(example) not in self._asked for example in stored)
        unknown = None
        for example, answer in answers.items():
            if isinstance(answer, Failure):
                replies.predictions[example] = answer
                continue
            try:
                replies.predictions[example] = self._read(answer)
                self._understood = True
            except LabelMismatch as fault:
                raise InputError(f"for {self._name}, {fault}") from fault
            except BadAnswer as fault:
                said = answer if "text" in answer else None
                replies.predictions[example] = Failure(str(fault), said=said)
                if not isinstance(fault, UnknownLabel):
                    continue
                if "text" not in answer:
                    unknown = fault
                    self._refuse_if_repeated(fault, example, answer)
            # An answer in words that names no label is kept too: a label map may yet read it.
            replies.answers[example] = answer
        if unknown and not self._understood:
            raise InputError(f"for {self._name}, {unknown}", hint=self._labels.advice)
        replies.warnings += [f"for {self._name}, {text}" for text in self._labels.warnings]
        if any(answer.get("is_sampled") for answer in replies.answers.values()):
            replies.warnings.append(
                f"{self._name} does not take temperature 0, so its answers may vary between runs"
            )
        if any(answer.get("truncated") for answer in replies.answers.values()):
            replies.warnings.append(f"{self._name} read only the start of some long texts")
        if self._cache:
            new = {one: answer for one, answer in replies.answers.items() if one not in stored}
            replies.cached = self._cache.entries(new)
        return replies

    def _refuse_if_repeated(self, fault: UnknownLabel, example: Example, answer: Answer) -> None:
        """Refuse an unknown label that is given for a second example.

        It is then one of the model's classes, and rates that omit those cases would flatter it.
        """
        has_declined = "label" in answer and answer["label"] in (None, "")
        if not has_declined and self._first_unknown.setdefault(str(fault), example) != example:
            hint = f"{self._labels.advice} {MISSING_CLASS_ADVICE}"
            raise InputError(f"for {self._name}, {fault}", hint=hint) from fault

    def _read(self, answer: Answer) -> Prediction:
        """Read an answer. One such as `neutral`, where the suite has no such class, keeps its name.

        It then equals no label, and so is a wrong answer and not an error that the rates omit.
        """
        if "text" in answer and self._task != QA:
            return self._read_reply(answer)
        try:
            return self._labels.read(answer)
        except UnknownLabel:
            wider, place = self._labels.with_middle_classes, -1
            with suppress(UnknownLabel):
                if isinstance(answer.get("label"), str) and "probabilities" not in answer:
                    place = wider.number(answer["label"])
                elif len(answer.get("top", ())) == 1:
                    place = wider.number(*answer["top"])
            if place < len(self._labels.names):
                raise
            return Prediction(wider.names[place])

    def _read_reply(self, answer: Answer) -> Prediction:
        """Read a chat model's words, with the probabilities of its tokens if it has them."""
        labels, text = self._labels, answer["text"]
        if labels.multi_label:
            return Prediction(set_in_reply(text, labels))
        try:
            place = label_in_reply(text, labels)
        except UnknownLabel:
            wider = labels.with_middle_classes
            with suppress(UnknownLabel):
                if (place := label_in_reply(text, wider)) >= len(labels.names):
                    return Prediction(wider.names[place])
            if name := unlisted_answer(text, wider):
                return Prediction(name)
            raise
        spread = [0.0] * len(labels.names)
        for name, share in answer.get("probabilities", {}).items():
            spread[labels.number(name)] += share
        # They are those of the reply's first word, which says nothing if it is not the label.
        if not spread[place] or not begins_with_label(text, place, labels):
            return Prediction(place)
        return Prediction(place, spread[place], tuple(spread))

    def _check_cache(
        self, examples: Sequence[Example], warnings: list[str], stop: Event
    ) -> dict[Example, Answer | Failure]:
        """Before any cached answer is used, ask for a few again. Give the new answers.

        `--revision` is only the user's word that the weights are the same.
        """
        if not self._cache:
            return {}
        cached = self._cache.look_up([*self._sample(), *examples])
        self._sample = list  # Later chunks have only their own examples to add.
        cached = {one: answer for one, answer in cached.items() if hash(one) not in self._asked}
        if not cached:
            return {}
        self._unchecked = False
        chosen = spot_checks(cached, lambda answer: (found := self._readable(answer)) and found[0])
        again = dict(zip(chosen, self._ask_model(chosen, stop), strict=True))
        changed = sum(not self._agree(cached[example], new) for example, new in again.items())
        found = f"{self._name} did not repeat {changed} of {len(again)} cached answers"
        if self._resuming and changed > _MOST_CHANGED_WHEN_RESUMING * len(again):
            raise RunFailed(f"{found}, so it is not the model that this run began with")
        if changed:
            self._cache.drop()
            warnings.append(f"{found}, so its cache was dropped; has it changed within --revision?")
        return again

    def _readable(self, answer: Answer) -> Prediction | None:
        try:
            return self._read(answer)
        except BadAnswer:
            return None

    def _agree(self, old: Answer, new: Answer | Failure) -> bool:
        """Tell whether two answers mean the same. A chat model may word a label in many ways."""
        if isinstance(new, Failure) or old.get("served_by") != new.get("served_by"):
            return False
        before, after = self._readable(old), self._readable(new)
        if before is None or after is None:
            return before is after
        if "text" in new:  # A server's logprobs move with whatever else it is computing.
            return before.label == after.label
        numbers = _numbers(before), _numbers(after)
        return (before.label, len(numbers[0])) == (after.label, len(numbers[1])) and all(
            math.isclose(a, b, abs_tol=_NUMERIC_NOISE) for a, b in zip(*numbers, strict=True)
        )


def _numbers(prediction: Prediction) -> Sequence[float]:
    confidence = prediction.confidence
    return prediction.probabilities or ([] if confidence is None else [confidence])
