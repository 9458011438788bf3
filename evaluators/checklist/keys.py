"""Reading the keys of a suite, which come as text from hjson and as values from Python."""

import re
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from runtally.evaluators.checklist.shapes import QA, Label, are_numbered_otherwise
from runtally.plugin import InputError, faults_at, suggest
from runtally.plugin.options import Option, read_options


class Keys:
    """`what` names the object in messages, as in "the rule"."""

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
        return self.values.get(key)

    def text(self, key: str, default: str | None = None, choices: Sequence[str] = ()) -> str:
        required = default is None
        return str(self._read(Option(key, "", default=default, required=required, choices=choices)))

    def texts(self, key: str) -> list[str]:
        return list(self._read(Option(key, "", many=True)))

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self._read(Option(key, "", "flag", default=default)))

    def count(self, key: str, default: int = 0, most: int = sys.maxsize) -> int:
        number = int(self._read(Option(key, "", "integer", default=default, positive=True)))
        if number > most:
            raise InputError(f"'{key}' is {number:,}", hint=f"The limit is {most:,}.")
        return number

    def fraction(self, key: str, default: float | None = None) -> Any:
        """Written as 0.05 or as 5%."""
        value = self.values.get(key)
        percent = isinstance(value, str) and value.strip().endswith("%")
        given = {key: value.strip()[:-1] if isinstance(value, str) and percent else value}
        number = read_options([Option(key, "", "number", default=default)], given)[key]
        if number is not None and not 0 <= (number := number / 100 if percent else number) <= 1:
            raise InputError(f"'{key}' is {value}", hint="Write a fraction such as 0.05, or 5%.")
        return number

    def _read(self, option: Option) -> Any:
        return read_options([option], {option.name: self.values.get(option.name)})[option.name]


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def read_label(value: Any, task: str, labels: Sequence[str], *, frozen: bool = False) -> Label:
    """A class by its name or its number, or an answer. A frozen suite's numbers are never names."""
    if isinstance(value, Mapping | list | tuple):
        raise InputError(f"{value!r} is not a label", hint="Put a template in double quotes.")
    if task == QA:
        return str(value)
    spelt = str(value).strip()
    digits = spelt.removesuffix(".0")
    by_number = frozen and type(value) is int
    for names in () if by_number else (labels, [name.casefold() for name in labels]):
        for name in (spelt, spelt.casefold(), digits):
            if name in names:
                return list(names).index(name)
    is_number = re.fullmatch("[0-9]{1,18}", digits) and int(digits) < len(labels)
    if is_number and (by_number or not are_numbered_otherwise(labels)):
        return int(digits)
    raise InputError(f"{value!r} is not one of the suite's labels", hint=suggest(spelt, labels))


def read_labels(keys: Keys, task: str) -> list[str]:
    labels = keys.texts("labels")
    if task == QA and labels:
        raise InputError("a qa suite has answers, not 'labels'", hint="Remove them.")
    if task != QA and len({label.casefold() for label in labels}) < max(len(labels), 2):
        hint = 'Write labels: ["negative", "positive"], in the order of their numbers.'
        raise InputError("a suite needs two or more different 'labels'", hint=hint)
    return labels


def in_test(name: str, where: object = None) -> AbstractContextManager[None]:
    return faults_at(where, f"in the test '{name}', ")
