"""Resolving `--reasoner` values and the configuration's entries to reasoners."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runtally.evaluators.nal.reasoners.dialect import all_dialects
from runtally.evaluators.nal.reasoners.launching import (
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
from runtally.evaluators.nal.reasoners.protocol import dialect_of_entry
from runtally.evaluators.nal.suite.babelnar_config import SUFFIXES, with_known_suffix
from runtally.plugin import Context, Faults, InputError, raise_together, suggest
from runtally.plugin.commands import COMMAND, find_program, split_command
from runtally.plugin.config import Entry
from runtally.plugin.files.names import default_names, require_unique, split_name
from runtally.plugin.files.paths import locate
from runtally.plugin.options import Option, read_entry
from runtally.plugin.revisions import REVISION_KEYS, build_entry, split_revision


def choose_reasoners(specs: Sequence[str], context: Context) -> tuple[list[Reasoner], list[str]]:
    """Find the reasoners of a run.

    Args:
        specs: The values of `--reasoner`. With none, every configured one that is on, or else ONA.
        context: Gives the configuration, and resolves relative paths.

    Returns:
        The reasoners, each with a name of its own, and warnings.

    Raises:
        InputError: One cannot be found, two have the same name, or all are switched off.
    """
    entries = configured_reasoners(context)
    if not specs:
        specs = [name for name, entry in entries.items() if entry.enabled] if entries else [ONA]
    named = [split_reasoner(spec, context) for spec in specs]
    bare = {value: split_revision(value, entries)[0] for _, value in named}
    off = [value for value, name in bare.items() if name in entries and not entries[name].enabled]
    named = [(name, value) for name, value in named if value not in off]
    if not named:
        hint = "Set enabled: true for one of them."
        raise InputError(
            "every chosen reasoner is switched off", where=context.config.path, hint=hint
        )
    known = (*entries, ONA, PYNARS)
    unnamed = [value for name, value in named if not name and bare[value] not in known]
    paths = [with_known_suffix(context.path(_main_file(value))) for value in unnamed]
    file_names = dict(zip(unnamed, default_names(paths), strict=True))
    reasoners, faults = [], Faults()
    for name, value in named:
        with faults.caught():
            reasoner = find_reasoner(value, context, name)
            reasoners.append(replace(reasoner, name=name or file_names.get(value, value)))
    # Several entries may lack the same program.
    raise_together(list({str(fault): fault for fault in faults}.values()))
    require_unique([reasoner.name for reasoner in reasoners])
    warnings = [f"the reasoner '{name}' is switched off, and was left out" for name in off]
    return reasoners, warnings + [warning for r in reasoners for warning in r.warnings]


def configured_reasoners(context: Context) -> dict[str, Entry]:
    """Return the configuration's reasoners by name, including those that are switched off.

    Raises:
        InputError: An entry is malformed.
    """
    entries = context.config.section("reasoners")
    for entry in entries.values():
        _entry_values(entry)
    return entries


def split_reasoner(spec: str, context: Context) -> tuple[str | None, str]:
    """Split `[NAME=]VALUE`. An `=` inside a `cmd:` belongs to the command."""
    return (None, spec) if spec.startswith(COMMAND) else split_name(spec, context.folder)


def find_reasoner(value: str, context: Context, name: str | None = None) -> Reasoner:
    """Find one reasoner, and build it if it has a `repo`, without starting it.

    Args:
        value: A configured name, `NAME@REV`, `ona`, `pynars`, a path or `cmd:COMMAND`.
        context: Gives the configuration, and resolves relative paths.
        name: A `cmd:` speaks the protocol of the entry with this name, if there is one.

    Raises:
        InputError: There is no such reasoner, or its files are missing.
    """
    entries = context.config.section("reasoners")
    if value.startswith(COMMAND):
        entry = entries.get(name or "")
        found = from_command(
            split_command(value), context.folder, dialect_of_entry(entry), None, None
        )
        return replace(found, setup=_entry_values(entry)["setup"] if entry else ())
    configured, revision = split_revision(value, entries)
    if configured in entries:
        entry = entries[configured]
        setup = _entry_values(entry)["setup"]
        if build := build_entry(entry, revision, resuming=context.resuming):
            found = _from_entry(replace(entry, worktree=build.folder))
            warnings = [*found.warnings, *build.warnings]
            return replace(found, name=value, setup=setup, commit=build.commit, warnings=warnings)
        return replace(_from_entry(entry), name=value, setup=setup)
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
        Option("setup", "Lines to send after each start and reset.", many=True),
        Option("description", "Any words."),
        *REVISION_KEYS,
    ]


def _entry_values(entry: Entry) -> dict[str, Any]:
    """Check an entry, and return its values with `protocol` as a dialect or None."""
    plain = {key: value for key, value in entry.values.items() if key != "protocol"}
    values = read_entry(_entry_options(), replace(entry, values=plain))
    if "protocol" in entry.values and values["dialect"]:
        raise InputError("give a dialect or a protocol, not both", where=entry.where("protocol"))
    return values | {"protocol": dialect_of_entry(entry) if "protocol" in entry.values else None}


def _from_entry(entry: Entry) -> Reasoner:
    values = _entry_values(entry)
    sources = [key for key in ("launch", "path", "command") if values[key]]
    dialect = values["protocol"] or all_dialects().get(values["dialect"] or entry.name)
    key = "python" if values["python"] else "java"
    runtime = values[key] and find_program(values[key], entry.file.path.parent, entry.where(key))
    if not (sources or values["repo"]) and dialect and dialect.name in (ONA, PYNARS):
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
        command, dialect = split_command(command[0]), dialect or dialect_of_entry(entry)
    return from_command(command, entry.folder, dialect, entry.where(), runtime)


def _main_file(value: str) -> str:
    """Return the path after which a reasoner is named: for a command, its script or program."""
    if not value.startswith(COMMAND):
        return value
    words = split_command(value)
    return next((word for word in words[1:2] if Path(word).suffix), words[0])
