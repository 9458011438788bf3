"""The user's data: plain text, CSV, TSV or JSONL, as people and spreadsheets save them."""

import csv
import io
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtally.display import counted
from runtally.evaluators.checklist.shapes import OR_ANSWER, PAIR, QA, TEXT, Example
from runtally.inputs.json_lines import check_value, json_objects
from runtally.inputs.text import decode, read_bytes
from runtally.plugin import Input, digest
from runtally.records.errors import InputError, suggest

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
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
)
_ROWS_ABOVE_HEADER = 10
_LONGEST_FIELD = 1 << 24

# A row's line, and its cells by column.
Row = tuple[int, Mapping[str, str]]


@dataclass(frozen=True)
class Dataset:
    path: Path
    input: Input
    task: str
    rows: Sequence[Row]
    columns: Sequence[str]
    label_column: str | None

    def example(self, row: Row) -> Example:
        line, cells = row
        for name in self.columns:
            if not cells.get(name, "").strip():
                hint = "Fill it in, or remove the row."
                raise InputError(f"'{name}' is empty", where=f"{self.path}:{line}", hint=hint)
        texts = [cells[name] for name in self.columns]
        return texts[0] if len(texts) == 1 else (texts[0], texts[1])

    def label(self, row: Row) -> str:
        """Several answers may come as a list, or as SQuAD has them."""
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
        used = (*self.columns, self.label_column)
        return {name: cell for name, cell in row[1].items() if name and cell and name not in used}


def read_dataset(
    path: Path, task: str | None, columns: Sequence[str] = (), label_column: str | None = None
) -> Dataset:
    """Columns that are not named are recognised by their usual names."""
    data = read_bytes(path)
    text = decode(data, path)
    if task and columns and len(columns) != (1 if task == TEXT else 2):
        raise InputError(f"a {task} suite cannot take the {len(columns)} columns {columns}")
    wanted = [(t, names) for t, names in _INPUT_COLUMNS if task in (None, t)]
    if columns:
        guessed = TEXT if len(columns) == 1 else QA if columns[1] == "question" else PAIR
        wanted = [(task or guessed, tuple(columns[:2]))]
    if path.suffix.lower() not in TABLE_SUFFIXES:
        rows = _plain_rows(text, wanted[0][1], path)
    else:
        rows = read_table(text, path, [names for _, names in wanted])
    if not rows:
        raise InputError("holds no example", where=path)
    names = list(dict.fromkeys(name for _, cells in rows for name in cells))
    known = set(map(_usual, names))
    for found_task, needed in wanted:
        if known.issuperset(map(_usual, needed)):
            candidates = [label_column] if label_column else _LABEL_COLUMNS
            label = next((name for name in candidates if _usual(name) in known), None)
            if label_column and not label:
                hint = suggest(label_column, names)
                raise InputError(f"has no column '{label_column}'", where=path, hint=hint)
            label = label and _column(label, names, path, named=bool(label_column))
            inputs = [_column(name, names, path, named=bool(columns)) for name in needed]
            return Dataset(path, Input(str(path), digest(data)), found_task, rows, inputs, label)
    usual = wanted[0][1] if task or columns else ["text"]
    raise InputError(
        f"has no column named {' and '.join(usual)}",
        where=path,
        hint=f"It has {', '.join(names)}. Name the input with 'columns' or --columns.",
    )


def _column(wanted: str, names: Sequence[str], path: Path, *, named: bool) -> str:
    alike = [name for name in names if _usual(name) == _usual(wanted)]
    if named and wanted in alike:
        return wanted
    if len(alike) > 1:
        hint = "Rename one, or name the one that you mean exactly."
        raise InputError(f"has the columns '{alike[0]}' and '{alike[1]}'", where=path, hint=hint)
    return alike[0]


