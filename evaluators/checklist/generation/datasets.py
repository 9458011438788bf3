"""The user's data: which columns of a table, or lines of a text, are its examples and labels."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from runtally.evaluators.checklist.generation.parquet import PARQUET, read_parquet
from runtally.evaluators.checklist.labels.names import canonical_name, set_members
from runtally.evaluators.checklist.shapes import OR_ANSWER, PAIR, QA, TEXT, Example, example_of
from runtally.plugin import Input, InputError, digest, suggest
from runtally.plugin.files.json_lines import check_value
from runtally.plugin.files.tables import TABLE_SUFFIXES, Row, normalise_column, read_table
from runtally.plugin.files.text import decode, read_bytes

_INPUT_COLUMNS = (
    *((QA, (first, "question")) for first in ("passage", "context")),
    *((PAIR, (f"{stem}1", f"{stem}2")) for stem in ("question", "sentence", "text", "q")),
    *((PAIR, names) for names in (("text_a", "text_b"), ("premise", "hypothesis"))),
    *((TEXT, (name,)) for name in ("text", "sentence", "review", "tweet", "input", "content")),
)
_LABEL_COLUMNS = (
    "label",
    "gold",
    "sentiment",
    "is_duplicate",
    "class",
    "target",
    "answer",
    "answers",
    "labels",
)


@dataclass(frozen=True)
class Dataset:
    """A data file that has been read, with its columns of input and of labels found.

    Attributes:
        input: The file's path and hash, to record with the run.
        columns: The one or two columns that make an example.
        label_column: None if it has no labels.
        class_names: What the file itself calls the classes that that column numbers, if it says.
    """

    path: Path
    input: Input
    task: str
    rows: Sequence[Row]
    columns: Sequence[str]
    label_column: str | None
    class_names: Sequence[str] = ()

    def with_named_classes(self, labels: Sequence[str]) -> "Dataset":
        """Put names for the classes' numbers, if `labels` has all the file's names in any order."""
        spelt = {canonical_name(label): label for label in labels}
        names = {str(n): spelt.get(canonical_name(name)) for n, name in enumerate(self.class_names)}
        if not names or None in names.values():
            return self

        def named(cell: str) -> str:
            if (members := set_members(cell)) is None:
                return names.get(cell) or cell
            return json.dumps([names.get(member, member) for member in members])

        column = self.label_column or ""
        rows = [(line, {**cells, column: named(cells[column])}) for line, cells in self.rows]
        return replace(self, rows=rows, class_names=())

    def column(self, wanted: str) -> str:
        """Find a column whatever its case or spacing, or raise `InputError`."""
        names = list(dict.fromkeys(name for _, cells in self.rows for name in cells))
        if normalise_column(wanted) not in map(normalise_column, names):
            hint = suggest(wanted, names)
            raise InputError(f"has no column '{wanted}'", where=self.path, hint=hint)
        return _column(wanted, names, self.path, named=True)

    def example(self, row: Row) -> Example:
        """Return a row's example, or raise `InputError` if one of its texts is empty."""
        line, cells = row
        for name in self.columns:
            if not cells.get(name, "").strip():
                hint = "Fill it in, or remove the row."
                raise InputError(f"'{name}' is empty", where=f"{self.path}:{line}", hint=hint)
        return example_of([cells[name] for name in self.columns])

    def label(self, row: Row) -> str:
        """Return a row's label as text. Several answers, in a list or as in SQuAD, are joined."""
        cell = row[1].get(self.label_column or "", "")
        if self.task == QA and cell.startswith(("[", "{")):
            with suppress(ValueError, RecursionError):
                value = json.loads(cell)
                answers = value.get("text") if isinstance(value, dict) else value
                if isinstance(answers, list):
                    answers = [a.get("text") if isinstance(a, dict) else a for a in answers]
                if not isinstance(answers, list) or not all(isinstance(a, str) for a in answers):
                    raise InputError(f"{cell[:60]} is not an answer, nor a list of them")
                check_value(answers, None)
                return OR_ANSWER.join(dict.fromkeys(answers))
        return cell

    def tags(self, row: Row) -> dict[str, str]:
        """Return a row's other cells, which become its case's tags."""
        used = (*self.columns, self.label_column)
        return {name: cell for name, cell in row[1].items() if name and cell and name not in used}


