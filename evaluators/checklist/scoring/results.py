"""Making the results that a run stores, from one test's cases and a system's predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

from xxhash import xxh3_64_hexdigest

from runtally.evaluators.checklist.generation.spool import KeyedCase
from runtally.evaluators.checklist.judging.changes import edit_summary
from runtally.evaluators.checklist.judging.expectations import describe_rule, rule_needs, rule_parts
from runtally.evaluators.checklist.judging.rules import PASS
from runtally.evaluators.checklist.judging.verdicts import Judge, Verdict
from runtally.evaluators.checklist.keys import faults_in_test
from runtally.evaluators.checklist.models.base import Answer, Failure
from runtally.evaluators.checklist.scoring.metrics import CaseCounter
from runtally.evaluators.checklist.scoring.warnings import Observations
from runtally.evaluators.checklist.shapes import (
    QA,
    Example,
    LoadedSuite,
    Prediction,
    Test,
    TestCase,
    texts_of,
)
from runtally.plugin import Case, Result, Status

_LONGEST_NAME = 200
_LONGEST_MESSAGE = 600
_LONGEST_REPLY = 20_000

Outcomes = Sequence[Prediction | Failure]


class ResultMaker:
    """Judges the cases of one test, and records each with what `view` and `items` will need."""

    def __init__(self, test: Test, judge: Judge, suite: LoadedSuite, counter: CaseCounter) -> None:
        self._test, self._judge = test, judge
        self._suite, self._counter = suite, counter
        self._needs, self._expects = rule_needs(test.rule), describe_rule(test.rule, suite)
        self._tags = {"capability": test.capability, "type": test.type}
        self._has_tolerance = suite.task != QA and any(
            part["kind"] == "invariant" and part["tolerance"] for part in rule_parts(test.rule)
        )

    def make_results(
        self,
        system: str,
        cases: Sequence[tuple[KeyedCase, Outcomes]],
        answers: Mapping[Example, Answer],
        seen: Observations,
    ) -> tuple[list[Result], list[str]]:
        """Judge some cases of this test.

        Args:
            answers: What the model said. A chat model's own words are kept with each result.
            seen: Where to count the cases that an invariance's tolerance bears on.

        Returns:
            The results, and a warning if the system gives too little to judge them by.
        """
        results, warnings = [], []
        answered: list[tuple[KeyedCase, Sequence[Prediction]]] = []
        for keyed, outcomes in cases:
            found = [one for one in outcomes if isinstance(one, Prediction)]
            if len(found) < len(outcomes):
                reason = next(one.message for one in outcomes if isinstance(one, Failure))
                results.append(self._unjudged(system, keyed, "error", reason))
                _keep_replies(results[-1], outcomes, answers)
            elif self._needs and any(self._lacks(one) for one in found):
                reason = f"the rule needs {self._needs}, which {system} does not give"
                results.append(self._unjudged(system, keyed, "skip", reason))
                _keep_replies(results[-1], outcomes, answers)
                warnings = [f"{self._test.id} was skipped: {reason}"]
            else:
                answered.append((keyed, found))
        with faults_in_test(self._test.id):
            verdicts = self._judge.judge([(keyed.case, found) for keyed, found in answered])
        for (keyed, predictions), verdict in zip(answered, verdicts, strict=True):
            result = self._judged(system, keyed, predictions, verdict)
            if "text" in answers.get(keyed.case.inputs[0], ()):
                _keep_replies(result, predictions, answers)
            if self._has_tolerance:
                self._count_tolerance(predictions, verdict, seen)
            results.append(result)
        return results, warnings

    def _count_tolerance(
        self, found: Sequence[Prediction], verdict: Verdict, seen: Observations
    ) -> None:
        """Count a case that passed only by the tolerance, or to which it could not be applied."""
        if any(one.probabilities is None for one in found):
            seen.judged_strictly[self._test.id] += 1
        elif verdict.passed and any(
            score is not None and score > 0 and one.label != found[0].label
            for one, score in zip(found, verdict.scores, strict=True)
        ):
            seen.tolerated[self._test.id] += 1

    def _lacks(self, one: Prediction) -> bool:
        return (one.probabilities if self._needs == "probabilities" else one.confidence) is None

    def _case(self, keyed: KeyedCase) -> Case:
        case, label_name = keyed.case, self._suite.label_name
        detail: dict[str, Any] = {"inputs": case.inputs}
        if case.label is not None:
            label = case.label
            detail["label"] = (
                [*map(label_name, label)] if isinstance(label, list) else label_name(label)
            )
        if self._test.type != "MFT":
            detail["varied"] = True
        if self._expects != "the label":
            detail["expects"] = self._expects
        # A question says more in a list than the start of its passage does.
        texts = texts_of(case.inputs[0])[:: -1 if self._suite.task == QA else 1]
        name = " | ".join(texts)[:_LONGEST_NAME]
        tags = {**self._tags, **(case.tags or {})}
        if case.template is not None:
            tags.setdefault("template", case.template)
        return Case(keyed.key, self._test.id, keyed.first, keyed.fingerprint, name, tags, detail)

    def _unjudged(self, system: str, keyed: KeyedCase, status: Status, reason: str) -> Result:
        counts = self._counter.of_verdict(None)
        return Result(system, self._case(keyed), status, counts, message=_storable(reason))

    def _judged(
        self, system: str, keyed: KeyedCase, found: Sequence[Prediction], verdict: Verdict
    ) -> Result:
        suite, passed = self._suite, verdict.passed
        counts = self._counter.of_verdict(passed)
        if self._test.dataset and passed is not None:
            counts = self._counter.of_labelled(passed, keyed.case.label_at(0), found[0].label)
        labels = [suite.label_name(one.label) for one in found]
        detail: dict[str, Any] = {"predictions": labels}
        if any(one.confidence is not None for one in found):
            detail["confidences"] = [one.confidence and round(one.confidence, 6) for one in found]
        # Scores and `judged_from` are left out where `items` can work them out.
        if len(found) > 1 or (passed is not False and verdict.scores[0] not in (PASS, None)):
            detail["scores"] = verdict.scores
        if len(found) > 1 and all(one.probabilities for one in found):
            rows = [[round(p, 6) for p in one.probabilities or ()] for one in found]
            detail |= {"classes": suite.labels, "probabilities": rows}
        usual = int(self._test.type != "MFT")
        if passed is not None and verdict.judged_from != usual:
            in_doubt = verdict.scores[slice(*sorted((usual, verdict.judged_from)))]
            if any(score is not None and score <= 0 for score in in_doubt):
                detail["judged_from"] = verdict.judged_from
        result = Result(system, self._case(keyed), "pass", counts, detail=detail)
        result.answer = xxh3_64_hexdigest("\0".join(labels).encode(errors="replace"))
        if passed is None:
            result.status, result.message = "skip", "filtered: the rule does not apply"
        elif not passed:
            result.status, result.severity = "fail", -(verdict.scores[verdict.worst] or 0)
            result.message = self._failure_message(keyed.case, found, verdict.worst)
            detail["worst"] = verdict.worst
        return result

    def _failure_message(self, case: TestCase, found: Sequence[Prediction], worst: int) -> str:
        """Say what was predicted for the worst example, and what was expected or changed."""
        said = [
            self._suite.label_name(one.label)
            + ("" if one.confidence is None else f" {one.confidence:.2f}")
            for one in (found[0], found[worst])
        ]
        if self._test.type == "MFT" or not worst:
            label = case.label_at(worst)
            if label is not None and self._expects == "the label":
                return f"{said[1]}; expected {self._suite.label_name(label)}"
            return f"{said[1]}; expected {self._expects}"
        edit = edit_summary(case.inputs[0], case.inputs[worst])
        return f"{said[0]} → {said[1]} after {edit[:_LONGEST_NAME]}"


def _keep_replies(result: Result, outcomes: Outcomes, answers: Mapping[Example, Answer]) -> None:
    """Add a chat model's replies to a result, with their tokens and the server's name for it."""
    said = [
        (outcome.said if isinstance(outcome, Failure) else answers.get(example)) or {}
        for example, outcome in zip(result.case.detail["inputs"], outcomes, strict=True)
    ]
    if not any("text" in one for one in said):
        return
    result.detail = detail = result.detail or {"predictions": [None] * len(said)}
    detail["replies"] = [
        _storable(one.get("raw", one["text"]), _LONGEST_REPLY) if one else None for one in said
    ]
    if any("tokens" in one for one in said):
        detail["tokens"] = [one.get("tokens") for one in said]
    if served := sorted({one["served_by"] for one in said if "served_by" in one}):
        detail["served_by"] = served


def _storable(text: str, longest: int = _LONGEST_MESSAGE) -> str:
    """Cut the middle out of a model's long words, and escape any half of a surrogate pair."""
    if len(text) > longest:
        text = f"{text[: longest // 2]} … {text[-longest // 2 :]}"
    return text.encode(errors="backslashreplace").decode()
