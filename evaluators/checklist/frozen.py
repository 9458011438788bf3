"""Reading a frozen suite: ours, or CheckList's released cases in the same two files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.definitions import (
    capability_named,
    check_id,
    read_aggregate,
)
from runtally.evaluators.checklist.expectations import read_rule
from runtally.evaluators.checklist.freezing import CASES, HEADER, TESTS
from runtally.evaluators.checklist.keys import Keys, listed, read_label
from runtally.evaluators.checklist.making import examples_of
from runtally.evaluators.checklist.shapes import (
    DUPLICATES,
    PAIR,
    QA,
    SENTIMENT,
    TASKS,
    TEXT,
    TYPES,
    Battery,
    Sample,
    Test,
)
from runtally.evaluators.checklist.suite import read_labels
from runtally.plugin import Input, InputError, faults_at, suggest
from runtally.plugin.files.json_lines import json_objects
from runtally.plugin.files.text import read_input

_Objects = list[tuple[int, dict[str, Any]]]
_LABEL_KEYS = ("value", "label", "keep_if_original_pred", "keep_if_original_pred_not")
_MOST_UNNAMED_LABELS = 10_000


def read_frozen(folder: Path, labels: Sequence[str]) -> Battery:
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
        keys = Keys(header | ({"labels": labels} if labels else {}), "it", [*header, "labels"])
        task = keys.text("task", choices=TASKS)
        battery = Battery(keys.text("name", folder.name), task, read_labels(keys, task), [], inputs)
    battery.warnings += [] if labels else warnings
    cases: dict[str, list[Sample]] = {}
    for line, values in tests:
        with faults_at(f"{folder / TESTS}:{line}"):
            battery.tests.append(_test(values, battery, cases))
    order = list(cases)
    reached = 0
    for line, values in lines:
        with faults_at(f"{folder / CASES}:{line}"):
            name = str(values.get("test"))
            if name not in cases:
                raise InputError(f"{TESTS} has no test '{name}'", hint=suggest(name, cases))
            if name != order[reached] and (reached := _later(order, name, reached)) < 0:
                hint = f"Predictions go by position, so keep the order of {TESTS}."
                raise InputError(f"this case of '{name}' is out of order", hint=hint)
            cases[name].append(_case(values, battery))
    for line, values in tests:
        if (stated := values.get("cases")) not in (None, found := len(cases[str(values["id"])])):
            message = f"'{values['id']}' should have {stated!r} cases, but {CASES} has {found}"
            hint = "If you changed them on purpose, change this number too."
            raise InputError(message, where=f"{folder / TESTS}:{line}", hint=hint)
    return battery


def _later(order: list[str], name: str, reached: int) -> int:
    place = order.index(name)
    return place if place > reached else -1


def _test(values: Mapping[str, Any], battery: Battery, cases: dict[str, list[Sample]]) -> Test:
    keys = Keys(values, "a test", values)  # Other tools may keep more here.
    name, kind = check_id(keys.text("id")), keys.text("type", choices=TYPES)
    if name in cases:
        raise InputError(f"two tests have the id '{name}'")
    own = cases[name] = []
    rule = read_rule(keys.raw("rule"), battery, frozen=True)
    return Test(
        id=name,
        name=keys.text("name", name),
        capability=capability_named(keys.text("capability", "Other")),
        type=kind,
        rule=rule,
        aggregate=read_aggregate(keys.raw("aggregate"), kind, rule),
        cases=lambda: own,
        max_fail_rate=keys.fraction("max_fail_rate"),
        dataset=keys.flag("dataset"),
    )


def _case(values: Mapping[str, Any], battery: Battery) -> Sample:
    if not isinstance(values.get("inputs"), list):
        raise InputError("'inputs' must be a list of examples")
    inputs = examples_of(values["inputs"], battery.task)
    label, meta, tags = values.get("label"), values.get("meta"), values.get("tags")
    if label is not None:
        each = [read_label(one, battery.task, battery.labels, frozen=True) for one in listed(label)]
        label = each if isinstance(label, list) else each[0]
    if not _is_changes(meta, len(inputs)):
        meta, tags = None, tags or meta
    if tags is not None and not isinstance(tags, Mapping):
        tags = {f"meta{number}": value for number, value in enumerate(listed(tags), 1)}
    return Sample(inputs, label, meta, tags and {key: str(value) for key, value in tags.items()})


def _is_changes(meta: Any, size: int) -> bool:
    """One for each example: nothing, or words that were replaced, each with what was put in."""

    def is_change(item: Any) -> bool:
        return isinstance(item, list) and {*map(type, item)} == {str} and len(item) % 2 == 0

    return isinstance(meta, list) and len(meta) == size and all(not m or is_change(m) for m in meta)


def _infer(tests: _Objects, lines: _Objects) -> tuple[dict[str, Any], list[str]]:
    """CheckList's files name neither task nor labels, so its own numbering is assumed."""
    rules = [values["rule"] for _, values in tests if isinstance(values.get("rule"), dict)]
    kinds = " ".join(str(rule.get("kind")) for rule in rules)
    used = [label for _, values in lines for label in listed(values.get("label"))]
    used += [value for rule in rules for key, value in rule.items() if key in _LABEL_KEYS]
    numbers = [label for label in used if type(label) is int and label < _MOST_UNNAMED_LABELS]
    size = max([1, *numbers]) + 1
    if not isinstance(next(iter(listed(lines[0][1].get("inputs"))), ""), str):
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
