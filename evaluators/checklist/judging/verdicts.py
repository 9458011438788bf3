"""From predictions to verdicts: a test's rule, its filters and its aggregate, the user's too."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.judging.expectations import AGGREGATES, rule_parts
from runtally.evaluators.checklist.judging.rules import BUILT_IN_RULES, PASS, Rule, Score
from runtally.evaluators.checklist.shapes import Example, LoadedSuite, Prediction, Test, TestCase
from runtally.evaluators.checklist.user_code import call_user_function, load_function
from runtally.plugin import InputError

PredictedCase = tuple[TestCase, Sequence[Prediction]]


@dataclass(frozen=True)
class Seen:
    """An example as a user's rule or filter gets it. Labels are given by name.

    Attributes:
        input: A text, or a tuple of two.
        prediction: The predicted label, or the answer.
        confidence: The prediction's probability, if the model gives it.
        probabilities: Each label's probability, if the model gives them.
        label: The expected label, if the case has one.
        meta: The entities that were replaced in this variant: old, new, old, ...
        tags: The case's tags.
    """

    input: Example
    prediction: str
    confidence: float | None
    probabilities: Mapping[str, float] | None
    label: str | None
    meta: Any
    tags: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Verdict:
    """How one case was judged.

    Attributes:
        passed: None if the case was filtered, because the rule applies to none of its examples.
        scores: The rule's score for each example.
        worst: The index of the example that counts most against it.
        judged_from: The index of the first example that the aggregate takes into account.
    """

    passed: bool | None
    scores: Sequence[Score]
    worst: int = 0
    judged_from: int = 0


class Judge:
    """Judges the cases of one test. Its users' functions are loaded from `folder` at once."""

    def __init__(self, test: Test, suite: LoadedSuite, folder: Path) -> None:
        self._test, self._suite = test, suite
        holders = [
            h for p in rule_parts(test.rule) for h in (p, p.get("keep_if", {})) if "function" in h
        ]
        named = [holder["function"] for holder in holders]
        named += [] if test.aggregate in AGGREGATES else [test.aggregate]
        self._functions = {name: load_function(name, folder, suite.inputs) for name in named}

    @property
    def sees_whole_test(self) -> bool:
        """Whether a user's rule must be given all the test's cases in one call."""
        return any(part.get("level") == "test" for part in rule_parts(self._test.rule))

    def judge(self, cases: Sequence[PredictedCase]) -> list[Verdict]:
        """Give a verdict for each case, or raise `InputError` if a user's function fails."""
        return list(map(self._verdict, self._scores(self._test.rule, cases)))

    def _verdict(self, scores: Sequence[Score]) -> Verdict:
        """Decide a case from its examples' scores, by the test's aggregate."""
        aggregate = self._test.aggregate
        left = [(score, index) for index, score in enumerate(scores) if score is not None]
        if aggregate == "variants":
            left = [pair for pair in left if pair[1]]
        if not left:
            return Verdict(None, scores)
        if aggregate not in AGGREGATES:
            given = [score for score, _ in left]
            passed = _as_score(call_user_function(self._functions[aggregate], given))
            return Verdict(None if passed is None else passed > 0, scores, min(left)[1])
        first = left.pop(0)[1] + 1 if aggregate == "all_except_first" else aggregate == "variants"
        lowest, worst = min(left, default=(PASS, 0))
        return Verdict(lowest > 0, scores, worst, int(first))

    def _scores(self, rule: Rule, cases: Sequence[PredictedCase]) -> list[list[Score]]:
        """Score each case's examples by a rule. Those that its filters exclude get None."""
        if "rules" in rule:
            choose = min if rule["kind"] == "all_of" else max
            by_rule = [self._scores(part, cases) for part in rule["rules"]]
            scored: list[list[Score]] = [
                [
                    choose((score for score in example if score is not None), default=None)
                    for example in zip(*case, strict=True)
                ]
                for case in zip(*by_rule, strict=True)
            ]
        elif rule["kind"] == "function":
            scored = self._ask_user_function(rule, cases)
        else:
            judge = BUILT_IN_RULES[rule["kind"]]
            scored = [judge(rule, case, found) for case, found in cases]
        only, never = rule.get("keep_if_original_pred"), rule.get("keep_if_original_pred_not")
        if only is not None or never is not None:
            for scores, (_, found) in zip(scored, cases, strict=True):
                if found[0].label == never or only not in (None, found[0].label):
                    scores[:] = [None] * len(scores)
        if "keep_if" in rule:
            for scores, kept in zip(
                scored, self._ask_user_function(rule["keep_if"], cases), strict=True
            ):
                scores[:] = [s if (k or 0) > 0 else None for s, k in zip(scores, kept, strict=True)]
        return scored

    def _ask_user_function(self, holder: Rule, cases: Sequence[PredictedCase]) -> list[list[Score]]:
        """Score the examples by the function of a rule or filter, called as its `level` says."""
        function: Callable[..., Any] = self._functions[holder["function"]]
        seen, level = [self._seen(*case) for case in cases], holder["level"]
        if level == "test":
            given = call_user_function(function, seen)
            if not hasattr(given, "__len__") or len(given) != len(seen):
                raise InputError(f"a rule for a whole test must give {len(seen)} results")
        elif level in ("case", "original"):
            given = [
                call_user_function(function, case if level == "case" else case[0]) for case in seen
            ]
        else:
            given = [
                [
                    call_user_function(function, *([case[0], one] if level == "pair" else [one]))
                    for one in case
                ]
                for case in seen
            ]
        return [_per_example(result, len(case)) for result, case in zip(given, seen, strict=True)]

    def _seen(self, case: TestCase, found: Sequence[Prediction]) -> list[Seen]:
        suite = self._suite
        return [
            Seen(
                case.inputs[index],
                suite.label_name(one.label),
                one.confidence,
                dict(zip(suite.labels, one.probabilities, strict=True))
                if one.probabilities
                else None,
                None if (label := case.label_at(index)) is None else suite.label_name(label),
                case.meta[index] if case.meta else None,
                case.tags or {},
            )
            for index, one in enumerate(found)
        ]


def _per_example(result: Any, size: int) -> list[Score]:
    """Turn a function's result into a score for each example. A lone one stands for them all."""
    results = result.tolist() if hasattr(result, "tolist") else result
    if not isinstance(results, list | tuple):
        results = [results] * size
    if len(results) != size:
        raise InputError(f"a rule gave {len(results)} results for a case of {size} examples")
    return list(map(_as_score, results))


def _as_score(result: Any) -> Score:
    if result is None:
        return None
    if not hasattr(result, "__float__") or not math.isfinite(result):
        raise InputError(f"a rule gave {result!r}", hint="It must give a bool, a number or None.")
    return float(result)
