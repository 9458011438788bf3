"""From whatever a model says to the suite's labels: by name, and never by guessing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from runtally.evaluators.checklist.labels.names import (
    AFFIRMATIVE,
    canonical_name,
    set_label,
    set_members,
    spelling,
    whole_number,
)
from runtally.evaluators.checklist.shapes import (
    QA,
    SENTIMENT,
    LoadedSuite,
    Prediction,
    are_numbered_otherwise,
)
from runtally.plugin import InputError, suggest

_ROUNDING = 0.02
# Scores that miss more than this leave room for a label that the model did not list.
_UNLISTED = 0.001
_MOST_LABELS_SHOWN = 12
# Beside negative and positive, these are classes of their own and never other names for those.
_MIDDLE_CLASSES = ("neutral", "mixed")
MISSING_CLASS_ADVICE = "If a data file lacks one of the model's classes, list all with --labels."


class BadAnswer(Exception):
    """What a model said for one example cannot be used."""


class UnknownLabel(BadAnswer):
    """The model gave a label that the suite does not have."""


class LabelMismatch(UnknownLabel):
    """The model counts or means its labels in another way, so all its answers are in doubt."""


def neutral_band(positive: float) -> tuple[float, float, float]:
    """Turn P(positive) into P(negative, neutral, positive). The middle third feeds neutral."""
    if positive < 1 / 3 or positive > 2 / 3:
        return 1 - positive, 0.0, positive
    neutral = 1 - 3 * abs(positive - 0.5)
    return (0.0, neutral, 1 - neutral) if positive >= 0.5 else (1 - neutral, neutral, 0.0)


class LabelReader:
    """Reads one model's answers as the labels of a suite.

    Args:
        suite: The suite.
        mapping: Entries `MODEL_LABEL=SUITE_LABEL`.
        band: Whether a binary sentiment model goes through the neutral band.
    """

    def __init__(
        self, suite: LoadedSuite, mapping: Sequence[str] = (), *, band: bool = True
    ) -> None:
        self.names = suite.labels
        # What was assumed in reading the answers so far.
        self.warnings: list[str] = []
        self._answers = suite.task == QA
        self._by_name = {canonical_name(name): place for place, name in enumerate(self.names)}
        if len(self._by_name) < len(self.names):
            message = f"two of the labels {', '.join(self.names)} differ only in case or signs"
            raise InputError(message, hint="Rename one of them.")
        self._band, self._numbering = band, suite.numbering
        self._by_place = not (self._numbering.in_data or are_numbered_otherwise(self.names))
        self._by_name |= {str(n): place for place, n in enumerate(self._numbering.in_data)}
        self._places: dict[tuple[Any, ...], list[int]] = {}
        self._float_meanings: set[str] = set()
        self._mapped = {}
        for entry in mapping:
            theirs, _, ours = entry.rpartition("=")
            if not theirs or canonical_name(ours) not in self._by_name:
                hint = f"Write MODEL_LABEL=SUITE_LABEL. {suggest(ours, self.names)}"
                raise InputError(f"'{entry}' does not map to one of the suite's labels", hint=hint)
            self._mapped[spelling(theirs)] = self._by_name[canonical_name(ours)]
        # The places of negative, neutral and positive, by their own names or through the map.
        known = {
            canonical_name(name): place for name, place in self._mapped.items()
        } | self._by_name
        places = [known[name] for name in SENTIMENT if name in known]
        self._sentiment = places if len(set(places)) == len(SENTIMENT) else []
        self._binary_places = self._sentiment[::2] or ([0, 1] if len(self.names) == 2 else [])
        is_polar = {"negative", "positive"} <= known.keys()
        self._unlisted = [name for name in _MIDDLE_CLASSES if is_polar and name not in known]
        self._suite, self._mapping = suite, mapping
        self.multi_label = suite.multi_label

    @property
    def spellings(self) -> list[str]:
        """The suite's labels, and the model's own names that are mapped to them."""
        return [*self.names, *self._mapped]

    @property
    def advice(self) -> str:
        """A hint for the user, on how to map a label that the suite does not have."""
        known = ", ".join(self.names)
        return (
            f"The suite has {known}; say which is which with --label-map THEIRS={self.names[-1]}."
        )

    @cached_property
    def with_middle_classes(self) -> "LabelReader":
        """A reader that also knows `neutral` and `mixed`, where a sentiment suite lacks them."""
        labels = [*self.names, *self._unlisted]
        return LabelReader(replace(self._suite, labels=labels), self._mapping)

    def number(self, label: Any) -> int:
        """Return the place among the suite's labels of one that the model gave.

        A whole number is a place, unless it is mapped or the labels have numbers of their own.

        Raises:
            UnknownLabel: The suite has no such label.
            LabelMismatch: The model numbers its labels in another way, or may do.
        """
        if isinstance(label, bool):
            words = ("true", "yes") if label else ("false", "no")
            label = next((w for w in words if w in self._mapped or w in self._by_name), int(label))
        spelt = spelling(str(label))
        if spelt in self._mapped:
            return self._mapped[spelt]
        whole = whole_number(label)
        is_number = whole is not None and not isinstance(label, str)
        if whole is not None and is_number and self._by_place:
            if 0 <= whole < len(self.names):
                self._rely_on_order(f"the number {whole}")
                return whole
        elif (usual := canonical_name(spelt)) in self._by_name:
            return self._by_name[usual]
        if is_number or (whole is not None and not self._by_place):
            # If the model counts in another way, the numbers that do fit mean other labels too.
            own = [number for number in map(whole_number, self.names) if number is not None]
            advice = f"{self.advice} {MISSING_CLASS_ADVICE}"
            if own and whole is not None and min(own) < whole < max(own):
                scale = " ".join(map(str, sorted([*own, whole])))
                advice = (
                    f"If it is a class that no row has, give --labels {scale};"
                    " if the model numbers its classes in another way, give --label-map."
                )
            raise LabelMismatch(f"the label {label!r} is not one of the suite's. {advice}")
        raise UnknownLabel(f"the label {label!r} is not one of the suite's")

    def read(self, answer: Mapping[str, Any]) -> Prediction:
        """Read an answer in the form of `normalise_answer`, or a chat model's `text` in a qa suite.

        Raises:
            BadAnswer: It cannot be used. A `LabelMismatch` also casts doubt on the other answers.
        """
        if self.multi_label:
            return self._read_set(answer)
        if "top" in answer:
            answer = self._from_top(answer["top"])
        confidence = answer.get("confidence")
        if confidence is not None:
            confidence = _probability(confidence)
        if self._answers:
            said = answer.get("label", answer.get("text"))
            if not isinstance(said, str):
                raise BadAnswer(f"{said!r} is not an answer")
            return Prediction(said, confidence)
        if "probability" in answer:
            if self._is_class(answer["probability"]):
                return Prediction(self.number(answer["probability"]))
            return self.read_probability(answer["probability"])
        given = answer.get("probabilities")
        if given is None:
            return Prediction(self.number(answer.get("label")), confidence)
        return self._prediction(*self._places_and_probabilities(given), answer.get("label"))

    def read_probability(self, value: float) -> Prediction:
        """Read one number as the probability of positive, or of the second of two labels."""
        if value > 1 and float(value).is_integer():
            raise LabelMismatch(
                f"{value} is not a probability; give labels as whole numbers, not floats"
            )
        if not self._binary_places:
            raise UnknownLabel(f"one probability, {value}, does not fit {len(self.names)} labels")
        first, second = (canonical_name(self.names[place]) for place in self._binary_places)
        if first in AFFIRMATIVE:
            raise LabelMismatch(
                f"one number may be the probability of {first}, or of the second label;"
                f" list {first} second"
            )
        if not self._sentiment and second not in AFFIRMATIVE:
            self._rely_on_order("one probability")
        value = _probability(value)
        return self._prediction(self._binary_places, [1 - value, value], None)

    def _is_class(self, value: float) -> bool:
        """Whether a lone float is a class, as a classifier trained on a float column gives it."""
        whole = whole_number(value)
        if not self._binary_places:
            if whole is None and 0 < value < 1:
                self._float_means("a probability")
            elif whole is not None:
                self._float_means("a class")
            return whole is not None
        place = self._mapped.get(str(whole), self._by_name.get(str(whole)))
        if place is None:
            if 0 <= value < 1:
                self._float_means("a probability")
            # Beside labels that are numbers, 2.0 is a class that the suite lacks.
            return whole not in (None, 0, 1) and not self._by_place
        if whole in (0, 1) and (
            self._binary_places[whole] == place or "a probability" in self._float_meanings
        ):
            return False
        self._float_means("a class")
        return True

    def _float_means(self, meaning: str) -> None:
        """Note how a lone float was read, and refuse a model whose floats are read in both ways."""
        self._float_meanings.add(meaning)
        if len(self._float_meanings) > 1:
            raise LabelMismatch(
                "some floats look like classes and others like probabilities;"
                " give classes as whole numbers, or a probability for every label"
            )

    def _rely_on_order(self, what: str) -> None:
        """Note that an answer is read by position, or refuse if the order is in doubt."""
        if not self._numbering.assumed or self.warnings:
            return
        ours = _shortened(self.names)
        if self._numbering.rival:
            raise LabelMismatch(
                f"{what} does not say which label is meant, and the model's order may be {ours}"
                f" or {_shortened(self._numbering.rival)}. List the labels in the model's order"
                " with --labels (for scikit-learn, that of classes_)."
            )
        self.warnings.append(
            f"answers without a label's name were read in the order {ours}; --labels sets another"
        )

    def _from_top(self, top: Mapping[str, Any]) -> dict[str, Any]:
        """Read the scores of a model's best labels. They are probabilities if none is missing."""
        scores = {name: _probability(score) for name, score in top.items()}
        if not scores:
            raise BadAnswer("the list of labels is empty")
        best, total = max(scores, key=scores.__getitem__), math.fsum(scores.values())
        alone = {"label": best, "confidence": scores[best]}
        if self._answers:
            return alone
        if len(scores) > 1:
            covers = len({self.number(name) for name in scores}) == len(self.names)
            if abs(total - 1) <= (_ROUNDING if covers else _UNLISTED):
                return {"probabilities": scores}
            return alone
        if not self._binary_places or len(set(self._mapped.values())) < len(self._mapped):
            return alone
        if total < 1 / len(self.names) - _ROUNDING:
            raise LabelMismatch(
                f"{best} with the score {total:.2f} may be the best of more labels than the suite"
                " has, or the model's only output. Give every label's score (top_k=None), or"
                f' {{"{best}": p}} for an only output.'
            )
        is_binary = len(self.names) == 2
        return {"label": best, "probabilities": scores} if is_binary else alone

    def _read_set(self, answer: Mapping[str, Any]) -> Prediction:
        """Read the labels that apply. Scores do not say which: each model has its threshold."""
        given = answer.get("label", answer.get("probabilities", answer.get("probability")))
        if isinstance(given, str) and (members := set_members(given)) is not None:
            given = members
        listed = given if isinstance(given, list) else [given]
        if "label" in answer and given is None:
            raise BadAnswer("None is not a set of labels")
        if not all(isinstance(one, str) or whole_number(one) is not None for one in listed):
            raise LabelMismatch(
                "scores do not say which labels apply; give the list of their names"
            )
        members = [one if isinstance(one, str) else str(whole_number(one)) for one in listed]
        return Prediction(set_label(members, self.names, self.number))

    def _places_and_probabilities(self, given: Any) -> tuple[list[int], list[float]]:
        """Return the places of the labels that have probabilities, and those probabilities."""
        values = [_probability(v) for v in (given.values() if isinstance(given, dict) else given)]
        size = len(self.names)
        if isinstance(given, dict):
            names = tuple(given)
            if names not in self._places:
                self._places[names] = [self.number(name) for name in names]
            places = self._places[names]
        elif len(values) == size:
            self._rely_on_order("a list of probabilities")
            places = list(range(size))
        elif len(values) == 2 and self._sentiment and size == len(SENTIMENT):
            places = self._binary_places
        else:
            raise UnknownLabel(
                f"{len(values)} probabilities do not fit {size} labels"
                " (for a data file, --labels lists all the model's)"
            )
        if len(places) == 1 and places[0] in self._binary_places:
            return [*places, *({*self._binary_places} - {*places})], [values[0], 1 - values[0]]
        return places, values

    def _prediction(self, places: list[int], values: list[float], label: Any) -> Prediction:
        """Make a prediction from the probabilities of the labels at `places`.

        The model's own `label` holds, unless labels were merged or the neutral band applies.
        """
        if abs(math.fsum(values) - 1) > _ROUNDING:
            raise BadAnswer(f"the probabilities add up to {math.fsum(values):g}, not 1")
        spread = [0.0] * len(self.names)
        for place, value in zip(places, values, strict=True):
            spread[place] += value
        is_two_way = bool(self._sentiment) and set(places) == set(self._binary_places)
        if is_two_way and self._band:
            banded = neutral_band(spread[self._binary_places[1]])
            for place, value in zip(self._sentiment, banded, strict=True):
                spread[place] = value
        recast = is_two_way or len(set(places)) < len(places)
        best = spread.index(max(spread)) if recast or label is None else self.number(label)
        return Prediction(best, spread[best], tuple(spread))


def _shortened(names: Sequence[str]) -> str:
    more = ", ..." * (len(names) > _MOST_LABELS_SHOWN)
    return f"({', '.join(names[:_MOST_LABELS_SHOWN])}{more})"


def _probability(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1 + 1e-6:
        raise BadAnswer(f"{value!r} is not a probability")
    return min(float(value), 1.0)
