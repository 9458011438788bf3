"""The rows of the SQL view `checklist_examples`, rebuilt from a run's stored results."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from runtally.evaluators.checklist.judging.changes import describe_edits
from runtally.evaluators.checklist.judging.rules import PASS, Score
from runtally.evaluators.checklist.labels.names import names_in
from runtally.plugin import Result, RunView

_EXAMPLES_PER_CHUNK = 20_000


def read_examples(view: RunView) -> Iterator[list[dict[str, Any]]]:
    """Yield a row for each system and each example of its cases, a chunk at a time."""
    metrics = {metric.name: metric for metric in view.run.layout.metrics}
    # A reader's F1 is over words, and has no classes.
    classified = metrics["F1"].groups or () if "F1" in metrics and metrics["F1"].classes else ()
    is_multi_label = "F1.micro" in metrics
    rows = chain.from_iterable(
        _rows(result, result.case.group in classified, is_multi_label)
        for result in view.read_results()
    )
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


def _rows(result: Result, is_classified: bool, is_multi_label: bool) -> Iterator[dict[str, Any]]:
    """Yield a result's rows. It `is_classified` if it is a row of labelled data with classes."""
    case, answered = result.case.detail, result.detail or {}
    label, missing = case.get("label"), [None] * len(case["inputs"])
    scores, first = example_scores(result), judged_from(result)
    has_verdict = result.status in ("pass", "fail")
    for index, example in enumerate(case["inputs"]):
        text, second_text = (example, None) if isinstance(example, str) else example
        score = scores[index]
        prompt_tokens, reply_tokens = answered.get("tokens", missing)[index] or (None, None)
        is_variant = index > 0 and case.get("varied", False)
        row = {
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
            "edits": describe_edits(case["inputs"][0], example) if is_variant else None,
            "is_multi_label": is_multi_label,
            "reply": answered.get("replies", missing)[index],
            "prompt_tokens": prompt_tokens,
            "reply_tokens": reply_tokens,
        }
        if is_classified and has_verdict:
            for column, given in (
                ("label_set", row["label"]),
                ("predicted_set", row["prediction"]),
            ):
                row[column] = names_in(given) if is_multi_label else [given]
        yield row
