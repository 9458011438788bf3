"""Reading tables in CSV, TSV and JSONL, as people and spreadsheets save them."""

import csv
import io
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runtally.plugin.files.json_lines import json_objects
from runtally.records.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_ROWS_ABOVE_HEADER = 10
_LONGEST_FIELD = 1 << 24

# A row's line, and its cells by column.
Row = tuple[int, Mapping[str, str]]


def read_table(text: str, path: Path, headers: Sequence[Sequence[str]] = ()) -> list[Row]:
    """Parse a table into rows of text, each with its line number.

    Args:
        text: The file's content.
        path: The file. Any suffix but `.csv` and `.tsv` means JSON objects.
        headers: Sets of column names. The header is the first row that has all of one set, so a
            title may stand above it. Failing that, it is the first row that is not blank.

    Raises:
        InputError: A column's name is repeated, a row does not fit the header, or quoting is bad.
    """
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
            message = f"has {len(cells)} cell{'s' * (len(cells) != 1)} where the header has {width}"
            raise InputError(message, where=f"{path}:{line}", hint=hint)
        # Joined files repeat their header.
        if [cell.strip() for cell in cells[: len(names)]] != names:
            rows.append((line, dict(zip(names, map(str.strip, cells), strict=False))))
    return rows


def _find_header(text: str, path: Path, headers: Sequence[Sequence[str]]) -> tuple[str, int]:
    """Return the separator, and the index of the header's line."""
    lines = text.split("\n", _ROWS_ABOVE_HEADER)[:_ROWS_ABOVE_HEADER]
    separators = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
    for top, line in enumerate(lines):
        for separator in separators:
            cells = {normalise_column(cell.strip(' "')) for cell in line.split(separator)}
            if any(cells.issuperset(map(normalise_column, names)) for names in headers):
                return separator, top
    top = next((number for number, line in enumerate(lines) if line.strip()), 0)
    return max(separators, key=lines[top].count), top


def _records(body: str, separator: str, top: int, path: Path) -> list[tuple[int, list[str]]]:
    """Split the lines from the header on into cells, each row with its line number.

    Quotation marks are ordinary characters in most research TSV, but quoting in a spreadsheet's.
    They are read as quoting unless that would break a table that is regular without it.
    """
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
    # Two bare marks that were taken for quoting have joined rows, or cells.
    same_shape = [len(cells) for _, cells in bare] == [len(cells) for _, cells in records]
    return bare if is_table and not same_shape else records


def normalise_column(name: str) -> str:
    """Fold a column's name for comparing, so that `Gold Label` matches `gold_label`."""
    return name.strip().casefold().replace(" ", "_")


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
