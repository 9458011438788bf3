"""Which reasoners the user means: by name, by file, or from the configuration."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runtally.evaluators.nal.babelnar import SUFFIXES, with_known_suffix
from runtally.evaluators.nal.dialect import all_dialects
from runtally.evaluators.nal.launching import (
    ONA,
    PYNARS,
    Reasoner,
    from_command,
    from_launch_file,
    from_path,
    from_pynars,
    installed_ona,
    is_pynars,
)
from runtally.evaluators.nal.protocol import Described
from runtally.plugin import Context, Faults, InputError, raise_together, suggest
from runtally.plugin.commands import COMMAND, find_program, split_command
from runtally.plugin.config import Entry
from runtally.plugin.files.names import default_names, require_unique, split_name
from runtally.plugin.files.paths import locate
from runtally.plugin.options import Option, read_entry


def choose_reasoners(specs: Sequence[str], context: Context) -> tuple[list[Reasoner], list[str]]:
    """With none named: every configured one that is switched on, or else ONA."""
    entries = configured(context)
    if not specs:
        specs = [name for name, entry in entries.items() if entry.enabled] if entries else [ONA]
    named = [split_reasoner(spec, context) for spec in specs]
    off = [value for _, value in named if value in entries and not entries[value].enabled]
    named = [(name, value) for name, value in named if value not in off]
    if not named:
        hint = "Set enabled: true for one of them."
        raise InputError(
            "every chosen reasoner is switched off", where=context.config.path, hint=hint
        )
    unnamed = [value for name, value in named if not name and value not in (*entries, ONA, PYNARS)]
    paths = [with_known_suffix(context.path(_main_file(value))) for value in unnamed]
    file_names = dict(zip(unnamed, default_names(paths), strict=True))
    reasoners, faults = [], Faults()
    for name, value in named:
        with faults.caught():
            reasoner = find_reasoner(value, context, name)
            reasoners.append(replace(reasoner, name=name or file_names.get(value, value)))
    raise_together(faults)
    require_unique([reasoner.name for reasoner in reasoners])
    warnings = [f"the reasoner '{name}' is switched off, and was left out" for name in off]
    return reasoners, warnings + [warning for r in reasoners for warning in r.warnings]


def configured(context: Context) -> dict[str, Entry]:
    entries = context.config.section("reasoners")
    for entry in entries.values():
        _entry_values(entry)
    return entries


def split_reasoner(spec: str, context: Context) -> tuple[str | None, str]:
    return (None, spec) if spec.startswith(COMMAND) else split_name(spec, context.folder)


def find_reasoner(value: str, context: Context, name: str | None = None) -> Reasoner:
    """A `cmd:` speaks the protocol of the entry that has its name, if there is one."""
    entries = context.config.section("reasoners")
    if value.startswith(COMMAND):
        dialect = Described(entries.get(name or ""))
        return from_command(split_command(value), context.folder, dialect, None, None)
    if value in entries:
        return replace(_from_entry(entries[value]), name=value)
    if value == ONA:
        return installed_ona()
    path = with_known_suffix(context.path(value))
    if path.suffix in SUFFIXES:
        return from_launch_file(path, None)
    if path.suffix == ".jar" or is_pynars(path):
        return from_path(path, context.folder, None, None, None)
    if value == PYNARS:
        return from_pynars(None, None)
    others = "A jar, a BabelNAR launch .hjson, PyNARS's folder or cmd:COMMAND will do too."
    hint = f"{suggest(value, {*entries, ONA, PYNARS})} {others}"
    raise InputError(f"there is no reasoner '{value}'", hint=hint)


def _entry_options() -> list[Option]:
    return [
        Option("launch", "A BabelNAR launch file."),
        Option("path", "A program or a jar."),
        Option("command", "A program and its arguments.", many=True),
        Option("dialect", "How to speak to it.", choices=sorted(all_dialects())),
        Option("java", "The Java that runs a jar."),
        Option("python", "The Python that runs PyNARS."),
        Option("description", "Any words."),
    ]


def _entry_values(entry: Entry) -> dict[str, Any]:
    plain = {key: value for key, value in entry.values.items() if key != "protocol"}
    values = read_entry(_entry_options(), replace(entry, values=plain))
    if "protocol" in entry.values and values["dialect"]:
        raise InputError("give a dialect or a protocol, not both", where=entry.where("protocol"))
    return values | {"protocol": Described(entry) if "protocol" in entry.values else None}


def _from_entry(entry: Entry) -> Reasoner:
    values = _entry_values(entry)
    sources = [key for key in ("launch", "path", "command") if values[key]]
    dialect = values["protocol"] or all_dialects().get(values["dialect"] or entry.name)
    key = "python" if values["python"] else "java"
    runtime = values[key] and find_program(values[key], entry.folder, entry.where(key))
    if not sources and dialect and dialect.name in (ONA, PYNARS):
        return installed_ona() if dialect.name == ONA else from_pynars(None, runtime)
    if len(sources) != 1:
        message = f"the reasoner '{entry.name}' needs exactly one of launch, path and command"
        raise InputError(message, where=entry.where())
    if values["launch"]:
        path = with_known_suffix(locate(entry.folder, values["launch"]))
        return from_launch_file(path, dialect, runtime)
    if values["path"]:
        path = locate(entry.folder, values["path"])
        return from_path(path, entry.folder, dialect, entry.where(), runtime)
    command = values["command"]
    if len(command) == 1 and command[0].startswith(COMMAND):
        command, dialect = split_command(command[0]), dialect or Described(entry)
    return from_command(command, entry.folder, dialect, entry.where(), runtime)


def _main_file(value: str) -> str:
    """What names a reasoner: for a command, its script or else its program."""
    if not value.startswith(COMMAND):
        return value
    words = split_command(value)
    return next((word for word in words[1:2] if Path(word).suffix), words[0])
