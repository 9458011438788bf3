"""From whatever a model says to the suite's labels: by name, and never by guessing."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from runtally.evaluators.checklist.shapes import (
    QA,
    SENTIMENT,
    Battery,
    Prediction,
    are_numbered_otherwise,
)
from runtally.records.errors import InputError, suggest

_ALIASES = {
    **{name[:3]: name for name in SENTIMENT},
    **dict.fromkeys(("duplicated", "duplicates", "paraphrase", "equivalent"), "duplicate"),
    **dict.fromkeys(
        ("non_duplicate", "not_duplicates", "not_paraphrase", "not_equivalent", "different"),
        "not_duplicate",
    ),
}
_ROUNDING = 0.02
_DENIAL = re.compile(
    r"\b(?:no|not|non|never|neither|nor|cannot|hardly|barely|scarcely|far from)\b|n t\b"
)
# What one number is the probability of, where the labels say.
_AFFIRMATIVE = ("positive", "duplicate")


class BadAnswer(Exception):
    """What a model said for one example cannot be used."""


class UnknownLabel(BadAnswer):
    pass


class Misread(UnknownLabel):
    """It shows that the model's other answers were not meant as they were read."""


def neutral_band(positive: float) -> tuple[float, float, float]:
    """The middle third of a binary model's range counts towards neutral."""
    if positive < 1 / 3 or positive > 2 / 3:
        return 1 - positive, 0.0, positive
    neutral = 1 - 3 * abs(positive - 0.5)
    return (0.0, neutral, 1 - neutral) if positive >= 0.5 else (1 - neutral, neutral, 0.0)


