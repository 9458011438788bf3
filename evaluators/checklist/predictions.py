"""Files of predictions that were made elsewhere, in CheckList's five formats."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.labels import BadAnswer, Labels, UnknownLabel
from runtally.evaluators.checklist.shapes import QA, Prediction
from runtally.inputs.text import decode, read_bytes
from runtally.plugin import Input, digest
from runtally.records.errors import InputError

_LINES = {
    "pred_only": "the prediction",
    "softmax": "each label's probability",
    "binary_conf": "the probability of the second of two labels",
    "pred_and_conf": "the prediction, then its confidence",
    "pred_and_softmax": "the prediction, then each label's probability",
}
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")


class PredictionFile:
    """Every line is checked at once, and parsed again when it is needed, to save memory."""

    def __init__(self, path: Path, form: str | None, labels: Labels, task: str, size: int) -> None:
        self.form = form or ("pred_only" if task == QA else "pred_and_softmax")
        if task == QA and self.form not in ("pred_only", "pred_and_conf"):
            raise InputError(f"answers cannot be given as {self.form}", hint="Use pred_only.")
        self._labels, self._answers = labels, task == QA
        data = read_bytes(path)
        self.input = Input(str(path), digest(data))
        lines = decode(data, path).removesuffix("\n").split("\n") if data else []
        # An empty answer is a line like any other, so only spare blank lines at the end may go.
        while len(lines) > size and not lines[-1].strip():
            lines.pop()
        self._lines = lines if self._answers else [line for line in lines if line.strip()]
        if len(self._lines) != size:
            raise InputError(
                f"has {len(self._lines)} predictions, but the suite has {size} examples",
                where=path,
                hint="Give one for each line of examples.txt, which 'checklist freeze' writes.",
            )
        self._check(lines, path)

    def at(self, first: int, size: int) -> list[Prediction]:
        return [self._parse(line) for line in self._lines[first : first + size]]

    def _check(self, lines: Sequence[str], path: Path) -> None:
        widths: set[int] = set()
        for number, line in enumerate(lines, 1):
            try:
                if self._answers or line.strip():
                    self._parse(line)
                    if "softmax" in self.form:
                        widths.add(len(_SEPARATOR.split(line.strip())))
                if len(widths) > 1:
                    raise BadAnswer("this line has another number of columns than those before")
            except BadAnswer as fault:
                hint = f"In {self.form}, a line holds {_LINES[self.form]}; see --prediction-format."
                if isinstance(fault, UnknownLabel):
                    hint += f" {self._labels.advice}"
                raise InputError(str(fault), where=f"{path}:{number}", hint=hint) from fault

    def _parse(self, line: str) -> Prediction:
        answer: dict[str, Any]
        if self.form == "pred_only":
            answer = {"label": line if self._answers else _label(line.strip())}
        elif self.form == "pred_and_conf":
            found = re.fullmatch(r"(?:(.*?)[\s,;]+)?([^\s,;]+)\s*", line)
            if not found or not (found[1] or self._answers):
                raise BadAnswer(f"{line!r} does not have two columns")
            label = found[1] or ""
            answer = {
                "label": label if self._answers else _label(label),
                "confidence": _number(found[2]),
            }
        elif self.form == "binary_conf":
            answer = {"probability": _number(line)}
        else:
            fields = _SEPARATOR.split(line.strip())
            first = _label(fields.pop(0)) if self.form == "pred_and_softmax" else None
            if first is not None:
                self._labels.number(first)  # Even where the neutral band will overrule it.
            answer = {"label": first, "probabilities": list(map(_number, fields))}
        return self._labels.read(answer)


def _label(field: str) -> int | str:
    whole = re.fullmatch(r"([0-9]{1,9})(?:\.0*|\.0+e\+00)?", field)
    return int(whole[1]) if whole else field


def _number(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        raise BadAnswer(f"{field.strip()[:40]!r} is not a number") from None
