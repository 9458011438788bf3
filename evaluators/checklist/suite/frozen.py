"""Frozen suites: folders with every case spelt out, and the examples for scoring elsewhere.

CheckList's released cases are read from the same two files, `tests.json` and `cases.jsonl`.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import orjson

from runtally.evaluators.checklist.generation.cases import examples_of
from runtally.evaluators.checklist.judging.expectations import (
    check_case,
    function_name,
    read_rule,
    rule_parts,
)
from runtally.evaluators.checklist.keys import (
    KeyReader,
    as_list,
    faults_in_test,
    read_case_label,
    read_labels,
)
from runtally.evaluators.checklist.predicting.tables import example_ids
from runtally.evaluators.checklist.shapes import (
    DUPLICATES,
    EXAMPLE_FIELDS,
    PAIR,
    QA,
    SENTIMENT,
    TASKS,
    TEXT,
    TYPES,
    Example,
    LoadedSuite,
    Test,
    TestCase,
    texts_of,
)
from runtally.evaluators.checklist.suite.definitions import (
    canonical_capability,
    check_id,
    read_aggregate,
)
from runtally.plugin import Input, InputError, faults_at, suggest
from runtally.plugin.files.json_lines import json_objects
from runtally.plugin.files.outputs import check_targets, write_files
from runtally.plugin.files.text import decode, read_bytes, read_input

HEADER, TESTS, CASES = "suite.json", "tests.json", "cases.jsonl"
_WITH_IDS = "examples_with_ids.jsonl"
_FORMS = {PAIR: "qqp", QA: "squad"}
# Every character that some reader takes for the end of a line or of a cell.
_BREAK = re.compile(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]")
_Objects = list[tuple[int, dict[str, Any]]]
_LABEL_KEYS = ("value", "label", "keep_if_original_pred", "keep_if_original_pred_not")
_MOST_UNNAMED_LABELS = 10_000


def case_json(test: str, case: TestCase) -> dict[str, Any]:
    """Return a case as a line of `cases.jsonl` has it.

    Its tags are the `meta`, as in CheckList, unless that has to say which entities were replaced.
    """
    line: dict[str, Any] = {"test": test, "inputs": [_plain(example) for example in case.inputs]}
    extras = {"label": case.label, "meta": case.meta or case.tags or None}
    extras["tags"] = case.tags or None if case.meta else None
    extras["template"] = case.template
    return line | {key: value for key, value in extras.items() if value is not None}


def freeze(
    suite: LoadedSuite, out: Path, *, force: bool, form: str | None = None
) -> dict[str, Any]:
    """Write a suite to the folder `out`.

    Args:
        force: Replace files that are there, unless they are the suite's own inputs.
        form: `ids`, `qqp` or `squad`, to write the examples with their ids too, or as that
            benchmark has them.

    Returns:
        The folder (`out`), its `files`, and the numbers of `tests`, `cases` and `examples`.

    Raises:
        InputError: A file is in the way, or a rule is a function that has no name to import.
    """
    cases: list[str] = []
    examples: list[Example] = []
    tests = []
    for test in suite.tests:
        first_case, first_example = len(cases), len(examples)
        kinds = {part["kind"] for part in rule_parts(test.rule)}
        with faults_in_test(test.id):
            header = _test_json(test)
        for case in test.cases():
            with faults_in_test(test.id):
                check_case(kinds, case)
            cases.append(_line(case_json(test.id, case)))
            examples += case.inputs
        size = len(cases) - first_case
        tests.append(header | {"cases": size, "lines": [first_example, len(examples)]})
    header = {"name": suite.name, "task": suite.task, "labels": list(suite.labels)}
    header |= {"multi_label": True} if suite.multi_label else {}
    texts = {
        HEADER: _line(header),
        TESTS: json.dumps(tests, indent=1) + "\n",
        CASES: "".join(cases),
    }
    texts |= _example_files(examples)
    if form == "ids":
        texts |= _with_ids(suite)
    elif form:
        texts |= _in_form(form, examples, suite.task)
    files = {out / name: text.encode() for name, text in texts.items()}
    check_targets(files, [Path(file.path) for file in suite.inputs], force=force)
    write_files(files)
    counts = {"tests": len(tests), "cases": len(cases), "examples": len(examples)}
    return {"out": str(out), "files": list(texts)} | counts


def check_example_files(suite: LoadedSuite, folder: Path) -> None:
    """Refuse a frozen suite whose files of examples differ from its cases.

    Predictions are made from those files and go by position, so they would be scored against
    texts that the model never saw. A file that is absent is not checked.
    """
    examples = [one for test in suite.tests for case in test.cases() for one in case.inputs]
    files = _example_files(examples)
    if form := _FORMS.get(suite.task):
        files |= _in_form(form, examples, suite.task)
    if (folder / _WITH_IDS).is_file():
        files |= _with_ids(suite)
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
    """Find the first line that differs by more than its encoding, line end or JSON's layout."""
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
    """Parse JSON. For anything else, return an object that equals nothing."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return object()


def _example_files(examples: Sequence[Example]) -> dict[str, str]:
    return {
        "examples.txt": "".join(map(_tabbed, examples)),
        "examples.jsonl": "".join(_line(_plain(example)) for example in examples),
    }


def _with_ids(suite: LoadedSuite) -> dict[str, str]:
    """Make the file of examples with the ids by which the frozen suite will find predictions."""
    examples = example_ids(replace(suite, rows=None)).examples
    fields = EXAMPLE_FIELDS[suite.task]
    rows = (
        {"id": id, **dict(zip(fields, texts_of(one), strict=True))} for id, one in examples.items()
    )
    return {_WITH_IDS: "".join(map(_line, rows))}


def _in_form(form: str, examples: Sequence[Example], task: str) -> dict[str, str]:
    """Make the files that scripts for the QQP and SQuAD benchmarks read."""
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
    flags = {"dataset": test.dataset, "from_data": test.from_data and not test.dataset}
    return header | {name: True for name, is_set in flags.items() if is_set}


def _named(value: Any) -> Any:
    """Copy a rule or an aggregate for JSON, and refuse a function that is not given by name."""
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


def read_frozen(folder: Path, labels: Sequence[str]) -> LoadedSuite:
    """Read a frozen suite.

    Args:
        labels: Names for its labels, which replace those that it records. May be empty.

    Raises:
        InputError: A file is malformed, or its cases are out of order or not all there.
    """
    inputs: list[Input] = []

    def read(name: str) -> _Objects:
        text, file = read_input(folder / name)
        inputs.append(file)
        return list(json_objects(text, folder / name))

    tests, lines = read(TESTS), read(CASES)
    if not (tests and lines):
        raise InputError("holds no test case", where=folder / (CASES if tests else TESTS))
    recorded = read(HEADER) if (folder / HEADER).exists() else []
    with faults_at(folder / HEADER if recorded else folder):
        header, warnings = (recorded[0][1], []) if recorded else _infer(tests, lines)
        keys = KeyReader(header | ({"labels": labels} if labels else {}), "it", [*header, "labels"])
        task = keys.text("task", choices=TASKS)
        suite = LoadedSuite(
            keys.text("name", folder.name), task, read_labels(keys, task), [], inputs
        )
        suite.multi_label = keys.flag("multi_label")
    suite.warnings += [] if labels else warnings
    cases: dict[str, list[TestCase]] = {}
    for line, values in tests:
        with faults_at(f"{folder / TESTS}:{line}"):
            suite.tests.append(_test(values, suite, cases))
    places = {name: place for place, name in enumerate(cases)}
    reached = 0
    for line, values in lines:
        with faults_at(f"{folder / CASES}:{line}"):
            name = str(values.get("test"))
            if name not in cases:
                raise InputError(f"{TESTS} has no test '{name}'", hint=suggest(name, cases))
            if places[name] < reached:
                hint = f"Predictions go by position, so keep the order of {TESTS}."
                raise InputError(f"this case of '{name}' is out of order", hint=hint)
            reached = places[name]
            cases[name].append(_case(values, suite))
    for line, values in tests:
        if (stated := values.get("cases")) not in (None, found := len(cases[str(values["id"])])):
            message = f"'{values['id']}' should have {stated!r} cases, but {CASES} has {found}"
            hint = "If you changed them on purpose, change this number too."
            raise InputError(message, where=f"{folder / TESTS}:{line}", hint=hint)
    return suite


def _test(values: Mapping[str, Any], suite: LoadedSuite, cases: dict[str, list[TestCase]]) -> Test:
    keys = KeyReader(values, "a test", values)  # Other tools may keep more here.
    name, kind = check_id(keys.text("id")), keys.text("type", choices=TYPES)
    if name in cases:
        raise InputError(f"two tests have the id '{name}'")
    own = cases[name] = []
    rule = read_rule(keys.raw("rule"), suite, frozen=True)
    return Test(
        id=name,
        name=keys.text("name", name),
        capability=canonical_capability(keys.text("capability", "Other")),
        type=kind,
        rule=rule,
        aggregate=read_aggregate(keys.raw("aggregate"), kind, rule),
        cases=lambda: own,
        max_fail_rate=keys.fraction("max_fail_rate"),
        dataset=keys.flag("dataset"),
        from_data=keys.flag("from_data"),
    )


def _case(values: Mapping[str, Any], suite: LoadedSuite) -> TestCase:
    if not isinstance(values.get("inputs"), list):
        raise InputError("'inputs' must be a list of examples")
    inputs = examples_of(values["inputs"], suite.task)
    label = read_case_label(values.get("label"), suite, frozen=True)
    meta, tags = values.get("meta"), values.get("tags")
    if not _is_changes(meta, len(inputs)):
        meta, tags = None, tags or meta
    if tags is not None and not isinstance(tags, Mapping):
        tags = {f"meta{number}": value for number, value in enumerate(as_list(tags), 1)}
    tags = tags and {key: str(value) for key, value in tags.items()}
    template = values.get("template")
    return TestCase(inputs, label, meta, tags, template if isinstance(template, str) else None)


def _is_changes(meta: Any, size: int) -> bool:
    """Tell whether `meta` has, for each example, nothing or pairs of old and new words."""

    def is_change(item: Any) -> bool:
        return isinstance(item, list) and {*map(type, item)} == {str} and len(item) % 2 == 0

    return isinstance(meta, list) and len(meta) == size and all(not m or is_change(m) for m in meta)


def _infer(tests: _Objects, lines: _Objects) -> tuple[dict[str, Any], list[str]]:
    """Infer the task and labels that CheckList's files do not name. Also return any warning."""
    rules = [values["rule"] for _, values in tests if isinstance(values.get("rule"), dict)]
    kinds = " ".join(str(rule.get("kind")) for rule in rules)
    used = [label for _, values in lines for label in as_list(values.get("label"))]
    used += [value for rule in rules for key, value in rule.items() if key in _LABEL_KEYS]
    numbers = [label for label in used if type(label) is int and label < _MOST_UNNAMED_LABELS]
    size = max([1, *numbers]) + 1
    if not isinstance(next(iter(as_list(lines[0][1].get("inputs"))), ""), str):
        if "span" in kinds or any(isinstance(label, str) for label in used):
            return {"task": QA}, []
        return {"task": PAIR, "labels": DUPLICATES if size == 2 else [*map(str, range(size))]}, []
    released = str(tests[0][1].get("id")).startswith("sentiment-")
    if size <= 3 and (released or "sentiment" in kinds or "not_negative" in kinds):
        return {"task": TEXT, "labels": SENTIMENT}, []
    if size == 3:
        assumed = "0, 1 and 2 were taken for negative, neutral and positive"
        return {"task": TEXT, "labels": SENTIMENT}, [f"the suite's labels {assumed}; see --labels"]
    return {"task": TEXT, "labels": [*map(str, range(size))]}, []
