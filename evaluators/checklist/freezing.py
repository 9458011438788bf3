"""Writing a suite out with every case spelt out, and its examples for scoring elsewhere."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import orjson

from runtally.evaluators.checklist.expectations import check_case, function_name, parts
from runtally.evaluators.checklist.keys import in_test
from runtally.evaluators.checklist.shapes import PAIR, QA, Battery, Example, Sample, Test, texts_of
from runtally.plugin import InputError
from runtally.plugin.files.outputs import check_targets, write_files
from runtally.plugin.files.text import decode, read_bytes

HEADER, TESTS, CASES = "suite.json", "tests.json", "cases.jsonl"
_FORMS = {PAIR: "qqp", QA: "squad"}
# Every character that some reader takes for the end of a line or of a cell.
_BREAK = re.compile(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]")


def case_json(test: str, case: Sample) -> dict[str, Any]:
    """Fillings are the `meta`, as in CheckList, unless that has to say what was replaced."""
    line: dict[str, Any] = {"test": test, "inputs": [_plain(example) for example in case.inputs]}
    extras = {"label": case.label, "meta": case.meta or case.tags or None}
    extras["tags"] = case.tags or None if case.meta else None
    return line | {key: value for key, value in extras.items() if value is not None}


def freeze(battery: Battery, out: Path, *, force: bool, form: str | None = None) -> dict[str, Any]:
    cases: list[str] = []
    examples: list[Example] = []
    tests = []
    for test in battery.tests:
        first_case, first_example = len(cases), len(examples)
        kinds = {part["kind"] for part in parts(test.rule)}
        with in_test(test.id):
            header = _test_json(test)
        for case in test.cases():
            with in_test(test.id):
                check_case(kinds, case)
            cases.append(_line(case_json(test.id, case)))
            examples += case.inputs
        size = len(cases) - first_case
        tests.append(header | {"cases": size, "lines": [first_example, len(examples)]})
    header = {"name": battery.name, "task": battery.task, "labels": list(battery.labels)}
    texts = {
        HEADER: _line(header),
        TESTS: json.dumps(tests, indent=1) + "\n",
        CASES: "".join(cases),
    }
    texts |= _example_files(examples)
    texts |= _in_form(form, examples, battery.task) if form else {}
    files = {out / name: text.encode() for name, text in texts.items()}
    check_targets(files, [Path(file.path) for file in battery.inputs], force=force)
    write_files(files)
    counts = {"tests": len(tests), "cases": len(cases), "examples": len(examples)}
    return {"out": str(out), "files": list(texts)} | counts


def check_example_files(battery: Battery, folder: Path) -> None:
    """Refuse a frozen suite whose files of examples differ from its cases.

    Predictions are made from those files and go by position, so they would be scored against
    texts that the model never saw. A file that is absent is not checked.
    """
    examples = [one for test in battery.tests for case in test.cases() for one in case.inputs]
    files = _example_files(examples)
    if form := _FORMS.get(battery.task):
        files |= _in_form(form, examples, battery.task)
    for name, expected in files.items():
        path = folder / name
        if path.is_file() and (line := _first_difference(path, expected.encode())):
            raise InputError(
                f"does not match {CASES}, so the predictions may be for other texts",
                where=f"{path}:{line}",
                hint="Write both anew with 'runtally checklist freeze FOLDER --out NEW', and score"
                " the examples again; or delete this file, if the predictions are not from it.",
            )


def _first_difference(path: Path, expected: bytes) -> int | None:
    """The first line that differs by more than its encoding, line end or JSON's layout."""
    found = read_bytes(path)
    if found == expected:
        return None

    def entries(data: bytes) -> list[Any]:
        text = decode(data, path).rstrip()
        lines = [text] if path.suffix == ".json" else text.split("\n")
        return [_parsed(line) if "json" in path.suffix else line.rstrip() for line in lines]

    pairs = enumerate(zip_longest(entries(found), entries(expected)), 1)
    return next((number for number, (one, other) in pairs if one != other), None)


def _parsed(text: str) -> Any:
    """JSON's value; for anything else, an object that equals nothing."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return object()


def _example_files(examples: Sequence[Example]) -> dict[str, str]:
    return {
        "examples.txt": "".join(map(_tabbed, examples)),
        "examples.jsonl": "".join(_line(_plain(example)) for example in examples),
    }


def _in_form(form: str, examples: Sequence[Example], task: str) -> dict[str, str]:
    """The files that scripts made for the QQP and SQuAD benchmarks read."""
    if form != _FORMS.get(task):
        raise InputError(f"a {task} suite cannot be written as {form}")
    if form == "qqp":
        rows = (f"{number}\t{_tabbed(pair)}" for number, pair in enumerate(examples))
        return {"qqp_test.tsv": "".join(["id\tquestion1\tquestion2\n", *rows])}
    paragraphs = [
        {"context": example[0], "qas": [{"id": str(number), "question": example[1], "answers": []}]}
        for number, example in enumerate(examples)
    ]
    return {
        "squad.json": _line({"version": "1.1", "data": [{"title": "", "paragraphs": paragraphs}]})
    }


def _test_json(test: Test) -> dict[str, Any]:
    header = {name: getattr(test, name) for name in ("id", "name", "capability", "type")}
    header |= {"rule": _named(test.rule), "aggregate": _named(test.aggregate)}
    if test.max_fail_rate is not None:
        header["max_fail_rate"] = test.max_fail_rate
    return header | ({"dataset": True} if test.dataset else {})


def _named(value: Any) -> Any:
    if callable(value):
        hint = "Name it as 'MODULE:FUNCTION' instead, and keep that module beside the frozen suite."
        raise InputError(f"the function {function_name(value)} cannot be frozen", hint=hint)
    if isinstance(value, Mapping):
        return {key: _named(item) for key, item in value.items()}
    return list(map(_named, value)) if isinstance(value, list) else value


def _tabbed(example: Example) -> str:
    return "\t".join(_BREAK.sub(" ", text) for text in texts_of(example)) + "\n"


def _plain(example: Example) -> str | list[str]:
    return example if isinstance(example, str) else list(example)


def _line(value: Any) -> str:
    # Escapes keep each value on one line for every reader.
    return json.dumps(value) + "\n"
