"""Files of predictions that were made elsewhere, in CheckList's five formats."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.labels.reader import (
    MISSING_CLASS_ADVICE,
    BadAnswer,
    LabelMismatch,
    LabelReader,
    UnknownLabel,
)
from runtally.evaluators.checklist.shapes import QA, Prediction
from runtally.plugin import InputError
from runtally.plugin.display import counted
from runtally.plugin.files.text import read_input

_LINES = {
    "pred_only": "the prediction",
    "softmax": "each label's probability",
    "binary_conf": "the probability of the second of two labels",
    "pred_and_conf": "the prediction, then its confidence",
    "pred_and_softmax": "the prediction, then each label's probability",
}
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
# Matched from the end of the line, which takes linear time.
_LAST_COLUMN = re.compile(r"\s*([^\s,;]+)[\s,;]*")
_QUOTED = re.compile(r'"([^"]*)"')
_CSV_QUOTED = re.compile(r'"[^"]*(?:,|"")')
_DECIMAL_COMMA = re.compile(r"(?:^|[\s;\"])[01],[0-9]+(?:$|[\s;\"])")
_HEADERS = ("answer", "answers", "pred", "preds", "prediction", "predictions")
_MOST_TITLE_LINES = 10


class PredictionFile:
    """One file of predictions. Each line is checked at once, and parsed again when it is needed.

    Args:
        form: One of `PREDICTION_FORMATS`, or None for the task's default.
        labels: Reads each line's label or probabilities.
        size: The number of examples in the whole suite, each of which must have a line.
        rows: If the suite is a data file, its examples' rows. The lines are in the file's order.

    Raises:
        InputError: The file has another number of lines, or one is no prediction.
    """

    def __init__(
        self,
        path: Path,
        form: str | None,
        labels: LabelReader,
        task: str,
        size: int,
        rows: Sequence[int] = (),
    ) -> None:
        self.form = form or ("pred_only" if task == QA else "pred_and_softmax")
        if task == QA and self.form not in ("pred_only", "pred_and_conf"):
            raise InputError(f"answers cannot be given as {self.form}", hint="Use pred_only.")
        self._labels, self._answers = labels, task == QA
        text, self.input = read_input(path)
        lines = text.removesuffix("\n").split("\n") if text else []
        if self._answers:
            self._lines = lines = _answer_lines(lines, size, path)
        else:
            # Where a label is itself a comma or a quote, as in punctuation tasks, these stay.
            signs = any(set(name) & set(',;"') for name in labels.spellings)
            lines = list(map(str.strip if signs else _bare, lines))
            self._lines = list(filter(None, lines))
        if (extra := len(self._lines) - size) != 0:
            if 0 < extra <= _MOST_TITLE_LINES and not self._answers:
                self._refuse_titles(lines, extra, path)
            hint = "Give one for each line of examples.txt, which 'checklist freeze' writes."
            if self._answers and extra > 0:
                hint += f" Remove any title or header: the file begins {lines[0][:40]!r}."
            message = f"has {len(self._lines)} predictions, but the suite has {size} examples"
            raise InputError(message, where=path, hint=hint)
        self._check(lines, path)
        if rows:
            by_row = dict(zip(sorted(rows), self._lines, strict=True))
            self._lines = [by_row[row] for row in rows]

    def at(self, first: int, size: int) -> list[Prediction]:
        """Return `size` predictions, beginning with that for the suite's example number `first`."""
        return [self._parse(line) for line in self._lines[first : first + size]]

    def _refuse_titles(self, lines: Sequence[str], extra: int, path: Path) -> None:
        """Raise `InputError` if the `extra` lines are a header or a footer, naming the line."""
        for end in (self._lines[: extra + 1], self._lines[: -extra - 2 : -1]):
            if self._is_prediction(end[-1]) and not self._is_prediction(end[0]):
                raise InputError(
                    f"{end[0][:40]!r} is a title, a header or a total, not a prediction",
                    where=f"{path}:{lines.index(end[0]) + 1}",
                    hint=f"Remove it: the file has {counted(extra, 'line')} too many.",
                )

    def _is_prediction(self, line: str) -> bool:
        try:
            self._parse(line)
        except BadAnswer:
            return False
        return True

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
                if isinstance(fault, UnknownLabel) and not isinstance(fault, LabelMismatch):
                    hint += f" {self._labels.advice} {MISSING_CLASS_ADVICE}"
                if self.form != "pred_only" and _DECIMAL_COMMA.search(line):
                    hint = f"If {line[:40]!r} has decimal commas, write points. {hint}"
                raise InputError(str(fault), where=f"{path}:{number}", hint=hint) from fault

    def _parse(self, line: str) -> Prediction:
        answer: dict[str, Any]
        if self.form == "pred_only":
            answer = {"label": line if self._answers else _label(line.strip())}
        elif self.form == "pred_and_conf":
            found = _LAST_COLUMN.match(line[::-1])
            label = line[: -found.end()] if found else ""
            if not found or not (label or self._answers):
                raise BadAnswer(f"{line[:80]!r} does not have two columns")
            answer = {
                "label": label if self._answers else _label(label),
                "confidence": _number(found[1][::-1]),
            }
        elif self.form == "binary_conf":
            return self._labels.read_probability(_number(line))
        else:
            fields = _SEPARATOR.split(line.strip())
            first = _label(fields.pop(0)) if self.form == "pred_and_softmax" else None
            if first is not None:
                self._labels.number(first)  # Even where the neutral band will overrule it.
            answer = {"label": first, "probabilities": list(map(_number, fields))}
        return self._labels.read(answer)


def _bare(line: str) -> str:
    """Strip a line of a spreadsheet's quotes and empty last cells."""
    if '"' in line:
        line = _QUOTED.sub(r"\1", line)
    return line.strip().rstrip(",; \t")


def _answer_lines(lines: list[str], size: int, path: Path) -> list[str]:
    """Check a file of answers, and drop spare blank lines at its end. Others are empty answers."""
    if len(lines) > size and lines[0].strip().casefold() in _HEADERS:
        hint = "Remove it, and any blank lines after the last answer."
        raise InputError(f"{lines[0]!r} looks like a header", where=f"{path}:1", hint=hint)
    while len(lines) > size and not lines[-1].strip():
        lines.pop()
    for number, line in enumerate(lines if path.suffix.lower() in (".csv", ".tsv") else (), 1):
        if line == '""' or _CSV_QUOTED.match(line):
            raise InputError(
                "the quotes of CSV would become part of this answer",
                where=f"{path}:{number}",
                hint="Write each answer as it is, on a line of its own, in a .txt file.",
            )
    return lines


def _label(field: str) -> int | str:
    whole = re.fullmatch(r"([0-9]{1,9})(?:\.0*|\.0+e\+00)?", field)
    return int(whole[1]) if whole else field


def _number(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        raise BadAnswer(f"{field.strip()[:40]!r} is not a number") from None
