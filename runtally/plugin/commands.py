"""Finding the programs that users name, as in `cmd:COMMAND`. Nothing goes through a shell."""

import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from runtally.plugin.files.paths import locate
from runtally.records.errors import InputError

COMMAND = "cmd:"


def split_command(value: str) -> list[str]:
    """Split a command, with or without `cmd:` before it, into words as a shell would.

    Raises:
        InputError: It is empty, or a quote is never closed.
    """
    try:
        words = shlex.split(value.removeprefix(COMMAND))
    except ValueError as error:
        raise InputError(f"the command {value!r} cannot be read: {error}") from error
    if not words:
        raise InputError("cmd: needs a command after it")
    return words


def find_program(written: str, folder: Path, where: str | None = None) -> str:
    """Return the absolute path of a program.

    Args:
        written: A name to look for on `PATH`, or a path if it has a slash.
        folder: Where a relative path starts.
        where: The place that named it, for the message.

    Raises:
        InputError: There is no such executable file.
    """
    found = shutil.which(locate(folder, written) if "/" in written else written)
    if found is None:
        hint = "Install it, or mend its path and make it executable. It runs without a shell."
        raise InputError(f"there is no program '{written}'", where=where, hint=hint)
    return str(Path(found).absolute())


def named_files(arguments: Sequence[str], folder: Path) -> list[Path]:
    """Return the existing files among a command's arguments, to be recorded as inputs."""
    found = []
    for argument in arguments:
        with suppress(InputError, OSError):  # It may be a whole script, too long for a name.
            found += [path] if (path := locate(folder, argument)).is_file() else []
    return found
