"""Tables of predictions that were made elsewhere, whose rows are found by their ids."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.generation.parquet import PARQUET, read_parquet
from runtally.evaluators.checklist.labels.answers import normalise_answer
from runtally.evaluators.checklist.labels.names import spelling, whole_number
from runtally.evaluators.checklist.labels.reader import (
    MISSING_CLASS_ADVICE,
    BadAnswer,
    LabelMismatch,
    LabelReader,
    UnknownLabel,
)
from runtally.evaluators.checklist.shapes import (
    EXAMPLE_FIELDS,
    QA,
    Example,
    Label,
    LoadedSuite,
    Prediction,
    texts_of,
)
from runtally.plugin import Input, InputError, digest
from runtally.plugin.display import counted
from runtally.plugin.files.tables import TABLE_SUFFIXES, Row, normalise_column, read_table
from runtally.plugin.files.text import decode, read_bytes

_IDS = ("id", "idx", "uid", "guid", "example_id", "qid", "pair_id", "index")
_PREDICTIONS = (
    *("prediction", "pred", "predicted", "predicted_label", "pred_label", "prediction_text"),
    *("predictions", "y_pred"),
)
# A copy of the data has its right answers under these names too.
_PREDICTIONS_OR_GOLD = ("label", "labels", "answer")
_CONFIDENCES = ("confidence", "score")
_PROBABILITY_LISTS = ("probabilities", "probs", "scores")
_LONE_PROBABILITIES = ("probability", "prob", "score")
_LABEL_PROBABILITY = re.compile(r"(?:(?:p|prob|proba|probability|score)[_.:])?(.*)", re.DOTALL)
_MOST_IDS_NAMED = 5
_HEADER_LINES = 10
# A third may be written 0.33.
_ROUNDING = 0.005


def is_table_by_id(path: Path) -> bool:
    """Tell whether a file of predictions names a column of ids, and so does not go by position."""
    suffix = path.suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        return suffix == PARQUET
    if suffix not in (".csv", ".tsv"):
        return decode(read_bytes(path), path).lstrip().startswith(("{", "["))
    top = decode(read_bytes(path), path).split("\n", _HEADER_LINES)[:_HEADER_LINES]
    rows = ({normalise_column(c.strip(' "')) for c in re.split(r"[,;|\t]", line)} for line in top)
    return any(
        len(cells) > 1 and not cells.isdisjoint(_IDS) and not any(map(_is_number, cells))
        for cells in rows
    )


def _is_number(cell: str) -> bool:
    """Tell a probability from a column's name, since a label may be `id`, for Indonesian."""
    return isinstance(_value(cell), float)


@dataclass(frozen=True)
class ExampleIds:
    """The ids by which a table names a suite's examples.

    Attributes:
        examples: The examples by their ids, in the suite's order.
        meaning: What the ids are, for messages.
        spare: The ids of a data file's rows that have no label. None if they are not known.
        columns: The data's other columns, which a table may repeat.
        labels: Each example's expected label, in the suite's order.
        id_column: The data's column that has the ids. None if the examples are numbered.
    """

    examples: Mapping[str, Example]
    meaning: str
    spare: frozenset[str] | None
    columns: frozenset[str]
    labels: Sequence[Label | None]
    id_column: str | None = None


def example_ids(suite: LoadedSuite, preferred: Sequence[str] = ()) -> ExampleIds:
    """Find each example's id: the data's own if every example has one, or else its number.

    Args:
        preferred: The names to try first, where the data has several columns of ids.

    Raises:
        InputError: The data gives two examples the same id.
    """
    cases = [case for test in suite.tests for case in test.cases()]
    examples = [example for case in cases for example in case.inputs]
    labels = [case.label_at(index) for case in cases for index in range(len(case.inputs))]
    tags = {normalise_column(tag): tag for case in cases for tag in case.tags or ()}
    column = next((tags[name] for name in (*preferred, *_IDS) if name in tags), None)
    own = [_plain_id((case.tags or {}).get(column or "", "")) for case in cases]
    if column and suite.rows and not all(own):
        hint = "Give every row one, since predictions are found by it."
        raise InputError(f"a row has no '{column}'", where=suite.inputs[0].path, hint=hint)
    if column and all(own) and len(cases) == len(examples):
        if repeated := [one for one, times in Counter(own).items() if times > 1]:
            hint = "Predictions are found by it, so give each example its own."
            raise InputError(f"the data repeats the {column} {_some(repeated)}", hint=hint)
        by_id = dict(zip(own, examples, strict=True))
        return ExampleIds(by_id, f"the data's '{column}'", None, frozenset(tags), labels, column)
    numbers, total = suite.rows or (range(len(examples)), len(examples))
    by_id = dict(zip(map(str, numbers), examples, strict=True))
    meaning = f"the number of a {'row of the data' if suite.rows else 'line of examples.txt'}"
    spare = frozenset(map(str, range(total))).difference(by_id)
    return ExampleIds(by_id, f"{meaning}, from 0", spare, frozenset(tags), labels)


