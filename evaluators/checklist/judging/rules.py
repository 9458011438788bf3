"""The rules that judge examples: above 0 passes, 0 or less fails, and None does not apply.

The arithmetic is CheckList's to the last bit, so that published failure rates carry over.
"""

import re
import string
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from runtally.evaluators.checklist.shapes import OR_ANSWER, Label, Prediction, Sample

Score = float | None
Rule = Mapping[str, Any]
Judge = Callable[[Rule, Sample, Sequence[Prediction]], list[Score]]

PASS = 1.0
_LEADING_WORDS = re.compile(r"^(?:[\s,\[\]]|(?:a|an|the|in|at)\s+(?=\S))*", re.IGNORECASE)
_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _equal(found: Prediction, wanted: Label | None) -> float:
    """The less likely the model thought the right label, the worse."""
    if found.label == wanted:
        return PASS
    if found.probabilities is not None and isinstance(wanted, int):
        return -(1 - found.probabilities[wanted])
    return -_sureness(found)


def _sureness(found: Prediction) -> float:
    return 1.0 if found.confidence is None else found.confidence


def _check(holds: bool, found: Prediction) -> float:
    return PASS if holds else -_sureness(found)


def equals_label(rule: Rule, case: Sample, found: Sequence[Prediction]) -> list[Score]:
    return [_equal(one, case.label_at(index)) for index, one in enumerate(found)]


def equals(rule: Rule, case: Sample, found: Sequence[Prediction]) -> list[Score]:
    return [_equal(one, rule["value"]) for one in found]


def not_equals(rule: Rule, case: Sample, found: Sequence[Prediction]) -> list[Score]:
    return [_check(one.label != rule["value"], one) for one in found]


def equals_label_or_not_negative(
    rule: Rule, case: Sample, found: Sequence[Prediction]
) -> list[Score]:
    return [
        _check(one.label != 0, one) if (label := case.label_at(index)) == 1 else _equal(one, label)
        for index, one in enumerate(found)
    ]


def invariant(rule: Rule, case: Sample, found: Sequence[Prediction]) -> list[Score]:
    """Pass an example that keeps the original's label, or loses it within the tolerance."""
    original, tolerance, scores = found[0], rule["tolerance"], list[Score]()
    for one in found:
        if one.probabilities is None or original.probabilities is None:
            moved = _sureness(one) + _sureness(original)
        else:
            kept = int(original.label)
            moved = abs(one.probabilities[kept] - original.probabilities[kept])
        is_tolerated = tolerance > 0 and moved <= tolerance
        scores.append(PASS if one.label == original.label or is_tolerated else -moved)
    return scores


def monotonic(rule: Rule, case: Sample, found: Sequence[Prediction]) -> list[Score]:
    original, tolerance = found[0], rule["tolerance"]
    watched = original.label if rule.get("label") is None else rule["label"]
    if all(one.probabilities for one in found):
        sureness = [(one.probabilities or ())[int(watched)] for one in found]
        moves = [value - sureness[0] for value in sureness]
    else:
        sureness = list(map(_sureness, found))
        moves = [
            value - sureness[0] if one.label == original.label else -(sureness[0] + value)
            for one, value in zip(found, sureness, strict=True)
        ]
    if sureness[0] <= tolerance if rule["increasing"] else sureness[0] >= 1 - tolerance:
        return [None] * len(found)  # It has no room to fail.
    return _within(moves, tolerance, rising=rule["increasing"])


def sentiment(rule: Rule, case: Sample, found: Sequence[Prediction]) -> list[Score]:
    original, *_ = rows = [one.probabilities or () for one in found]
    moves = [original[0] - row[0] + row[-1] - original[-1] for row in rows]
    return _within(moves, rule["tolerance"], rising=rule["kind"] == "sentiment_not_down")


def _within(moves: Sequence[float], tolerance: float, *, rising: bool) -> list[Score]:
    slack = [move + tolerance if rising else -(move - tolerance) for move in moves]
    return [PASS if left >= 0 else left for left in slack]


def _same_after(tidy: Callable[[str], object]) -> Judge:
    def judge(rule: Rule, case: Sample, found: Sequence[Prediction]) -> list[Score]:
        labels = (str(case.label_at(index)) for index in range(len(found)))
        return [
            _check(tidy(str(one.label)) in map(tidy, label.split(OR_ANSWER)), one)
            for one, label in zip(found, labels, strict=True)
        ]

    return judge


def span_follows_replacement(rule: Rule, case: Sample, found: Sequence[Prediction]) -> list[Score]:
    scores = list[Score]()
    for one, change in zip(found, case.meta or [None] * len(found), strict=True):
        wanted = str(found[0].label)
        for old, new in zip((change or ())[::2], (change or ())[1::2], strict=True):
            wanted = re.sub(rf"\b{re.escape(old)}\b", new.replace("\\", r"\\"), wanted)
        scores.append(_check(one.label == wanted, one))
    return scores


def implication(rule: Rule, case: Sample, found: Sequence[Prediction]) -> list[Score]:
    """As CheckList has it, where a model that says (0, 1) fails whatever it says next."""
    first, second, third = found
    if second.label != 1:
        return [None] * 3
    return [PASS, PASS, _equal(third, 1) if first.label == 1 else -_sureness(third)]


def transitive(rule: Rule, case: Sample, found: Sequence[Prediction]) -> list[Score]:
    """For the pairs (a, b), (a, c) and (b, c). If a is like neither, anything may follow."""
    first, second, third = found
    if 1 not in (first.label, second.label):
        return [None] * 3
    return [PASS, PASS, _equal(third, int(first.label == second.label))]


def squad_words(answer: str) -> list[str]:
    return re.sub(r"\b(?:a|an|the)\b", " ", answer.lower().translate(_PUNCTUATION)).split()


def squad_f1(answer: str, label: str) -> float:
    if OR_ANSWER in label:
        return max(squad_f1(answer, one) for one in label.split(OR_ANSWER))
    given, wanted = squad_words(answer), squad_words(label)
    shared = (Counter(given) & Counter(wanted)).total()
    return 2 * shared / (len(given) + len(wanted)) if given or wanted else 1.0


JUDGES: dict[str, Judge] = {
    "equals_label": equals_label,
    "equals": equals,
    "not_equals": not_equals,
    "equals_label_or_not_negative": equals_label_or_not_negative,
    "invariant": invariant,
    "monotonic": monotonic,
    "sentiment_not_down": sentiment,
    "sentiment_not_up": sentiment,
    # CheckList strips these as characters, so that "the nurse" equals "urse".
    "span_equals_label": _same_after(lambda words: words.lstrip("[],atheni ").rstrip(".")),
    "answer_equals_label": _same_after(lambda words: _LEADING_WORDS.sub("", words).rstrip(". ")),
    "squad_exact": _same_after(squad_words),
    "span_follows_replacement": span_follows_replacement,
    "implication": implication,
    "transitive": transitive,
}
