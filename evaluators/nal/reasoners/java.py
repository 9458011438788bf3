"""Recognising OpenNARS jars, and starting Java quickly."""

import os
import re
import shutil
import subprocess
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from runtally.plugin import InputError

# Tests are short, so start-up counts for more than peak speed. The rest keeps output the same in
# every locale. Each flag is added unless the command already has one that matches its pattern.
_FLAGS = {
    "-XX:TieredStopAtLevel=1": "-XX:.*Tiered",
    "-XX:+UseSerialGC": r"-XX:.Use\w+GC",
    "-XX:-UsePerfData": "-XX:.UsePerfData",
    "-Dfile.encoding=UTF-8": "-Dfile.encoding",
    "-Dstdout.encoding=UTF-8": "-Dstdout.encoding",
    "-Duser.language=en": "-Duser.language",
}
_CLASS_VERSION_OFFSET = 44
# Not the lowest: the thread must still reach the collector's safepoints on a busy machine.
_SPINNER_NICENESS = 10
_SHELL, _NAR = "org/opennars/main/Shell", "org/opennars/main/Nar"
_DRIVER = Path(__file__).with_name("SteppedNars.java")


@dataclass(frozen=True)
class Jar:
    """What a jar says of itself: the class that it starts, and the oldest Java that can run it."""

    main_class: str
    least_java: int


def read_jar(path: Path) -> Jar | None:
    """Inspect a jar, or return None if the file is no jar that names its main class."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = archive.read("META-INF/MANIFEST.MF").decode(errors="replace")
            main = re.search(r"^Main-Class: *(\S+)", manifest, re.MULTILINE)
            if not main:
                return None
            stem = main[1].replace(".", "/")
            code = archive.read(f"{stem}.class")
    except (OSError, KeyError, zipfile.BadZipFile):
        return None
    return Jar(main[1], int.from_bytes(code[6:8]) - _CLASS_VERSION_OFFSET)


def is_stock_opennars(path: Path) -> bool:
    """Tell whether a jar is an OpenNARS 3.x whose shell runs its clock freely.

    BabelNAR's changed shell, which does not, is known by the words with which it announces cycles.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.startswith((_SHELL, f"{_NAR}."))]
            changed = any(b"INFO: Running " in archive.read(name) for name in names)
    except (OSError, zipfile.BadZipFile):
        return False
    return f"{_NAR}.class" in names and not changed


def driver_arguments(program: str, jar: Path) -> list[str]:
    """Return the arguments with which the Java `program` runs `SteppedNars.java` on a stock jar.

    Java compiles the driver as it starts. A thin jar's libraries may lie in lib/ beside it.

    Raises:
        InputError: There is no Java compiler.
    """
    if not Path(program).resolve().with_name("javac").exists() and not shutil.which("javac"):
        hint = "Install a JDK, version 11 or later, and not only a JRE."
        raise InputError("needs a Java that can compile our driver", where=jar, hint=hint)
    libraries = sorted(jar.parent.glob("lib/*.jar"))
    return ["-cp", os.pathsep.join(map(str, (jar, *libraries))), str(_DRIVER)]


def is_java(program: str) -> bool:
    """Tell by its name whether a program is Java."""
    return Path(program).name == "java"


def with_default_flags(command: Sequence[str]) -> list[str]:
    """Add our flags to a Java command, except where it makes its own choice."""
    given = " ".join(command[1:])
    added = [flag for flag, pattern in _FLAGS.items() if not re.search(pattern, given)]
    return [command[0], *added, *command[1:]]


def lower_main_thread(pid: int) -> None:
    """Keep a spinning thread from taking the cores of those that work. It needs Linux's /proc."""
    with suppress(OSError):
        # The launcher's own thread has the process's id. The JVM names all its others but main.
        for task in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                if int(task.name) != pid and (task / "comm").read_bytes() == b"java\n":
                    niceness = os.getpriority(os.PRIO_PROCESS, pid) + _SPINNER_NICENESS
                    os.setpriority(os.PRIO_PROCESS, int(task.name), niceness)


@cache
def java_version(program: str) -> str:
    """Ask a Java for its version, such as `21.0.2`. The text is empty if it does not say."""
    try:
        said = subprocess.run(
            [program, "-version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        ).stderr
    except (OSError, subprocess.SubprocessError):
        return ""
    found = re.search(rb'version "(?:1\.)?([0-9][0-9._]*)', said)
    return found[1].decode() if found else ""


def require_java(program: str, jar: Jar, path: Path) -> None:
    """Raise `InputError` if the Java `program` is too old for the jar at `path`."""
    version = java_version(program)
    if version and int(version.split(".")[0]) < jar.least_java:
        raise InputError(
            f"needs Java {jar.least_java} or later, and {program} is Java {version}",
            where=path,
            hint="Put a newer Java first on the PATH; conda-forge has openjdk=21.",
        )
