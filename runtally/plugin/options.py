"""Options are declared once, and serve the command line, the form, jobs and the Python API."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from runtally.plugin.config import Entry
from runtally.records.errors import InputError, raise_together, suggest

Options = Mapping[str, Any]


@dataclass(frozen=True)
class Option:
    """One option of an evaluator or a tool. `many` makes it a list.

    `claims` lets a positional list take back a word that follows a list flag, as the suite does
    in `--only 1.0 1.1 suite/`. `pickable` options get their choices from `Evaluator.suggest`.
    One that `writes` files is left out when a run is rescored. A `secret` one is never recorded.
    A list flag that `spreads` takes all the words after it; any other takes one each time.
    """

    name: str
    help: str
    kind: Literal["text", "flag", "integer", "number"] = "text"
    many: bool = False
    positional: bool = False
    required: bool = False
    default: Any = None
    choices: Sequence[str] = ()
    positive: bool = False
    metavar: str | None = None
    short: str | None = None
    pickable: bool = False
    claims: Callable[[str], bool] = os.path.exists
    writes: bool = False
    secret: bool = False
    spreads: bool = True

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"


def read_options(
    declared: Sequence[Option], given: Options, where: Callable[[str], object] = lambda key: None
) -> dict[str, Any]:
    """Check what was given and fill in the defaults. The result is plain JSON."""
    by_name = {option.name: option for option in declared}
    noun = "key" if where("") else "option"
    faults = [
        InputError(f"unknown {noun} '{key}'", where=where(key), hint=suggest(key, [*by_name]))
        for key in given
        if key not in by_name
    ]
    values = {}
    for option in declared:
        try:
            values[option.name] = _read_option(option, given.get(option.name))
        except InputError as fault:
            message = f"'{option.name}' {fault.message}"
            faults.append(InputError(message, where=where(option.name), hint=fault.hint))
    raise_together(faults)
    return values


def read_entry(declared: Sequence[Option], entry: Entry) -> dict[str, Any]:
    """Read an entry of the configuration, naming the line of any fault."""
    for option in declared:
        if option.positional and entry.values.get(option.name, True) in (None, []):
            hint = "Give it a value, or leave the key out."
            raise InputError(f"'{option.name}' is empty", where=entry.where(option.name), hint=hint)
    switch = Option("enabled", "Set to false to switch this off.", "flag")
    values = read_options([*declared, switch], entry.values, entry.where)
    del values[switch.name]
    return values


def _read_option(option: Option, value: Any) -> Any:
    if isinstance(value, list | tuple):
        if not option.many:
            raise InputError("takes one value, not a list")
        items = list(value)
    else:
        items = [] if value is None else [value]
    if not items:
        if option.required:
            raise InputError("is required", hint=option.help)
        if option.many:
            return list(option.default or ())
        return bool(option.default) if option.kind == "flag" else option.default
    values = [_read_value(option, item) for item in items]
    return values if option.many else values[0]


def _read_value(option: Option, value: Any) -> Any:
    if option.kind == "flag":
        if not isinstance(value, bool):
            raise InputError(f"is '{value}'", hint="Write true or false.")
        return value
    if option.kind == "text":
        # A float has lost its spelling: 2.10 would select the test 2.1.
        if not isinstance(value, str | os.PathLike):
            raise InputError(f"must be text, not {value!r}", hint="Put it in quotes.")
        text = os.fspath(value)
        if not text and (option.many or option.required):
            raise InputError("has an empty value")
        if option.choices and text not in option.choices:
            raise InputError(f"cannot be '{text}'", hint=suggest(text, option.choices))
        return text
    wanted = "a whole number" if option.kind == "integer" else "a number"
    try:
        number = int(str(value)) if option.kind == "integer" else float(str(value))
    except ValueError:
        raise InputError(f"must be {wanted}, not '{value}'") from None
    if not math.isfinite(number) or (option.positive and number <= 0):
        raise InputError(f"must be {wanted}{' above 0' * option.positive}, not {value}")
    return number
