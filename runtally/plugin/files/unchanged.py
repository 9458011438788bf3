"""Checking that a file which is used all through a run is still the one that was recorded."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from runtally.plugin.files.text import hash_file
from runtally.records.errors import InputError, RunFailed
from runtally.records.runs import Input


def require_as_recorded(files: Iterable[Input]) -> None:
    """Stop the run if one of these files no longer has its recorded hash.

    Call it once a program has started from the files, and before its answers are stored. It is
    cheap: a file is hashed again only when its size or its change time is new. Folders are skipped.

    Raises:
        RunFailed: A file has changed or is gone. The results that are already stored stay.
    """
    for file in files:
        try:
            is_same = is_as_recorded(file)
        except (OSError, InputError):
            is_same = False
        if not is_same:
            raise RunFailed("changed after the run began", where=file.path)


def is_as_recorded(file: Input) -> bool:
    """Tell whether a file has its recorded hash. A folder always has.

    Raises:
        OSError: Nothing is at its path.
        InputError: It cannot be read.
    """
    path = Path(file.path)
    status = path.stat()
    version = (status.st_ino, status.st_ctime_ns, status.st_size)
    return not path.is_file() or file.sha256 == _hash(path, *version)


@lru_cache(maxsize=1024)
def _hash(path: Path, *version: int) -> str:
    return hash_file(path).sha256
