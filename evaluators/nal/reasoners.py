"""From what the user names to a command and a dialect."""

import importlib.util
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from runtally.evaluators.nal import java
from runtally.evaluators.nal.babelnar import SUFFIXES, load_babelnar, with_known_suffix
from runtally.evaluators.nal.dialect import Dialect, all_dialects
from runtally.evaluators.nal.protocol import Described
from runtally.inputs.config import Entry
from runtally.inputs.extras import install_command
from runtally.inputs.names import default_names, require_unique, split_name
from runtally.inputs.options import Option, read_entry
from runtally.inputs.paths import locate
from runtally.inputs.text import hash_file
from runtally.plugin import Context, Input, System, digest
from runtally.records.errors import InputError, raise_together, suggest

ONA, PYNARS = "ona", "pynars"
COMMAND = "cmd:"
_PYNARS_SOURCES = (".py", ".pyx", ".json", ".lark", ".yml")
_WITHOUT_THE_EXTRA = (
    "Build ONA from github.com/opennars/OpenNARS-for-Applications and put NAR on the PATH, or give"
    " --reasoner an OpenNARS jar or a BabelNAR launch file."
)


@dataclass(frozen=True)
class Reasoner:
    name: str
    dialect: Dialect
    command: Sequence[str]
    folder: Path | None
    inputs: Sequence[Input]
    tolerance: Decimal | None = None
    warnings: Sequence[str] = ()

    def system(self) -> System:
        info: dict[str, Any] = {"dialect": self.dialect.name, "command": list(self.command)}
        info["sha256"] = self.inputs[0].sha256
        if self.dialect.described:
            info["protocol"] = self.dialect.described
            info["files"] = {file.path: file.sha256 for file in self.inputs}
        else:
            info["kind"] = self.dialect.name
        if java.is_java(self.command[0]):
            info["java"] = java.java_version(self.command[0])
        return System(self.name, info)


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
    reasoners, faults = [], []
    for name, value in named:
        try:
            reasoner = find_reasoner(value, context, name)
            reasoners.append(replace(reasoner, name=name or file_names.get(value, value)))
        except InputError as fault:
            faults.append(fault)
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
        return _from_command(_words(value), context.folder, dialect, None, None)
    if value in entries:
        return replace(_from_entry(entries[value]), name=value)
    if value == ONA:
        return _installed_ona()
    path = with_known_suffix(context.path(value))
    if path.suffix in SUFFIXES:
        return _from_launch_file(path, None)
    if path.suffix == ".jar" or _is_pynars(path):
        return _from_path(path, context.folder, None, None, None)
    if value == PYNARS:
        return _pynars(None, None)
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
    runtime = values[key] and _program(values[key], entry.folder, entry.where(key))
    if not sources and dialect and dialect.name in (ONA, PYNARS):
        return _installed_ona() if dialect.name == ONA else _pynars(None, runtime)
    if len(sources) != 1:
        message = f"the reasoner '{entry.name}' needs exactly one of launch, path and command"
        raise InputError(message, where=entry.where())
    if values["launch"]:
        path = with_known_suffix(locate(entry.folder, values["launch"]))
        return _from_launch_file(path, dialect, runtime)
    if values["path"]:
        path = locate(entry.folder, values["path"])
        return _from_path(path, entry.folder, dialect, entry.where(), runtime)
    command = values["command"]
    if len(command) == 1 and command[0].startswith(COMMAND):
        command, dialect = _words(command[0]), dialect or Described(entry)
    return _from_command(command, entry.folder, dialect, entry.where(), runtime)


def _from_path(
    path: Path, folder: Path, dialect: Dialect | None, where: str | None, runtime: str | None
) -> Reasoner:
    if _is_pynars(path):
        return _pynars(path, runtime)
    if java.is_stock_opennars(path):
        program = runtime or _program("java", folder, where)
        if jar := java.read_jar(path):
            java.require_java(program, jar, path)
        command = java.with_flags([program, "-Xmx1024m", *java.driver_arguments(program, path)])
        return Reasoner("", all_dialects()["opennars-stock"], command, folder, [hash_file(path)])
    if path.suffix == ".jar":
        command = ["java", "-Xmx1024m", "-jar", str(path)]
    else:
        dialect = dialect or (all_dialects()[ONA] if path.name.startswith("NAR") else None)
        command = [str(path), *(dialect.arguments if dialect else ())]
    return _from_command(command, folder, dialect, where, runtime)


def _words(value: str) -> list[str]:
    try:
        words = shlex.split(value.removeprefix(COMMAND))
    except ValueError as error:
        raise InputError(f"the command {value!r} cannot be read: {error}") from error
    if not words:
        raise InputError("cmd: needs a command after it")
    return words


def _main_file(value: str) -> str:
    """What names a reasoner: for a command, its script or else its program."""
    if not value.startswith(COMMAND):
        return value
    words = _words(value)
    return next((word for word in words[1:2] if Path(word).suffix), words[0])


def _is_pynars(folder: Path) -> bool:
    return (folder / PYNARS / "Console.py").is_file()