def read_dataset(
    path: Path,
    task: str | None,
    columns: Sequence[str] = (),
    label_column: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a data file. Columns that are not named are recognised by their usual names.

    Args:
        path: A table, a Parquet file, or a text with an example on each line.
        task: The suite's task, or None to tell it from the columns.
        columns: The columns of input, if the user named them.
        label_column: The column of labels, if the user named it.
        encoding: The file's encoding, if it is not Unicode.

    Raises:
        InputError: The file is empty or unreadable, or a column is missing or ambiguous.
    """
    data = read_bytes(path)
    class_names: dict[str, Sequence[str]] = {}
    if task and columns and len(columns) != (1 if task == TEXT else 2):
        raise InputError(f"a {task} suite cannot take the {len(columns)} columns {columns}")
    wanted = [(t, names) for t, names in _INPUT_COLUMNS if task in (None, t)]
    if columns:
        guessed = TEXT if len(columns) == 1 else QA if columns[1] == "question" else PAIR
        wanted = [(task or guessed, tuple(columns[:2]))]
    if path.suffix.lower() == PARQUET:
        rows, class_names = read_parquet(data, path)
    elif path.suffix.lower() not in TABLE_SUFFIXES:
        rows = _plain_rows(_decoded(data, path, encoding), wanted[0][1], path)
    else:
        rows = read_table(_decoded(data, path, encoding), path, [names for _, names in wanted])
    if not rows:
        raise InputError("holds no example", where=path)
    names = list(dict.fromkeys(name for _, cells in rows for name in cells))
    known = set(map(normalise_column, names))
    for found_task, needed in wanted:
        if known.issuperset(map(normalise_column, needed)):
            candidates = [label_column] if label_column else _LABEL_COLUMNS
            label = next((name for name in candidates if normalise_column(name) in known), None)
            if label_column and not label:
                hint = suggest(label_column, names)
                raise InputError(f"has no column '{label_column}'", where=path, hint=hint)
            label = label and _column(label, names, path, named=bool(label_column))
            inputs = [_column(name, names, path, named=bool(columns)) for name in needed]
            file, classes = Input(str(path), digest(data)), class_names.get(label or "", ())
            return Dataset(path, file, found_task, rows, inputs, label, classes)
    usual = wanted[0][1] if task or columns else ["text"]
    raise InputError(
        f"has no column named {' and '.join(usual)}",
        where=path,
        hint=f"It has {', '.join(names)}. Name the input with 'columns' or --columns.",
    )


def _decoded(data: bytes, path: Path, encoding: str | None) -> str:
    """Decode a file as Unicode, or in the encoding that the user names. None is ever guessed."""
    if encoding:
        try:
            data = data.decode(encoding).encode()
        except LookupError:
            hint = "Give one of Python's names, such as cp1252, mac-roman or gb18030."
            raise InputError(f"there is no encoding '{encoding}'", hint=hint) from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"is not valid {encoding}", where=f"{path}:{line}") from error
    try:
        return decode(data, path)
    except InputError as fault:
        if isinstance(fault.__cause__, UnicodeDecodeError):
            fault.hint = (
                "Excel saves plain CSV in a code page. Name it, as in --encoding cp1252"
                " ('encoding' in a suite's test), or save the file as UTF-8."
            )
        raise


def _column(wanted: str, names: Sequence[str], path: Path, *, named: bool) -> str:
    """Find a column whatever its case or spacing. An exact name wins if the user `named` it."""
    alike = [name for name in names if normalise_column(name) == normalise_column(wanted)]
    if named and wanted in alike:
        return wanted
    if len(alike) > 1:
        hint = "Rename one, or name the one that you mean exactly."
        raise InputError(f"has the columns '{alike[0]}' and '{alike[1]}'", where=path, hint=hint)
    return alike[0]


def _plain_rows(text: str, names: Sequence[str], path: Path) -> list[Row]:
    """Read a text that has an example on each line, with a tab between the texts of a pair."""
    rows: list[Row] = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            cells = line.strip().split("\t") if len(names) > 1 else [line.strip()]
            if len(cells) != len(names):
                raise InputError("needs two texts with a tab between", where=f"{path}:{number}")
            rows.append((number, dict(zip(names, cells, strict=True))))
    return rows
