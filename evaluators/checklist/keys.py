"""Reading the keys of a suite, which come as text from hjson and as values from Python."""

import re
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from runtally.evaluators.checklist.labels.names import set_label, set_members
from runtally.evaluators.checklist.shapes import QA, Label, LoadedSuite, are_numbered_otherwise
from runtally.plugin import InputError, faults_at, suggest
from runtally.plugin.options import Option, read_options


class KeyReader:
    """Reads the keys of one object in a suite, such as a test or a rule, each as its type.

    A key whose value is None counts as absent. Each method raises `InputError` for an unfit value.

    Args:
        values: The object.
        what: What messages call it, such as "the rule".
        known: The keys that it may have. Any other is refused.
    """

    def __init__(self, values: Any, what: str, known: Collection[str]) -> None:
        if not isinstance(values, Mapping):
            raise InputError(f"{what} must be an object", hint="Write { key: value }, one a line.")
        for key in values:
            if key not in known:
                raise InputError(f"{what} has the unknown key '{key}'", hint=suggest(key, known))
        self.values = values

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def raw(self, key: str) -> Any:
        """Return a key's value unchecked, or None."""
        return self.values.get(key)

    def text(self, key: str, default: str | None = None, choices: Sequence[str] = ()) -> str:
        """Read a text, which must be among any `choices`. Without a default it is required."""
        required = default is None
        return str(self._read(Option(key, "", default=default, required=required, choices=choices)))

    def texts(self, key: str) -> list[str]:
        """Read a list of texts, which is empty if the key is absent."""
        return list(self._read(Option(key, "", many=True)))

    def flag(self, key: str, default: bool = False) -> bool:
        """Read true or false."""
        return bool(self._read(Option(key, "", "flag", default=default)))

    def count(self, key: str, default: int = 0, most: int = sys.maxsize) -> int:
        """Read a whole number from 1 to `most`."""
        number = int(self._read(Option(key, "", "integer", default=default, positive=True)))
        if number > most:
            raise InputError(f"'{key}' is {number:,}", hint=f"The limit is {most:,}.")
        return number

    def fraction(self, key: str, default: float | None = None) -> Any:
        """Read a number from 0 to 1, written as 0.05 or as 5%."""
        value = self.values.get(key)
        percent = isinstance(value, str) and value.strip().endswith("%")
        given = {key: value.strip()[:-1] if isinstance(value, str) and percent else value}
        number = read_options([Option(key, "", "number", default=default)], given)[key]
        if number is not None and not 0 <= (number := number / 100 if percent else number) <= 1:
            raise InputError(f"'{key}' is {value}", hint="Write a fraction such as 0.05, or 5%.")
        return number

    def _read(self, option: Option) -> Any:
        return read_options([option], {option.name: self.values.get(option.name)})[option.name]


def as_list(value: Any) -> list[Any]:
    """Return a list as it is, and put any other value in a list of its own."""
    return value if isinstance(value, list) else [value]


def read_label(value: Any, suite: LoadedSuite, *, frozen: bool = False) -> Label:
    """Read a label that a suite gives by name or by number.

    Args:
        frozen: Whether the suite is frozen. There an integer is always a place, and never a name.

    Returns:
        The number of the class; in a qa suite, the answer; or in a multi-label one, a set.

    Raises:
        InputError: The suite has no such label.
    """
    if suite.multi_label:
        members = value if isinstance(value, list) else set_members(str(value))
        if members is not None:
            return set_label([*map(str, members)], suite.labels, partial(_place, suite.labels))
    if isinstance(value, Mapping | list | tuple):
        raise InputError(f"{value!r} is not a label", hint="Put a template in double quotes.")
    if suite.task == QA:
        return str(value)
    return _place(suite.labels, value, by_number=frozen and type(value) is int)


def _place(labels: Sequence[str], value: Any, *, by_number: bool = False) -> int:
    spelt = str(value).strip()
    digits = spelt.removesuffix(".0")
    for names in () if by_number else (labels, [name.casefold() for name in labels]):
        for name in (spelt, spelt.casefold(), digits):
            if name in names:
                return list(names).index(name)
    is_number = re.fullmatch("[0-9]{1,18}", digits) and int(digits) < len(labels)
    if is_number and (by_number or not are_numbered_otherwise(labels)):
        return int(digits)
    hint = "For sets, write multi_label: true." if set_members(spelt) else suggest(spelt, labels)
    raise InputError(f"{value!r} is not one of the suite's labels", hint=hint)


def read_case_label(value: Any, suite: LoadedSuite, *, frozen: bool = False) -> Any:
    """Read a case's label as `read_label` does. It may also be None, or a list of labels.

    In a multi-label suite, a list is one set, unless it holds lists or the suite is frozen.
    """
    is_set = suite.multi_label and not frozen and list not in map(type, as_list(value))
    if isinstance(value, list) and not is_set:
        return [read_label(one, suite, frozen=frozen) for one in value]
    return None if value is None else read_label(value, suite, frozen=frozen)


def read_kind(given: Any, what: str, kinds: Collection[str]) -> tuple[str, Mapping[str, Any]]:
    """Read a rule or a perturbation, written as a name, a user's function or an object.

    Returns:
        Its kind, and all its keys.

    Raises:
        InputError: It is none of the `kinds`. The message calls it a `what`.
    """
    if callable(given) or (isinstance(given, str) and ":" in given):
        given = {"kind": "function", "function": given}
    values = given if isinstance(given, Mapping) else {"kind": given}
    kind = str(values.get("kind"))
    if kind not in kinds:
        raise InputError(f"there is no {what} '{kind}'", hint=suggest(kind, kinds))
    return kind, values


def read_labels(keys: KeyReader, task: str) -> list[str]:
    """Read a suite's `labels`, which must be two or more, or none in a qa suite."""
    labels = keys.texts("labels")
    if task == QA and labels:
        raise InputError("a qa suite has answers, not 'labels'", hint="Remove them.")
    if task != QA and len({label.casefold() for label in labels}) < max(len(labels), 2):
        hint = 'Write labels: ["negative", "positive"], in the order of their numbers.'
        raise InputError("a suite needs two or more different 'labels'", hint=hint)
    return labels


def faults_in_test(name: str, where: object = None) -> AbstractContextManager[None]:
    """Make a context in which each `InputError` names this test, and `where` it is written."""
    return faults_at(where, f"in the test '{name}', ")
