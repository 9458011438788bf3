"""`cmd:COMMAND`, and the programs that users name. Nothing goes through a shell."""

import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from runtally.plugin.files.paths import locate
from runtally.records.errors import InputError

COMMAND = "cmd:"


def split_command(value: str) -> list[str]:
    try:
        words = shlex.split(value.removeprefix(COMMAND))
    except ValueError as error:
        raise InputError(f"the command {value!r} cannot be read: {error}") from error
    if not words:
        raise InputError("cmd: needs a command after it")
    return words


def find_program(written: str, folder: Path, where: str | None = None) -> str:
    found = shutil.which(locate(folder, written) if "/" in written else written)
    if found is None:
        hint = "Install it, or mend its path and make it executable. It runs without a shell."
        raise InputError(f"there is no program '{written}'", where=where, hint=hint)
    return str(Path(found).absolute())


def named_files(arguments: Sequence[str], folder: Path) -> list[Path]:
    found = []
    for argument in arguments:
        with suppress(InputError, OSError):  # It may be a whole script, too long for a name.
            found += [path] if (path := locate(folder, argument)).is_file() else []
    return found
