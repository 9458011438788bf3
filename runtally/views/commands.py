"""A run's options as the command that would make it."""

import shlex
from collections.abc import Sequence

from runtally.plugin.options import Option, Options


def run_command(name: str, declared: Sequence[Option], values: Options) -> str:
    """Write `runtally run NAME ...` for a shell. Defaults are left out, and secrets hidden."""
    arguments: list[str] = []
    flags: list[str] = []
    for option in declared:
        value = values.get(option.name)
        words = [str(one) for one in (value if isinstance(value, list | tuple) else [value])]
        if value is None or value is False or value == option.default or not any(words):
            continue
        words = ["SECRET"] if option.secret else words
        if option.positional:
            arguments += words
        elif option.kind == "flag":
            flags.append(option.flag)
        elif any(word.startswith("-") for word in words):
            flags += [f"{option.flag}={word}" for word in words]
        elif option.spreads:
            flags += [option.flag, *words]
        else:
            flags += [part for word in words for part in (option.flag, word)]
    if any(word.startswith("-") for word in arguments):
        return shlex.join(["runtally", "run", name, *flags, "--", *arguments])
    # Arguments come first, since a flag that takes a list would take them too.
    return shlex.join(["runtally", "run", name, *arguments, *flags])