class PredictionTable:
    """A CSV, TSV, JSONL or Parquet file with a row for each example, in any order.

    Args:
        labels: Reads each row's label or probabilities.
        suite: Gets a warning if the file has ids that the data lacks.
        find_ids: `example_ids` for that suite, given the names of this file's columns of ids.

    Raises:
        InputError: An id is missing, repeated or unknown, or a row holds no prediction.
    """

    form = "by_id"

    def __init__(
        self,
        path: Path,
        labels: LabelReader,
        suite: LoadedSuite,
        find_ids: Callable[[tuple[str, ...]], ExampleIds],
    ) -> None:
        data = read_bytes(path)
        self.input, self._path = Input(str(path), digest(data)), path
        self._labels, self._task = labels, suite.task
        if path.suffix.lower() == PARQUET:
            rows, _ = read_parquet(data, path)
        else:
            rows = read_table(decode(data, path), path, [[name] for name in _IDS])
        names = dict.fromkeys(name for _, cells in rows for name in cells if name)
        self._columns = {normalise_column(name): name for name in names}
        ids = find_ids(tuple(name for name in _IDS if name in self._columns))
        by_id = self._rows_by_id(rows, self._choose_id_column(ids, suite))
        self._check_ids(by_id, ids, suite)
        self._choose_columns(ids.columns)
        self._predictions = [self._read(by_id[one], ids, one) for one in ids.examples]
        self._refuse_copied_labels(ids)
        if self._has_low_score():
            self._predictions = self._with_score_as_probability()

    def at(self, first: int, size: int) -> list[Prediction]:
        """Return `size` predictions, beginning with that for the suite's example number `first`."""
        return self._predictions[first : first + size]

    def _find(self, names: Sequence[str]) -> str | None:
        return next((self._columns[name] for name in names if name in self._columns), None)

    def _choose_id_column(self, ids: ExampleIds, suite: LoadedSuite) -> str | None:
        """Find the column of ids, and refuse an `index` that fits both the rows and the ids."""
        if not ids.id_column:
            return self._find(_IDS)
        if namesake := self._find([normalise_column(ids.id_column)]):
            return namesake
        column = self._find(_IDS)
        if column and normalise_column(column) == "index":
            rows = [*map(str, suite.rows.numbers if suite.rows else range(len(ids.examples)))]
            if {*rows} <= {*ids.examples} and rows != [*ids.examples]:
                raise InputError(
                    f"'{column}' may number the data's rows, or may be its '{ids.id_column}'",
                    where=self._path,
                    hint=f"Give the file the data's '{ids.id_column}', under that name.",
                )
        return column

    def _rows_by_id(self, rows: Sequence[Row], column: str | None) -> dict[str, Row]:
        if column is None:
            message = "has no column 'id'" if rows else "holds no prediction"
            hint = "Give each row an 'id' and a 'prediction'; or see --prediction-format."
            raise InputError(message, where=self._path, hint=hint)
        by_id: dict[str, Row] = {}
        for row in rows:
            one, where = _plain_id(row[1].get(column, "")), f"{self._path}:{row[0]}"
            if not one:
                raise InputError(f"'{column}' is empty", where=where, hint="Fill it in.")
            if by_id.setdefault(one, row) is not row:
                message = f"the id {one!r} is repeated from line {by_id[one][0]}"
                raise InputError(message, where=where, hint="Keep one of them.")
        return by_id

    def _check_ids(self, by_id: Mapping[str, Row], ids: ExampleIds, suite: LoadedSuite) -> None:
        missing = [one for one in ids.examples if one not in by_id]
        extra = [one for one in by_id if one not in ids.examples and one not in (ids.spare or ())]
        unknown = f"{counted(len(extra), 'id')} that no example has: {_some(extra)}"
        hint = f"An example's id is {ids.meaning}."
        if missing:
            message = f"lacks {counted(len(missing), 'id')}: {_some(missing)}"
            hint += f" The file has {unknown}." if extra else ""
            raise InputError(message, where=self._path, hint=hint)
        if extra and ids.spare is not None:  # Numbers that run on were counted in another way.
            raise InputError(f"has {unknown}", where=self._path, hint=hint)
        if extra:
            suite.warnings.append(f"{self._path.name}: left out {unknown}")

    def _choose_columns(self, of_data: frozenset[str]) -> None:
        """Decide which columns hold the answer, and refuse if it may be the right answer's copy."""
        spelt = {spelling(name): name for name in self._labels.spellings}
        self._by_label = {
            spelt[label]: column
            for name, column in self._columns.items()
            if name not in {*of_data, *_IDS, *_PREDICTIONS_OR_GOLD, *EXAMPLE_FIELDS[self._task]}
            and (label := spelling(_LABEL_PROBABILITY.sub(r"\1", name, count=1))) in spelt
        }
        self._listed, self._label = self._find(_PROBABILITY_LISTS), self._find(_PREDICTIONS)
        if not (self._label or self._by_label or self._listed):
            self._label = self._find(_PREDICTIONS_OR_GOLD)
            known = {*_IDS, *_CONFIDENCES, *EXAMPLE_FIELDS[self._task], *of_data}
            others = [column for name, column in self._columns.items() if name not in known]
            if self._label and len(others) > 1:
                others.remove(self._label)
                raise InputError(
                    f"'{self._label}' may hold the right answers, and '{others[0]}' the model's",
                    where=self._path,
                    hint="Name the model's column 'prediction'.",
                )
        self._confidence = self._find(_CONFIDENCES if self._label else _LONE_PROBABILITIES)
        if not (self._label or self._by_label or self._listed or self._confidence):
            hint = f"It has {', '.join(self._columns.values())}. Name the model's 'prediction'."
            raise InputError("has no column of predictions", where=self._path, hint=hint)

    def _refuse_copied_labels(self, ids: ExampleIds) -> None:
        """Refuse a `label` that is right in every row, unless a model's confidence is beside it."""
        said = [one.label for one in self._predictions]
        if self._label != self._find(_PREDICTIONS_OR_GOLD) or not self._label or said != ids.labels:
            return
        others = [self._columns[name] for name in sorted(ids.columns & {*self._columns} - {*_IDS})]
        if self._confidence and self._has_low_confidence():
            others.insert(0, self._confidence)
        if others:
            raise InputError(
                f"'{self._label}' equals the right answers, so '{others[0]}' may be the model's",
                where=self._path,
                hint="Name the model's column 'prediction'. For a score that is the probability"
                f" of the second label, remove '{self._label}'.",
            )
        if not self._confidence:
            raise InputError(
                f"'{self._label}' equals the right answers, so this may be a copy of the data",
                where=self._path,
                hint="Give the model's file. If this is it, name that column 'prediction'.",
            )

    def _has_low_confidence(self) -> bool:
        """Tell whether a confidence is under an even share, which the likeliest label never is."""
        least = 1 / max(len(self._labels.names), 2) - _ROUNDING
        return any(p.confidence is not None and p.confidence < least for p in self._predictions)

    def _has_low_score(self) -> bool:
        """Tell whether a `score` was read as the predicted class's confidence, and cannot be."""
        is_read = self._label and not (self._by_label or self._listed or self._task == QA)
        is_score = self._confidence and self._confidence == self._columns.get("score")
        return bool(is_read and is_score) and self._has_low_confidence()

    def _with_score_as_probability(self) -> list[Prediction]:
        """Read each `score` as the probability of the second of two labels.

        Raises:
            InputError: It cannot be that, since no threshold on it gives the predictions.
        """
        rows = [(int(p.label), p.confidence) for p in self._predictions if p.confidence is not None]
        first, second = ([score for label, score in rows if label == place] for place in (0, 1))
        is_binary = len(self._labels.names) == 2 and len(rows) == len(self._predictions)
        if not is_binary or max(first, default=0) > min(second, default=1):
            raise InputError(
                f"'{self._confidence}' is too low in some rows to be the prediction's confidence",
                where=self._path,
                hint="If it is, name it 'confidence'. Otherwise remove it, or give each label a"
                f" column of probabilities, such as 'p_{self._labels.names[-1]}'.",
            )
        return [Prediction(label, p if label else 1 - p, (1 - p, p)) for label, p in rows]

    def _read(self, row: Row, ids: ExampleIds, one: str) -> Prediction:
        line, cells = row
        where = f"{self._path}:{line}"
        for field, text in zip(
            EXAMPLE_FIELDS[self._task], texts_of(ids.examples[one]), strict=True
        ):
            column = self._find([field])
            if column and cells.get(column, text).split() != text.split():
                message = f"the '{column}' of the id {one!r} is not that example's, {text[:40]!r}"
                hint = f"An example's id is {ids.meaning}. If the ids are right, remove the column."
                raise InputError(message, where=where, hint=hint)
        try:
            return self._labels.read(self._answer(cells))
        except BadAnswer as fault:
            is_unknown = isinstance(fault, UnknownLabel) and not isinstance(fault, LabelMismatch)
            hint = f"{self._labels.advice} {MISSING_CLASS_ADVICE}" if is_unknown else ""
            raise InputError(str(fault), where=where, hint=hint) from fault

    def _answer(self, cells: Mapping[str, str]) -> dict[str, Any]:
        """Bring a row to the form in which a model's answer is read."""
        answer: dict[str, Any] = {}
        if self._label:
            cell = cells.get(self._label, "")
            if not cell and self._task != QA:
                raise BadAnswer(f"'{self._label}' is empty")
            is_name = self._task == QA or (cell in self._labels.names and not cell.isdecimal())
            answer = normalise_answer(cell if is_name else _value(cell))
        if self._labels.multi_label and self._label:
            return answer
        if self._by_label:
            shares = {
                name: _value(cells.get(column, "")) for name, column in self._by_label.items()
            }
            if self._labels.multi_label and {*shares.values()} <= {0, 1}:
                return {"label": [name for name, flag in shares.items() if flag]}
            return _label_of(answer) | {"probabilities": shares}
        if self._listed:
            return _label_of(answer) | normalise_answer(
                {"probabilities": _value(cells.get(self._listed, ""))}
            )
        if self._confidence and (cell := cells.get(self._confidence, "")):
            if not isinstance(number := _value(cell), int | float):
                raise BadAnswer(f"{cell[:40]!r} is not a number")
            if not self._label:
                return {"probability": float(number)}
            return _label_of(answer) | {"confidence": number}
        if not answer:
            raise BadAnswer(f"'{self._confidence}' is empty")
        return answer


def _label_of(answer: Mapping[str, Any]) -> dict[str, Any]:
    """Keep an answer's label alone. Beside its probability, a float can only be a class."""
    label = answer.get("label", answer.get("probability"))
    return {} if label is None else {"label": label}


def _value(cell: str) -> Any:
    """Read a cell as a number, a list or an object, if it is one."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError):
        return float(cell)
    return cell


def _plain_id(cell: str) -> str:
    """Write an id in one way. pandas writes 7 as 7.0 in a column that has had a gap."""
    cell = cell.strip()
    return str(whole_number(cell)) if re.fullmatch(r"[0-9]{1,9}\.0", cell) else cell


def _some(ids: Sequence[str]) -> str:
    more = len(ids) - _MOST_IDS_NAMED
    named = ", ".join(repr(one[:40]) for one in ids[:_MOST_IDS_NAMED])
    return f"{named} and {more} more" if more > 0 else named
