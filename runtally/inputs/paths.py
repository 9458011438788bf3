"""Paths that users write."""

import os
from pathlib import Path


def locate(folder: Path, written: str) -> Path:
    """An absolute path with `~` expanded. Links keep their names, since names label systems."""
    path = folder / os.path.expanduser(written)  # noqa: PTH111 - Path raises on an unknown user.
    # Past a linked folder, `..` is not where the text suggests.
    return Path(os.path.realpath(path)) if path.name == ".." else _without_dots(path)


def _without_dots(path: Path) -> Path:
    return Path(os.path.realpath(path.parent), path.name) if ".." in path.parts else path
