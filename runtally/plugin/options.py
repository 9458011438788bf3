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
    """One option of an evaluator or a tool: a flag, a form field, a job's key and a keyword.

    Attributes:
        name: Its key in `Options`. The flag has `-` for `_`.
        help: A sentence for `--help` and the form.
        kind: The type of a value. A `flag` is true or false.
        many: It takes a list of values.
        positional: It is an argument on the command line, not a flag.
        required: It must be given.
        default: Its value when it is not given.
        choices: The only texts that it accepts, if any are listed.
        positive: A number must be above 0.
        metavar: What stands for its value in `--help`.
        short: The letter of a short flag.
        pickable: The app offers the values from `Evaluator.suggest`.
        claims: For a positional option: tells whether a word after a list flag is its value
            rather than the flag's, as `suite/` is in `--only 1.0 1.1 suite/`.
        writes: It makes the run write files, so it is left out when the run is rescored.
        secret: Its value is never recorded.
        spreads: For a list flag: it takes all the words after it. If False it takes one word,
            and is repeated for more.
        section: The section of the configuration whose entries its values may name, also as
            `NAME@REV`. By this, `runtally bisect` finds what to vary in a job.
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
    section: str | None = None

    @property
    def flag(self) -> str:
        """Its spelling on the command line, such as `--keep-going`."""
        return f"--{self.name.replace('_', '-')}"


def read_options(
    declared: Sequence[Option], given: Options, where: Callable[[str], object] = lambda key: None
) -> dict[str, Any]:
    """Check the given options, convert them to their kinds, and fill in the defaults.

    Args:
        declared: The options that exist.
        given: Values by name. Numbers may still be text.
        where: Gives the file and line of a key, if the values come from a file.

    Returns:
        A plain JSON value for every declared option.

    Raises:
        InputError: With every unknown name and every bad value.
    """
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
    """Check an entry of the configuration as `read_options` does, naming each fault's line."""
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