def read_table(text: str, path: Path, headers: Sequence[Sequence[str]] = ()) -> list[Row]:
    """The header is the first row with one of `headers` in it, so that a title may stand above."""
    if path.suffix.lower() not in (".csv", ".tsv"):
        return [
            (line, {name: _cell(value) for name, value in row.items()})
            for line, row in json_objects(text, path)
        ]
    separator, top = _find_header(text, path, headers)
    body = text.split("\n", top)[-1]
    (_, names), *records = _records(body, separator, top, path) or [(0, [])]
    names = [name.strip() for name in names]
    if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
        raise InputError(f"has two columns named '{repeated[0]}'", where=f"{path}:{top + 1}")
    width = max((number for number, name in enumerate(names, 1) if name), default=0)
    # With no `headers` to go by, one name above several columns can only be a title.
    room = 1 if width == 1 and not headers else len(names)
    if not any(cell.strip() for _, cells in records for cell in cells[width:]):
        names = names[:width]  # A spreadsheet's empty last columns.
    rows: list[Row] = []
    for line, cells in records:
        if len(cells) < width or any(cell.strip() for cell in cells[room:]):
            hint = f"Put a text that holds {separator!r} in double quotes."
            if len(cells) < width:
                hint = f"Give it every cell, with {separator!r} between, or remove the line."
            elif not rows:
                hint += f" If line {top + 1} is a title, remove it."
            message = f"has {counted(len(cells), 'cell')} where the header has {width}"
            raise InputError(message, where=f"{path}:{line}", hint=hint)
        if [
            cell.strip() for cell in cells[: len(names)]
        ] != names:  # Joined files repeat their header.
            rows.append((line, dict(zip(names, map(str.strip, cells), strict=False))))
    return rows


def _find_header(text: str, path: Path, headers: Sequence[Sequence[str]]) -> tuple[str, int]:
    lines = text.split("\n", _ROWS_ABOVE_HEADER)[:_ROWS_ABOVE_HEADER]
    separators = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
    for top, line in enumerate(lines):
        for separator in separators:
            cells = {_usual(cell.strip(' "')) for cell in line.split(separator)}
            if any(cells.issuperset(map(_usual, names)) for names in headers):
                return separator, top
    top = next((number for number, line in enumerate(lines) if line.strip()), 0)
    return max(separators, key=lines[top].count), top


def _records(body: str, separator: str, top: int, path: Path) -> list[tuple[int, list[str]]]:
    """Research TSV has bare quotation marks, and a spreadsheet's has quoting: both are read."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
    lines = enumerate(body.split("\n"), top + 1) if separator == "\t" else ()
    bare = [(number, line.split("\t")) for number, line in lines if line.strip()]
    is_table = len({len(cells) for _, cells in bare}) == 1
    reader = csv.reader(io.StringIO(body), delimiter=separator, strict=True, skipinitialspace=True)
    records, line = [], top + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                records.append((line, cells))
            line = top + reader.line_num + 1
    except csv.Error as error:
        if is_table:
            return bare
        if "field limit" in str(error):
            message = f"a cell has over {_LONGEST_FIELD:,} characters"
            hint = "Look for a quote that is never closed."
            raise InputError(message, where=f"{path}:{line}", hint=hint) from error
        hint = 'Inside a quoted text, write " twice.'
        raise InputError(f"has bad quoting: {error}", where=f"{path}:{line}", hint=hint) from error
    return bare if is_table and len(bare) > len(records) else records


def _plain_rows(text: str, names: Sequence[str], path: Path) -> list[Row]:
    """An example a line; the two texts of a pair are parted by a tab."""
    rows: list[Row] = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            cells = line.strip().split("\t") if len(names) > 1 else [line.strip()]
            if len(cells) != len(names):
                raise InputError("needs two texts with a tab between", where=f"{path}:{number}")
            rows.append((number, dict(zip(names, cells, strict=True))))
    return rows


def _usual(name: str) -> str:
    return name.strip().casefold().replace(" ", "_")


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
