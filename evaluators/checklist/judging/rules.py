"""The built-in rules. Each takes its settings, a case and its predictions, and scores each example.

A score above 0 passes, 0 or less fails (the lower the worse), and None means that the rule does not
apply. The arithmetic is CheckList's to the last bit, so published failure rates carry over.
"""

import re
import string
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from runtally.evaluators.checklist.shapes import OR_ANSWER, Label, Prediction, TestCase

Score = float | None
Rule = Mapping[str, Any]
RuleFunction = Callable[[Rule, TestCase, Sequence[Prediction]], list[Score]]

PASS = 1.0
_LEADING_WORDS = re.compile(r"^(?:[\s,\[\]]|(?:a|an|the|in|at)\s+(?=\S))*", re.IGNORECASE)
_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _equal(found: Prediction, wanted: Label | None) -> float:
    """Score a prediction against a label. The less likely it thought the label, the worse."""
    if found.label == wanted:
        return PASS
    if found.probabilities is not None and isinstance(wanted, int):
        return -(1 - found.probabilities[wanted])
    return -_confidence(found)


def _confidence(found: Prediction) -> float:
    return 1.0 if found.confidence is None else found.confidence


def _check(holds: bool, found: Prediction) -> float:
    """Pass if `holds`. Otherwise the more confident the prediction, the worse."""
    return PASS if holds else -_confidence(found)


def equals_label(rule: Rule, case: TestCase, found: Sequence[Prediction]) -> list[Score]:
    """Pass each example that is predicted as its own label."""
    return [_equal(one, case.label_at(index)) for index, one in enumerate(found)]


def equals(rule: Rule, case: TestCase, found: Sequence[Prediction]) -> list[Score]:
    """Pass each example that is predicted as the rule's `value`."""
    return [_equal(one, rule["value"]) for one in found]


def not_equals(rule: Rule, case: TestCase, found: Sequence[Prediction]) -> list[Score]:
    """Pass each example that is predicted as anything but the rule's `value`."""
    return [_check(one.label != rule["value"], one) for one in found]


def equals_label_or_not_negative(
    rule: Rule, case: TestCase, found: Sequence[Prediction]
) -> list[Score]:
    """Pass as `equals_label` does, but let a neutral example be predicted as positive too."""
    return [
        _check(one.label != 0, one) if (label := case.label_at(index)) == 1 else _equal(one, label)
        for index, one in enumerate(found)
    ]


def invariant(rule: Rule, case: TestCase, found: Sequence[Prediction]) -> list[Score]:
    """Pass an example that keeps the original's label, or loses it within the tolerance."""
    original, tolerance, scores = found[0], rule["tolerance"], list[Score]()
    for one in found:
        if one.probabilities is None or original.probabilities is None:
            moved = _confidence(one) + _confidence(original)
        else:
            kept = int(original.label)
            moved = abs(one.probabilities[kept] - original.probabilities[kept])
        is_tolerated = tolerance > 0 and moved <= tolerance
        scores.append(PASS if one.label == original.label or is_tolerated else -moved)
    return scores


def monotonic(rule: Rule, case: TestCase, found: Sequence[Prediction]) -> list[Score]:
    """Pass each example whose confidence does not move the wrong way by more than the tolerance.

    The confidence is that in the rule's `label`, or else in the original's prediction.
    """
    original, tolerance = found[0], rule["tolerance"]
    watched = original.label if rule.get("label") is None else rule["label"]
    if all(one.probabilities for one in found):
        confidences = [(one.probabilities or ())[int(watched)] for one in found]
        moves = [value - confidences[0] for value in confidences]
    else:
        confidences = list(map(_confidence, found))
        moves = [
            value - confidences[0] if one.label == original.label else -(confidences[0] + value)
            for one, value in zip(found, confidences, strict=True)
        ]
    if confidences[0] <= tolerance if rule["increasing"] else confidences[0] >= 1 - tolerance:
        return [None] * len(found)  # It has no room to fail.
    return _within(moves, tolerance, rising=rule["increasing"])


def sentiment(rule: Rule, case: TestCase, found: Sequence[Prediction]) -> list[Score]:
    """Pass each example whose P(positive) - P(negative) does not move the wrong way too far."""
    original, *_ = rows = [one.probabilities or () for one in found]
    moves = [original[0] - row[0] + row[-1] - original[-1] for row in rows]
    return _within(moves, rule["tolerance"], rising=rule["kind"] == "sentiment_not_down")


def _within(moves: Sequence[float], tolerance: float, *, rising: bool) -> list[Score]:
    """Score each move by how far it goes the wrong way beyond the tolerance."""
    slack = [move + tolerance if rising else -(move - tolerance) for move in moves]
    return [PASS if left >= 0 else left for left in slack]


def _same_after(tidy: Callable[[str], object]) -> RuleFunction:
    """Make a rule that passes an answer if it equals one of the label's, once both are tidied."""

    def judge(rule: Rule, case: TestCase, found: Sequence[Prediction]) -> list[Score]:
        labels = (str(case.label_at(index)) for index in range(len(found)))
        return [
            _check(tidy(str(one.label)) in map(tidy, label.split(OR_ANSWER)), one)
            for one, label in zip(found, labels, strict=True)
        ]

    return judge


def span_follows_replacement(
    rule: Rule, case: TestCase, found: Sequence[Prediction]
) -> list[Score]:
    """Pass each answer that is the original's, with the variant's replacements made in it."""
    scores = list[Score]()
    for one, change in zip(found, case.meta or [None] * len(found), strict=True):
        wanted = str(found[0].label)
        for old, new in zip((change or ())[::2], (change or ())[1::2], strict=True):
            wanted = re.sub(rf"\b{re.escape(old)}\b", new.replace("\\", r"\\"), wanted)
        scores.append(_check(one.label == wanted, one))
    return scores


def implication(rule: Rule, case: TestCase, found: Sequence[Prediction]) -> list[Score]:
    """Judge three pairs by CheckList's faulty form of `transitive`, for frozen suites.

    A model that predicts 0 and 1 for the first two fails, whatever it predicts for the third.
    """
    first, second, third = found
    if second.label != 1:
        return [None] * 3
    return [PASS, PASS, _equal(third, 1) if first.label == 1 else -_confidence(third)]


def transitive(rule: Rule, case: TestCase, found: Sequence[Prediction]) -> list[Score]:
    """Pass if the prediction for the pair (b, c) follows from those for (a, b) and (a, c).

    The rule does not apply if a is like neither.
    """
    first, second, third = found
    if 1 not in (first.label, second.label):
        return [None] * 3
    return [PASS, PASS, _equal(third, int(first.label == second.label))]


def squad_words(answer: str) -> list[str]:
    """Split an answer into words as SQuAD does: in lower case, without punctuation or articles."""
    return re.sub(r"\b(?:a|an|the)\b", " ", answer.lower().translate(_PUNCTUATION)).split()


def squad_f1(answer: str, label: str) -> float:
    """Return SQuAD's F1 over words, against the best of the label's answers."""
    if OR_ANSWER in label:
        return max(squad_f1(answer, one) for one in label.split(OR_ANSWER))
    given, wanted = squad_words(answer), squad_words(label)
    shared = (Counter(given) & Counter(wanted)).total()
    return 2 * shared / (len(given) + len(wanted)) if given or wanted else 1.0


BUILT_IN_RULES: dict[str, RuleFunction] = {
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
