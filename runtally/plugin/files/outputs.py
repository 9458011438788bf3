"""Writing files for the user, without harm to any that are there."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from uuid import uuid4

from runtally.records.errors import NO_ROOM, DiskFull, InputError, RuntallyError

# The value of `--out` that names no file.
STANDARD_OUTPUT = "-"
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def check_targets(targets: Iterable[Path], inputs: Iterable[Path], *, force: bool) -> None:
    """Check that files may be written, before any of them is.

    Args:
        targets: The files that are about to be written.
        inputs: Files that must never be overwritten, through any link or other name.
        force: Allow other existing files to be replaced.

    Raises:
        InputError: A target is an input or a folder, lies under a file, or exists without `force`.
    """
    protected = {_identity(path) for path in inputs} - {None}
    existing = []
    for target in targets:
        if (identity := _identity(target)) is not None:
            if identity in protected:
                hint = "Choose another place with --out."
                raise InputError("is an input, so it is never overwritten", where=target, hint=hint)
            if target.is_dir():
                raise InputError("is a folder", where=target, hint="Choose another --out.")
            existing.append(target)
        elif (parent := next(p for p in target.parents if p.exists())).is_file():
            raise InputError("is a file, not a folder", where=parent, hint="Choose another --out.")
    if existing and not force:
        others = f", as do {len(existing) - 1} more" if len(existing) > 1 else ""
        hint = "Add --force to replace what is there, or choose another --out."
        raise InputError(f"already exists{others}", where=existing[0], hint=hint)


def refuse_standard_output(written: str, what: str) -> None:
    """Raise `InputError` if `--out` is `-`, for an output such as a folder that cannot be piped."""
    if written == STANDARD_OUTPUT:
        hint = "Give --out a path; ./- is one that is named -."
        raise InputError(f"{what} cannot go to standard output", hint=hint)


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write each file whole or not at all, making its folders. Call `check_targets` first."""
    for path, data in files.items():
        with replacing(path) as partial:
            partial.write_bytes(data)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if the block succeeds.

    Raises:
        InputError: The file or its folder cannot be written.
        DiskFull: There is no room for it.
    """
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        message = f"cannot be written: {error.strerror}"
        if error.errno in NO_ROOM:
            raise DiskFull(message, where=path, hint="Free some disk space.") from error
        raise InputError(message, where=path) from error
    except RuntallyError as error:
        error.where = error.where.replace(str(partial), str(path))
        raise
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def escape_formula(text: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `escape_formula` added, if there is one."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def has_content(path: Path, data: bytes) -> bool:
    """Tell whether a file exists and holds exactly these bytes."""
    try:
        return path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False


def _identity(path: Path) -> tuple[int, int] | None:
    """Return the device and inode that all names of a file share, or None if it is missing."""
    try:
        status = os.stat(path)  # noqa: PTH116 - several times faster, on thousands of files.
    except OSError:
        return None
    return status.st_dev, status.st_ino
