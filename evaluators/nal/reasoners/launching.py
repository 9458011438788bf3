"""Making a `Reasoner` of a program, a jar, a checkout or a launch file.

The `from_` functions share some arguments. `dialect` is None where it is to be recognised, `where`
is the place in the configuration for messages, and `runtime` is a Java to use instead of the
PATH's. They raise `InputError` if a file is missing or the dialect cannot be told.
"""

import importlib.util
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from runtally.evaluators.nal.reasoners import java
from runtally.evaluators.nal.reasoners.dialect import Dialect, all_dialects
from runtally.evaluators.nal.suite.babelnar_config import load_babelnar
from runtally.plugin import Input, InputError, System, digest
from runtally.plugin.commands import find_program, named_files
from runtally.plugin.extras import install_command
from runtally.plugin.files.paths import locate
from runtally.plugin.files.text import hash_file

ONA, PYNARS = "ona", "pynars"
_PYNARS_SOURCES = (".py", ".pyx", ".json", ".lark", ".yml")
_CODE_SUFFIXES = (".jar", ".java", ".jl", ".js", ".mjs", ".pl", ".py", ".rb", ".sh")
_WITHOUT_THE_EXTRA = (
    "Build ONA from github.com/opennars/OpenNARS-for-Applications and put NAR on the PATH, or give"
    " --reasoner an OpenNARS jar or a BabelNAR launch file."
)


@dataclass(frozen=True)
class Reasoner:
    """All that is needed to start a reasoner and to speak to it.

    Attributes:
        name: Its system's name in the run.
        dialect: How to speak to it.
        command: The program and its arguments.
        folder: Its working directory, or None for ours.
        inputs: The files that it is made of. The first one's hash identifies it.
        tolerance: Its launch file's tolerance for truth values, which overrides a test's.
        warnings: What is doubtful in its launch file.
        setup: Lines that it is sent after each start and reset.
        commit: The commit that it was built from, if runtally built it.
    """

    name: str
    dialect: Dialect
    command: Sequence[str]
    folder: Path | None
    inputs: Sequence[Input]
    tolerance: Decimal | None = None
    warnings: Sequence[str] = ()
    setup: Sequence[str] = ()
    commit: str = ""

    @property
    def code(self) -> list[Input]:
        """The inputs that each new process runs: its program, jars and scripts.

        Other files that the command names are left out, since it may write to them.
        """
        others = (file for file in self.inputs[1:] if Path(file.path).suffix in _CODE_SUFFIXES)
        return [self.inputs[0], *others]

    def system(self) -> System:
        """Describe it for the run's record: its dialect, command, hashes and Java version."""
        info: dict[str, Any] = {"dialect": self.dialect.name, "command": list(self.command)}
        info["sha256"] = self.inputs[0].sha256
        if self.dialect.protocol:
            info["protocol"] = self.dialect.protocol
            info["files"] = {file.path: file.sha256 for file in self.inputs}
        else:
            info["kind"] = self.dialect.name
        if self.setup:
            info["setup"] = list(self.setup)
        if self.commit:
            info["commit"] = self.commit
        if java.is_java(self.command[0]):
            info["java"] = java.java_version(self.command[0])
        return System(self.name, info)


def from_path(
    path: Path, folder: Path, dialect: Dialect | None, where: str | None, runtime: str | None
) -> Reasoner:
    """Make a reasoner of a program, a jar or a checkout of PyNARS, to be run in `folder`."""
    if is_pynars(path):
        return from_pynars(path, runtime)
    if java.is_stock_opennars(path):
        program = runtime or find_program("java", folder, where)
        if jar := java.read_jar(path):
            java.require_java(program, jar, path)
        command = java.with_default_flags(
            [program, "-Xmx1024m", *java.driver_arguments(program, path)]
        )
        return Reasoner("", all_dialects()["opennars-stock"], command, folder, [hash_file(path)])
    if path.suffix == ".jar":
        command = ["java", "-Xmx1024m", "-jar", str(path)]
    else:
        dialect = dialect or (all_dialects()[ONA] if path.name.startswith("NAR") else None)
        command = [str(path), *(dialect.arguments if dialect else ())]
    return from_command(command, folder, dialect, where, runtime)


def is_pynars(folder: Path) -> bool:
    """Tell whether a folder is a checkout of PyNARS."""
    return (folder / PYNARS / "Console.py").is_file()


def from_pynars(checkout: Path | None, python: str | None) -> Reasoner:
    """Make a reasoner of a checkout of PyNARS, or of the installed package if there is none.

    It has no one executable, so its hash is that of all its sources.
    """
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


def from_launch_file(path: Path, dialect: Dialect | None, runtime: str | None = None) -> Reasoner:
    """Make a reasoner of one of BabelNAR's launch files, named after that file."""
    launch = load_babelnar(path)
    command = launch.command()
    if launch.translator not in ("", "opennars", ONA, PYNARS) and not dialect:
        raise InputError(
            f"there is no dialect for the translator '{launch.translator}'",
            where=launch.file.where("translators"),
            hint="Those for opennars, ona and pynars exist.",
        )
    reasoner = from_command(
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


def from_command(
    command: list[str],
    folder: Path,
    dialect: Dialect | None,
    where: str | None,
    runtime: str | None,
    description: str = "",
) -> Reasoner:
    """Make a reasoner of a command, to be run in `folder`.

    Unless it is given, the dialect is told from a jar's main class, or else from a version in the
    `description` or in the files' names.
    """
    if not folder.is_dir():
        raise InputError(f"the folder {folder} does not exist", where=where)
    program = (
        runtime if runtime and java.is_java(command[0]) else find_program(command[0], folder, where)
    )
    command = [program, *command[1:]]
    # The first input is the file whose hash identifies the reasoner.
    files = [Path(program), *named_files(command[1:], folder)]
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
    dialect = (
        dialect
        or _dialect_by_version(description)
        or _dialect_by_version(" ".join(f.name for f in files))
    )
    if dialect is None:
        raise InputError(
            "cannot tell which reasoner this starts",
            where=where,
            hint=f"Name it in runtally.hjson, with a dialect: {', '.join(all_dialects())}.",
        )
    if java.is_java(program):
        command = java.with_default_flags(command)
    return Reasoner(
        "", dialect, command, folder, [hash_file(file) for file in dict.fromkeys(files)]
    )


def _dialect_by_version(text: str) -> Dialect | None:
    """Return the one dialect whose version, such as `1.5.8` or `158`, is in a text, or None."""
    numbers = {number.replace(".", "") for number in re.findall(r"[0-9]+(?:\.[0-9]+)*", text)}
    named = [d for d in all_dialects().values() if re.sub(r"\D", "", d.name) in numbers]
    return named[0] if len(named) == 1 else None


def installed_ona() -> Reasoner:
    """Find ONA in the `ona` extra, or else as `NAR` on the PATH.

    Raises:
        InputError: It is in neither place.
    """
    # The extra's own `NAR` is a Python wrapper around this file.
    package = importlib.util.find_spec("ona")
    packaged = package and package.origin and Path(package.origin).parent / "NAR" / "NARexe"
    found = (packaged and shutil.which(packaged)) or shutil.which("NAR")
    if not found:
        hint = f"{_WITHOUT_THE_EXTRA} On Linux x86-64, install it with: {install_command(ONA)}"
        raise InputError("ONA was not found", hint=hint)
    dialect, program = all_dialects()[ONA], Path(found).absolute()
    return Reasoner(ONA, dialect, [str(program), *dialect.arguments], None, [hash_file(program)])
