"""One model's answers in the store's cache, and the spot check that they are still its answers."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any
from uuid import uuid4

import orjson
from xxhash import xxh3_128_hexdigest

from runtally.evaluators.checklist.models.base import ANSWER_KEYS, Answer
from runtally.evaluators.checklist.shapes import Example
from runtally.plugin import Cache

# Under this key, a model's first owner names the owner that has replaced it.
_SUCCESSOR = "successor"
_FEWEST_CHECKS, _MOST_CHECKS = 8, 32
_ANSWERS_PER_CHECK = 20


class AnswerCache:
    """The answers that are stored under one model's identity."""

    def __init__(self, cache: Cache, identity: object) -> None:
        self._cache = cache
        self._first_owner = xxh3_128_hexdigest(orjson.dumps(identity))
        successor = cache.look_up(self._first_owner, [_SUCCESSOR]).get(_SUCCESSOR)
        self._owner = successor if isinstance(successor, str) else self._first_owner

    def look_up(self, examples: Sequence[Example]) -> dict[Example, Answer]:
        """Give the answers that it has. A damaged one is left out, and so asked for again."""
        keys = {_key(example): example for example in examples}
        stored = self._cache.look_up(self._owner, list(keys))
        return {one: stored[key] for key, one in keys.items() if _is_answer(stored.get(key))}

    def entries(self, answers: Mapping[Example, Answer]) -> dict[str, dict[str, Any]]:
        """Give what `Batch.cached` must hold for these answers to be stored."""
        if not answers:
            return {}
        entries = {self._owner: {_key(example): answer for example, answer in answers.items()}}
        if self._owner == self._first_owner:
            return entries
        return {**entries, self._first_owner: {_SUCCESSOR: self._owner}}

    def drop(self) -> None:
        """Stop using the stored answers. Later runs ignore them too, once a new one is stored."""
        self._owner = uuid4().hex


def spot_checks(
    cached: Mapping[Example, Answer], label_of: Callable[[Answer], object]
) -> list[Example]:
    """Choose examples to ask again: a few with each label, since a change may touch just one."""
    by_label: dict[object, list[Example]] = {}
    for example in sorted(cached, key=_key):
        by_label.setdefault(label_of(cached[example]), []).append(example)
    in_turns = [one for one in chain(*zip_longest(*by_label.values())) if one is not None]
    return in_turns[: min(max(len(cached) // _ANSWERS_PER_CHECK, _FEWEST_CHECKS), _MOST_CHECKS)]


def _key(example: Example) -> str:
    return xxh3_128_hexdigest(orjson.dumps(example))


def _is_answer(cached: Any) -> bool:
    return isinstance(cached, dict) and bool(cached) and cached.keys() <= ANSWER_KEYS
