"""BabelNAR's result files: nested JSON with the programs' output, and CSV without it."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from runtally.plugin import InputError
from runtally.plugin.files.json_lines import json_objects
from runtally.plugin.files.outputs import escape_formula, unescape_formula
from runtally.plugin.files.text import decode

_HEADER = ("序号", "测试组", "推理器类型", "推理测试名称", "是否成功", "步数", "运行耗时(秒)")
_YES, _NO = "是", "否"
_STEP_SEPARATOR = "，"
_TEXTS = ("launch_cmd_args", "output_std", "output_err")


@dataclass(frozen=True)
class BabelNarResult:
    """One test's result on one reasoner. `fields` are as the file has them, unknown ones too."""

    group: str
    test: str
    reasoner: str
    fields: Mapping[str, Any]


def read_result_file(data: bytes, path: Path) -> list[BabelNarResult] | None:
    """Parse the bytes of a JSON or CSV result file, or return None if it is not BabelNAR's.

    Raises:
        InputError: It is BabelNAR's, but malformed.
    """
    # A Chinese Excel saves CSV as GB18030. JSON is always Unicode.
    has_json_key = b'"success"' in data
    try:
        text = decode(data, path, [] if has_json_key else ["gb18030"])
    except InputError:
        if has_json_key or _has_header(data[:4000].decode(errors="replace")):
            raise
        return None
    if _has_header(text) and not text.lstrip().startswith("{"):
        return list(_from_csv(text, path))
    is_json = text.lstrip().startswith("{") or '"success_cycles"' in text
    return _from_json(text, path) if is_json and '"success"' in text else None


def write_json(results: Iterable[BabelNarResult]) -> bytes:
    """Return the bytes of a JSON result file, nested as group, test, reasoner."""
    groups: dict[str, dict[str, dict[str, Any]]] = {}
    for result in results:
        groups.setdefault(result.group, {}).setdefault(result.test, {})[result.reasoner] = (
            result.fields
        )
    return json.dumps(groups, indent=4).encode()


def write_csv(results: Iterable[BabelNarResult]) -> bytes:
    """Return the bytes of a CSV result file, which has a byte-order mark and no outputs."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(_HEADER)
    for number, result in enumerate(results, 1):
        names = map(escape_formula, (result.group, result.reasoner, result.test))
        steps = _STEP_SEPARATOR.join(map(str, result.fields.get("success_cycles", ())))
        passed = _YES if result.fields["success"] else _NO
        writer.writerow([number, *names, passed, steps, result.fields.get("time_diff")])
    return table.getvalue().encode("utf-8-sig")


def _has_header(text: str) -> bool:
    """Look for either of two column names, so that a missing column is reported as that."""
    return any(name in text[:2000] for name in _HEADER[2:4])


def _from_json(text: str, path: Path) -> list[BabelNarResult]:
    (_, groups), *others = json_objects(text, path)
    if others:
        hint = "Import one file of results at a time."
        raise InputError("a second object begins here", where=f"{path}:{others[0][0]}", hint=hint)

    def members(value: Any, *place: str) -> Iterable[tuple[str, Any]]:
        if not isinstance(value, dict):
            hint = "BabelNAR's results are nested as group, test, reasoner."
            raise InputError(f"{' / '.join(place)} is not an object", where=path, hint=hint)
        return value.items()

    results = [
        BabelNarResult(group, test, reasoner, dict(members(fields, group, test, reasoner)))
        for group, tests in groups.items()
        for test, reasoners in members(tests, group)
        for reasoner, fields in members(reasoners, group, test)
    ]
    for result in results:
        if fault := _fault(result.fields):
            raise InputError(f"for {result.test} on {result.reasoner}, {fault}", where=path)
    return results


def _fault(fields: Mapping[str, Any]) -> str | None:
    """Say what is wrong with a result's fields, if anything is."""
    steps, seconds = fields.get("success_cycles", []), fields.get("time_diff")
    if not isinstance(fields.get("success"), bool):
        return "'success' must be true or false"
    if not (isinstance(steps, list) and all(type(n) is int and 0 <= n < 1 << 48 for n in steps)):
        return "the steps must be a list of whole numbers"
    if seconds is not None and not (type(seconds) in (int, float) and 0 <= seconds < 1e12):
        return "the time must be a number of seconds"
    if not all(isinstance(fields.get(name), str | None) for name in _TEXTS):
        return "its command and outputs must be text"
    try:
        orjson.dumps(fields)
    except TypeError:
        return "a number is too large to be stored"
    return None


def _from_csv(text: str, path: Path) -> Iterator[BabelNarResult]:
    lines = text.replace("\r", "").split("\n")
    top = next(number for number, line in enumerate(lines) if _has_header(line))
    separator = max(",;\t", key=lines[top].count)
    rows = csv.reader(lines[top:], delimiter=separator)
    try:
        if (header := tuple(filter(None, map(str.strip, next(rows))))) != _HEADER:
            hint = f"BabelNAR's are {','.join(_HEADER)}."
            raise InputError(f"has the columns {','.join(header)}", where=path, hint=hint)
        for row in rows:
            cells = [cell.strip() for cell in row]
            while len(cells) > len(_HEADER) and not cells[-1]:
                cells.pop()
            if any(cells) and tuple(cells) != _HEADER:
                yield _from_row(cells, f"{path}:{top + rows.line_num}")
    except csv.Error as error:
        raise InputError(f"is not CSV: {error}", where=f"{path}:{top + rows.line_num}") from error


def _from_row(cells: list[str], where: str) -> BabelNarResult:
    try:
        # BabelNAR quotes nothing, so a comma in a test's name makes more cells.
        _, group, reasoner, first, *name, passed, steps, seconds = cells
        fields = {
            "success": {_YES: True, _NO: False}[passed],
            "success_cycles": [int(n) for n in steps.split(_STEP_SEPARATOR) if n.strip()],
            "launch_cmd_args": "",
            "output_std": None,
            "output_err": None,
            "time_diff": float(seconds.replace(",", ".")) if seconds else None,
        }
    except (ValueError, KeyError):
        hint = f"A row is a number, three names, {_YES} or {_NO}, the steps and the seconds."
        raise InputError("this row cannot be read", where=where, hint=hint) from None
    if fault := _fault(fields):
        raise InputError(fault, where=where)
    if not (first and reasoner):
        raise InputError("this row names no test, or no reasoner", where=where, hint="Fill it in.")
    return BabelNarResult(
        unescape_formula(group),
        unescape_formula(",".join([first, *name])),
        unescape_formula(reasoner),
        fields,
    )
