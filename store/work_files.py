"""Clearing out the folder of disposable files beside the store."""

import time
from contextlib import suppress
from pathlib import Path

from runtally.store.database import Store
from runtally.store.liveness import work_folder

_UUID = "????????-????-????-????-????????????"
# A run takes its lock before it has a row, and a file that is being written has no run's name.
_ABANDONED_SECONDS = 24 * 3600


def drop_analysis_cache(store_path: Path, uuid: str = _UUID) -> None:
    """Delete the Parquet files of one run, or of all. They are made again when they are needed."""
    for suffix in ("parquet", "sum"):
        for file in _files(store_path, f"{uuid}.*.{suffix}"):
            file.unlink(missing_ok=True)


def drop_leftovers(store: Store) -> None:
    """Delete the files that killed processes left: those of no run, and those half written."""
    # Listed before the runs are, so that a run which begins meanwhile is not taken for gone.
    files = [*_files(store.path, f"{_UUID}.*"), *_files(store.path, ".*.partial")]
    known = {uuid for (uuid,) in store.rows("SELECT uuid FROM runs")}
    for file in files:
        if file.name.partition(".")[0] not in known:
            with suppress(FileNotFoundError):
                is_abandoned = time.time() - file.lstat().st_mtime > _ABANDONED_SECONDS
                if is_abandoned or file.suffix in (".parquet", ".sum"):
                    file.unlink()


def bytes_used(store_path: Path) -> int:
    """Return the size of a store together with its work folder."""
    size = 0
    for file in (store_path, *_files(store_path, "*")):
        with suppress(FileNotFoundError):
            size += file.lstat().st_size
    return size


def _files(store_path: Path, pattern: str) -> list[Path]:
    # A link in someone else's folder must not make us delete files outside it.
    folder = work_folder(store_path)
    return [] if folder.is_symlink() else list(folder.glob(pattern))