class Labels:
    """`mapping` has entries `MODEL_LABEL=SUITE_LABEL`."""

    def __init__(self, battery: Battery, mapping: Sequence[str] = (), *, band: bool = True) -> None:
        self.names = battery.labels
        self._answers = battery.task == QA
        self._numbers = {usual_name(name): number for number, name in enumerate(self.names)}
        if len(self._numbers) < len(self.names):
            message = f"two of the labels {', '.join(self.names)} differ only in case or signs"
            raise InputError(message, hint="Rename one of them.")
        self._is_sentiment = set(self._numbers) == set(SENTIMENT)
        self._band = band
        self._numbered_otherwise = are_numbered_otherwise(self.names)
        self._places: dict[tuple[Any, ...], list[int]] = {}
        own = dict(self._numbers)
        self._mapped = {}
        for entry in mapping:
            theirs, _, ours = entry.rpartition("=")
            if not theirs or usual_name(ours) not in own:
                hint = f"Write MODEL_LABEL=SUITE_LABEL. {suggest(ours, self.names)}"
                raise InputError(f"'{entry}' does not map to one of the suite's labels", hint=hint)
            self._mapped[_spelt(theirs)] = own[usual_name(ours)]

    @property
    def spellings(self) -> list[str]:
        return [*self.names, *self._mapped]

    @property
    def advice(self) -> str:
        known = ", ".join(self.names)
        return (
            f"The suite has {known}; say which is which with --label-map THEIRS={self.names[-1]}."
        )

    def number(self, label: Any) -> int:
        """A whole number is a label's place, unless it is mapped or their names are numbers."""
        spelt = _spelt(str(label))
        if spelt in self._mapped:
            return self._mapped[spelt]
        if type(label) is int and not self._numbered_otherwise:
            if 0 <= label < len(self.names):
                return label
        elif (usual := _ALIASES.get(spelt, spelt)) in self._numbers:
            return self._numbers[usual]
        raise UnknownLabel(f"the label {label!r} is not one of the suite's")

    def read(self, answer: Mapping[str, Any]) -> Prediction:
        """It has `label`, `probabilities` or both, and may have `confidence`; or free `text`."""
        confidence = answer.get("confidence")
        if confidence is not None:
            confidence = _probability(confidence)
        if self._answers:
            said = answer.get("label", answer.get("text"))
            if not isinstance(said, str):
                raise BadAnswer(f"{said!r} is not an answer")
            return Prediction(said, confidence)
        if "text" in answer:
            return Prediction(self._in_words(answer["text"]))
        if "probability" in answer:
            answer = {"probabilities": self._both(answer["probability"])}
        if answer.get("probabilities") is None:
            return Prediction(self.number(answer.get("label")), confidence)
        probabilities, recast = self._spread(answer["probabilities"])
        if recast or answer.get("label") is None:
            label = probabilities.index(max(probabilities))
        else:
            label = self.number(answer["label"])
        return Prediction(label, probabilities[label], probabilities)

    def _both(self, second: float) -> list[float]:
        if second > 1 and float(second).is_integer():
            raise Misread(
                f"{second} is not a probability; give labels as whole numbers, not floats"
            )
        if len(self.names) == 2 and usual_name(self.names[0]) in _AFFIRMATIVE:
            raise Misread(
                f"one number may be the probability of {self.names[0]}, or of the second label;"
                f" list {self.names[0]} second"
            )
        return [1 - _probability(second), second]

    def _spread(self, given: Any) -> tuple[tuple[float, ...], bool]:
        """Also whether they were recast, so that the model's own label no longer holds."""
        values = [_probability(v) for v in (given.values() if isinstance(given, dict) else given)]
        size = len(self.names)
        if isinstance(given, dict):
            names = tuple(given)
            if names not in self._places:
                self._places[names] = [self.number(name) for name in names]
            places = self._places[names]
        elif len(values) == size:
            places = list(range(size))
        elif len(values) == 2 and self._is_sentiment:
            places = self._poles
        else:
            raise UnknownLabel(f"{len(values)} probabilities do not fit {size} labels")
        poles = self._poles if self._is_sentiment else [0, 1] if size == 2 else []
        if len(places) == 1 and places[0] in poles:
            places, values = [*places, *({*poles} - {*places})], [values[0], 1 - values[0]]
        if abs(math.fsum(values) - 1) > _ROUNDING:
            raise BadAnswer(f"the probabilities add up to {math.fsum(values):g}, not 1")
        spread = [0.0] * size
        for place, value in zip(places, values, strict=True):
            spread[place] += value
        if self._is_sentiment and set(places) == set(poles):
            if self._band:
                for name, value in zip(SENTIMENT, neutral_band(spread[poles[1]]), strict=True):
                    spread[self._numbers[name]] = value
            return tuple(spread), True
        return tuple(spread), len(set(places)) < len(places)

    @property
    def _poles(self) -> list[int]:
        return [self._numbers["negative"], self._numbers["positive"]]

    def _in_words(self, text: str) -> int:
        """The one label that a free answer names, and does not deny."""
        for part in (text, re.split(r"[.!\n]", text)[0]):
            with suppress(UnknownLabel):
                return self.number(part)
        words = _spelt(text).replace("_", " ")
        spellings = {_spelt(name): n for n, name in enumerate(self.names)} | self._mapped
        known = {name.replace("_", " "): number for name, number in spellings.items()}
        pattern = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        label = re.compile(rf"\b(?:{pattern})\b")
        named = {known[found] for found in label.findall(words)}
        if len(named) != 1 or _DENIAL.search(label.sub("", words)):
            raise UnknownLabel(f"the answer {text[:80]!r} does not plainly name one label")
        return named.pop()


def _spelt(name: str) -> str:
    """Signs are kept where they may be all that differs, as in -1 and 1."""
    name = name.strip().casefold()
    if re.fullmatch(r"[-+\d.]*\d|\W+", name):
        return name
    return re.sub(r"[\W_]+", "_", name).strip("_")


def usual_name(name: str) -> str:
    return _ALIASES.get(_spelt(name), _spelt(name))


def _probability(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1 + 1e-6:
        raise BadAnswer(f"{value!r} is not a probability")
    return min(float(value), 1.0)
