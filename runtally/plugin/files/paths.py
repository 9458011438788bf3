"""Resolving the paths that users write."""

import os
from pathlib import Path

from runtally.records.errors import InputError

_LONGEST_NAME = 255


def locate(folder: Path, written: str) -> Path:
    """Turn a path as the user wrote it into an absolute one, which need not exist.

    `~` is expanded, and a relative path starts at `folder`. Symbolic links are followed only where
    `..` requires it, since a link's name may be a system's name.

    Raises:
        InputError: No file could have this name.
    """
    too_long = max(map(len, os.fsencode(written).split(b"/"))) > _LONGEST_NAME
    # macOS counts characters, not bytes.
    if "\0" in written or (too_long and not os.path.lexists(folder / written)):
        hint = f"A file's name has no NUL, and at most {_LONGEST_NAME} bytes."
        raise InputError(f"{written[:60]!r} cannot be a path", hint=hint)
    path = folder / os.path.expanduser(written)  # noqa: PTH111 - Path raises on an unknown user.
    # Past a linked folder, `..` is not where the text suggests.
    if path.name == "..":
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name) if ".." in path.parts else path
