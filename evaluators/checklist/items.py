"""The rows of the SQL view `checklist_examples`, rebuilt from a run's stored results."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from runtally.evaluators.checklist.judging.rules import PASS, Score
from runtally.plugin import Result, RunView

_EXAMPLES_PER_CHUNK = 20_000


def read_examples(view: RunView) -> Iterator[list[dict[str, Any]]]:
    """Yield a row for each system and each example of its cases, a chunk at a time."""
    rows = chain.from_iterable(map(_rows, view.read_results()))
    while chunk := list(islice(rows, _EXAMPLES_PER_CHUNK)):
        yield chunk


def example_scores(result: Result) -> Sequence[Score]:
    """Return the rule's score for each example of a stored result, or None where it has none."""
    scores: Sequence[Score] | None = (result.detail or {}).get("scores")
    if scores:
        return scores
    # A lone example's score is not stored where the status and the severity tell it.
    if result.status == "fail":
        return [0 - (result.severity or 0.0)]
    return [PASS if result.status == "pass" else None] * len(result.case.detail["inputs"])


def judged_from(result: Result) -> int:
    """Return the index of the first example that counts towards a stored result's verdict.

    Those before it, such as the original of an invariance, are only there to be compared with.
    """
    detail = result.detail or {}
    usual = int(result.case.detail.get("varied", False))
    return int(detail.get("judged_from", min(usual, detail.get("worst", usual))))


def _rows(result: Result) -> Iterator[dict[str, Any]]:
    case, answered = result.case.detail, result.detail or {}
    label, missing = case.get("label"), [None] * len(case["inputs"])
    scores, first = example_scores(result), judged_from(result)
    has_verdict = result.status in ("pass", "fail")
    for index, example in enumerate(case["inputs"]):
        text, second_text = (example, None) if isinstance(example, str) else example
        score = scores[index]
        prompt_tokens, reply_tokens = answered.get("tokens", missing)[index] or (None, None)
        yield {
            "system": result.system,
            "position": result.case.position,
            "number": index + 1,
            "text": text,
            "second_text": second_text,
            "label": label[index] if isinstance(label, list) else label,
            "prediction": answered.get("predictions", missing)[index],
            "confidence": answered.get("confidences", missing)[index],
            "score": score,
            "is_original": index == 0 and case.get("varied", False),
            "failed": (index >= first and score is not None and score <= 0)
            if has_verdict
            else None,
            "reply": answered.get("replies", missing)[index],
            "prompt_tokens": prompt_tokens,
            "reply_tokens": reply_tokens,
        }
