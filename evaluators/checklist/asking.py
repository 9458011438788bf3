"""Getting predictions from a model: the cache first, and no example's failure ends the run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import orjson
from xxhash import xxh3_128_hexdigest

from runtally.evaluators.checklist.labels import BadAnswer, Misread, UnknownLabel
from runtally.evaluators.checklist.models.base import ANSWER_KEYS, Answer, Failure
from runtally.evaluators.checklist.models.questioning import Question
from runtally.evaluators.checklist.models.specs import Contestant
from runtally.evaluators.checklist.shapes import Example, Prediction
from runtally.records.cases import Cache
from runtally.records.errors import InputError


@dataclass
class Replies:
    predictions: dict[Example, Prediction | Failure] = field(default_factory=dict)
    cached: dict[str, dict[str, Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class Asker:
    def __init__(
        self, contestant: Contestant, question: Question, cache: Cache | None, task: str
    ) -> None:
        self._name, self._question, self._labels = contestant.name, question, contestant.labels
        identity = contestant.model.identity
        self._cache = cache if identity else None
        self._owner = xxh3_128_hexdigest(orjson.dumps([task, identity]))
        self._understood = False

    def ask(self, examples: Sequence[Example], stop: Event) -> Replies:
        distinct, replies = list(dict.fromkeys(examples)), Replies()
        keys = {e: xxh3_128_hexdigest(orjson.dumps(e)) for e in distinct} if self._cache else {}
        stored = self._cache.look_up(self._owner, list(keys.values())) if self._cache else {}
        stored = {key: answer for key, answer in stored.items() if _is_answer(answer)}
        answers: dict[Example, Answer | Failure] = {
            example: stored[key] for example, key in keys.items() if key in stored
        }
        fresh = [example for example in distinct if example not in answers]
        answers.update(zip(fresh, self._question(fresh, stop), strict=True))
        unknown = None
        for example, answer in answers.items():
            if isinstance(answer, Failure):
                replies.predictions[example] = answer
                continue
            try:
                replies.predictions[example] = self._labels.read(answer)
                self._understood = True
            except Misread as fault:
                raise InputError(f"for {self._name}, {fault}") from fault
            except BadAnswer as fault:
                replies.predictions[example] = Failure(str(fault))
                if not isinstance(fault, UnknownLabel):
                    continue
                unknown = fault if "text" not in answer else unknown
            # An answer in words that names no label is kept too: a label map may yet read it.
            if keys and keys[example] not in stored:
                replies.cached.setdefault(self._owner, {})[keys[example]] = answer
            if answer.get("truncated") and not replies.warnings:
                replies.warnings.append(f"{self._name} read only the start of some long texts")
        if unknown and not self._understood:
            raise InputError(f"for {self._name}, {unknown}", hint=self._labels.advice)
        return replies


def _is_answer(cached: Any) -> bool:
    """A damaged one is asked for again."""
    return isinstance(cached, dict) and bool(cached) and cached.keys() <= ANSWER_KEYS
