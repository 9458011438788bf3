"""Writing files for the user, without harm to any that are there."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from uuid import uuid4

from runtally.records.errors import InputError, RuntallyError

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def check_targets(targets: Iterable[Path], inputs: Iterable[Path], *, force: bool) -> None:
    """An input is never overwritten, under any of its names; another file only with `force`."""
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


def write_files(files: Mapping[Path, bytes]) -> None:
    for path, data in files.items():
        with replacing(path) as partial:
            partial.write_bytes(data)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write, from which the file appears whole or not at all."""
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", where=path) from error
    except RuntallyError as error:
        error.where = error.where.replace(str(partial), str(path))
        raise
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def escape_formula(text: str) -> str:
    """What a spreadsheet would run gets an apostrophe before it."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    """Undoes `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def has_content(path: Path, data: bytes) -> bool:
    try:
        return path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116 - several times faster, on thousands of files.
    except OSError:
        return None
    return status.st_dev, status.st_ino
