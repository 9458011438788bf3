"""From predictions to verdicts: a test's rule, its filters and its aggregate, the user's too."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.judging.expectations import AGGREGATES, parts
from runtally.evaluators.checklist.judging.rules import JUDGES, PASS, Rule, Score
from runtally.evaluators.checklist.shapes import Battery, Example, Prediction, Sample, Test
from runtally.evaluators.checklist.user_code import call, load_function
from runtally.plugin import InputError

Answered = tuple[Sample, Sequence[Prediction]]


@dataclass(frozen=True)
class Seen:
    """An example as a user's rule or filter gets it. Labels are given by name."""

    input: Example
    prediction: str
    confidence: float | None
    probabilities: Mapping[str, float] | None
    label: str | None
    meta: Any
    tags: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Verdict:
    """`passed` is None for a filtered case. `worst` is the example that counts most against it."""

    passed: bool | None
    scores: Sequence[Score]
    worst: int = 0


class Examiner:
    def __init__(self, test: Test, battery: Battery, folder: Path) -> None:
        self._test, self._battery = test, battery
        holders = [
            h for p in parts(test.rule) for h in (p, p.get("keep_if", {})) if "function" in h
        ]
        named = [holder["function"] for holder in holders]
        named += [] if test.aggregate in AGGREGATES else [test.aggregate]
        self._functions = {name: load_function(name, folder, battery.inputs) for name in named}

    @property
    def sees_whole_test(self) -> bool:
        return any(part.get("level") == "test" for part in parts(self._test.rule))

    def judge(self, cases: Sequence[Answered]) -> list[Verdict]:
        return list(map(self._verdict, self._scores(self._test.rule, cases)))

    def _verdict(self, scores: Sequence[Score]) -> Verdict:
        aggregate = self._test.aggregate
        left = [(score, index) for index, score in enumerate(scores) if score is not None]
        if aggregate == "variants":
            left = [pair for pair in left if pair[1]]
        if not left:
            return Verdict(None, scores)
        if aggregate not in AGGREGATES:
            passed = _as_score(call(self._functions[aggregate], [score for score, _ in left]))
            return Verdict(None if passed is None else passed > 0, scores, min(left)[1])
        lowest, worst = min(left[aggregate == "all_except_first" :], default=(PASS, 0))
        return Verdict(lowest > 0, scores, worst)

    def _scores(self, rule: Rule, cases: Sequence[Answered]) -> list[list[Score]]:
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
            scored = self._ask(rule, cases)
        else:
            judge = JUDGES[rule["kind"]]
            scored = [judge(rule, case, found) for case, found in cases]
        only, never = rule.get("keep_if_original_pred"), rule.get("keep_if_original_pred_not")
        if only is not None or never is not None:
            for scores, (_, found) in zip(scored, cases, strict=True):
                if found[0].label == never or only not in (None, found[0].label):
                    scores[:] = [None] * len(scores)
        if "keep_if" in rule:
            for scores, kept in zip(scored, self._ask(rule["keep_if"], cases), strict=True):
                scores[:] = [s if (k or 0) > 0 else None for s, k in zip(scores, kept, strict=True)]
        return scored

    def _ask(self, holder: Rule, cases: Sequence[Answered]) -> list[list[Score]]:
        function: Callable[..., Any] = self._functions[holder["function"]]
        seen, level = [self._seen(*case) for case in cases], holder["level"]
        if level == "test":
            given = call(function, seen)
            if not hasattr(given, "__len__") or len(given) != len(seen):
                raise InputError(f"a rule for a whole test must give {len(seen)} results")
        elif level in ("case", "original"):
            given = [call(function, case if level == "case" else case[0]) for case in seen]
        else:
            given = [
                [call(function, *([case[0], one] if level == "pair" else [one])) for one in case]
                for case in seen
            ]
        return [_spread(result, len(case)) for result, case in zip(given, seen, strict=True)]

    def _seen(self, case: Sample, found: Sequence[Prediction]) -> list[Seen]:
        battery = self._battery
        return [
            Seen(
                case.inputs[index],
                battery.shown(one.label),
                one.confidence,
                dict(zip(battery.labels, one.probabilities, strict=True))
                if one.probabilities
                else None,
                None if (label := case.label_at(index)) is None else battery.shown(label),
                case.meta[index] if case.meta else None,
                case.tags or {},
            )
            for index, one in enumerate(found)
        ]


def _spread(result: Any, size: int) -> list[Score]:
    """One result stands for every example of its case."""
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