def _pynars(checkout: Path | None, python: str | None) -> Reasoner:
    """It has no one executable, so its hash is that of all its sources."""
    package = None if checkout else importlib.util.find_spec(PYNARS)
    checkout = checkout or (Path(package.origin).parents[1] if package and package.origin else None)
    if checkout is None:
        hint = "Clone github.com/opennars/OpenNARS-4, and give --reasoner its folder."
        raise InputError("PyNARS is not installed beside runtally", hint=hint)
    sources = [p for p in sorted((checkout / PYNARS).rglob("*")) if p.suffix in _PYNARS_SOURCES]
    hashes = [[str(path.relative_to(checkout)), hash_file(path).sha256] for path in sources]
    identity = Input(str(checkout / PYNARS), digest(repr(hashes).encode()))
    dialect = all_dialects()[PYNARS]
    # It walks sets of strings, whose order would otherwise differ from one process to the next.
    command = ["env", "PYTHONHASHSEED=0", python or sys.executable, *dialect.arguments]
    return Reasoner("", dialect, command, checkout, [identity])


def _from_launch_file(path: Path, dialect: Dialect | None, runtime: str | None = None) -> Reasoner:
    launch = load_babelnar(path)
    command = launch.command()
    if launch.translator not in ("", "opennars", ONA, PYNARS) and not dialect:
        raise InputError(
            f"there is no dialect for the translator '{launch.translator}'",
            where=launch.file.where("translators"),
            hint="Those for opennars, ona and pynars exist.",
        )
    reasoner = _from_command(
        command,
        launch.path("command", "currentDir") or path.parent,
        dialect or all_dialects().get(launch.translator),
        launch.file.where("command"),
        runtime,
        description=launch.text("description") or "",
    )
    ignored = [f"{launch.file.where('preludeNAL')}: a launch file's preludeNAL is ignored"]
    return replace(
        reasoner,
        name=path.stem,
        inputs=[*reasoner.inputs, launch.file.input],
        tolerance=launch.tolerance,
        warnings=launch.warnings + (ignored if "preludeNAL" in launch.file.data else []),
    )


def _from_command(
    command: list[str],
    folder: Path,
    dialect: Dialect | None,
    where: str | None,
    runtime: str | None,
    description: str = "",
) -> Reasoner:
    if not folder.is_dir():
        raise InputError(f"the folder {folder} does not exist", where=where)
    program = (
        runtime if runtime and java.is_java(command[0]) else _program(command[0], folder, where)
    )
    command = [program, *command[1:]]
    # The first input is the file whose hash identifies the reasoner.
    files = [Path(program), *(f for a in command[1:] if os.path.isfile(f := locate(folder, a)))]  # noqa: PTH113
    if "-jar" in command[:-1]:
        written = command[command.index("-jar") + 1]
        path = locate(folder, written)
        if not path.is_file():
            hint = f"The path '{written}' is taken from {folder}."
            raise InputError(f"the jar {path} does not exist", where=where, hint=hint)
        files.insert(0, path)
        if java.is_stock_opennars(path):
            raise InputError(
                "is a stock OpenNARS, whose own shell runs its clock unasked",
                where=path,
                hint="Name the jar itself, with --reasoner or as a path: runtally will step it.",
            )
        if jar := java.read_jar(path):
            java.require_java(program, jar, path)
            by_class = {known.main_class: known for known in all_dialects().values()}
            dialect = dialect or by_class.get(jar.main_class)
    dialect = dialect or _by_version(description) or _by_version(" ".join(f.name for f in files))
    if dialect is None:
        raise InputError(
            "cannot tell which reasoner this starts",
            where=where,
            hint=f"Name it in runtally.hjson, with a dialect: {', '.join(all_dialects())}.",
        )
    if java.is_java(program):
        command = java.with_flags(command)
    return Reasoner(
        "", dialect, command, folder, [hash_file(file) for file in dict.fromkeys(files)]
    )


def _by_version(text: str) -> Dialect | None:
    """For a jar behind a wrapper: `1.5.8` or `158` in its description or its files' names."""
    numbers = {number.replace(".", "") for number in re.findall(r"[0-9]+(?:\.[0-9]+)*", text)}
    named = [d for d in all_dialects().values() if re.sub(r"\D", "", d.name) in numbers]
    return named[0] if len(named) == 1 else None


def _program(written: str, folder: Path, where: str | None) -> str:
    found = shutil.which(locate(folder, written) if "/" in written else written)
    if found is None:
        hint = "Install it, or mend its path and make it executable."
        raise InputError(f"there is no program '{written}'", where=where, hint=hint)
    return str(Path(found).absolute())


def _installed_ona() -> Reasoner:
    # The extra's own `NAR` is a Python wrapper around this file.
    package = importlib.util.find_spec("ona")
    packaged = package and package.origin and Path(package.origin).parent / "NAR" / "NARexe"
    found = (packaged and shutil.which(packaged)) or shutil.which("NAR")
    if not found:
        hint = f"{_WITHOUT_THE_EXTRA} On Linux x86-64, install it with: {install_command(ONA)}"
        raise InputError("ONA was not found", hint=hint)
    dialect, program = all_dialects()[ONA], Path(found).absolute()
    return Reasoner(ONA, dialect, [str(program), *dialect.arguments], None, [hash_file(program)])
