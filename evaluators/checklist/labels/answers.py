"""The shapes in which a user's function or program may answer, brought to one form."""

import math
from typing import Any

from runtally.evaluators.checklist.labels.reader import BadAnswer

_FIELDS = {
    "label": ("label", "prediction", "answer"),
    "confidence": ("confidence", "score"),
    "probabilities": ("probabilities", "probs", "scores"),
}
_FIELD_NAMES = {name for names in _FIELDS.values() for name in names}
# Keys that name the columns of a list of probabilities: transformers' and scikit-learn's.
_COLUMN_NAMES = ("labels", "classes", "classes_")


def normalise_answer(output: Any) -> dict[str, Any]:
    """Bring one example's output to the form that `LabelReader.read` takes.

    Args:
        output: A label, a number, a list or a dict, made of Python's own types.

    Returns:
        A dict with `probability` (a lone float), or `top` (the scores of the model's best
        labels, which may be all of them), or some of `label`, `confidence` and `probabilities`.

    Raises:
        BadAnswer: The model declined, or the output is no prediction.
    """
    if isinstance(output, float):
        return {"probability": output}
    if isinstance(output, str | int):
        return {"label": output}
    if isinstance(output, list):
        return _from_list(output)
    if isinstance(output, dict) and output:
        return _from_dict(output)
    raise BadAnswer(f"{output!r} is not a prediction")


def _from_list(items: list[Any]) -> dict[str, Any]:
    if len(items) == 1 and isinstance(items[0], list):
        return _from_list(items[0])  # The model was called on a batch of one.
    if all(isinstance(item, str) for item in items):
        return {"label": items}  # A set of labels.
    if not all(isinstance(item, dict) for item in items):
        return {"probabilities": items}
    # A pipeline lists its `top_k` best labels or answers, each with its score.
    entries = [_from_dict(item) for item in items]
    if all(one.keys() == {"label", "confidence"} for one in entries):
        # A reader may find one answer in two places; the first is the likelier.
        top: dict[str, Any] = {}
        for one in entries:
            top.setdefault(str(one["label"]), one["confidence"])
        return {"top": top}
    if len(entries) == 1:
        return entries[0]
    raise BadAnswer(f"{items!r} does not give a score for each label")


def _from_dict(output: dict[str, Any]) -> dict[str, Any]:
    if _is_distribution(output):
        return {"probabilities": output}
    if output.get("error"):
        raise BadAnswer(str(output["error"]))
    answer = {ours: output[key] for ours, keys in _FIELDS.items() for key in keys if key in output}
    names = next((output[key] for key in _COLUMN_NAMES if key in output), None)
    scores = answer.get("probabilities", {})
    if names is not None and isinstance(scores, list):
        if not isinstance(names, list) or not len({*map(str, names)}) == len(names) == len(scores):
            raise BadAnswer(f"the labels {names!r} do not match the scores {scores!r}")
        by_name = dict(zip(map(str, names), scores, strict=True))
        return answer | {"probabilities": by_name} if "label" in answer else {"top": by_name}
    if not answer:
        return {"probabilities": output}
    if not isinstance(scores, dict | list) or answer.keys() == {"confidence"}:
        raise BadAnswer(f"{output!r} has no label and no probabilities")
    return answer


def _is_distribution(output: dict[str, Any]) -> bool:
    """Tell whether these are probabilities by label, even if one is named `error` or `answer`."""
    return (
        all(isinstance(value, float) and 0 <= value <= 1 for value in output.values())
        and math.isclose(sum(output.values()), 1, abs_tol=0.02)
        and "label" not in output
        and not output.keys() <= _FIELD_NAMES
    )
