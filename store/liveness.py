"""Whether a run's process is alive, and asking it to stop, through files beside the store.

Process ids are never trusted, because they get reused.
"""

import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

from runtally.records.errors import NO_ROOM, DiskFull, StoreError

HEARTBEAT_SECONDS = 15
# Locks may not reach across hosts, so a run elsewhere lives as long as its heartbeat does.
_SILENCE = timedelta(minutes=5)
_LOCK_TRIES = 20
# A link in someone else's folder must not make us create a file outside it.
_CREATE = os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW


def now() -> str:
    """Return the time as ISO 8601 in UTC, with milliseconds to keep merged runs in order."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def work_folder(store_path: Path) -> Path:
    """Return the folder beside a store that holds its locks and its cache for analysis."""
    return store_path.with_name(f"{store_path.name}-work")


def work_file(store_path: Path, uuid: str, suffix: str) -> Path:
    """Return the path of one of a run's disposable files, in the `work_folder`.

    Raises:
        ValueError: `uuid` is not one. A forged value could otherwise lead out of the folder.
    """
    return work_folder(store_path) / f"{UUID(uuid)}{suffix}"


class Liveness:
    """One run's lock file, which its writer holds, and the file that asks that writer to stop."""

    def __init__(self, store_path: Path, uuid: str) -> None:
        self.host = socket.gethostname()
        self._lock = work_file(store_path, uuid, ".lock")
        self._cancel = work_file(store_path, uuid, ".cancel")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold the run's lock for the length of the block. The kernel frees it if we are killed.

        Raises:
            StoreError: Another process holds it, or it cannot be created.
        """
        descriptor = self._acquire()
        try:
            self._cancel.unlink(missing_ok=True)
            yield
        finally:
            self._cancel.unlink(missing_ok=True)
            self._lock.unlink(missing_ok=True)
            os.close(descriptor)

    def is_alive(self, host: str, seen_at: str) -> bool:
        """Tell whether a process is still working on the run.

        Args:
            host: The machine that last wrote to the run.
            seen_at: When it did. Another machine's recent heartbeat counts as alive.
        """
        if host != self.host and datetime.now(UTC) - datetime.fromisoformat(seen_at) < _SILENCE:
            return True
        try:
            descriptor = os.open(self._lock, os.O_RDONLY | os.O_NONBLOCK)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            finally:
                os.close(descriptor)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def request_cancel(self) -> None:
        """Ask the run's writer, in whichever process, to stop."""
        try:
            os.close(os.open(self._cancel, _CREATE, 0o666))
        except OSError as error:
            raise StoreError(f"cannot be written: {error.strerror}", where=self._cancel) from error

    def cancel_requested(self) -> bool:
        """Tell whether someone has asked the run to stop."""
        return self._cancel.exists()

    def _acquire(self) -> int:
        for _ in range(_LOCK_TRIES):
            try:
                self._lock.parent.mkdir(exist_ok=True)
                descriptor = os.open(self._lock, _CREATE, 0o666)
            except OSError as error:
                message, folder = f"cannot be written: {error.strerror}", self._lock.parent
                if error.errno in NO_ROOM:
                    raise DiskFull(message, where=folder, hint="Free some disk space.") from error
                hint = "Make the store's folder writable, or choose another with --db."
                raise StoreError(message, where=folder, hint=hint) from error
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The last holder may have removed the file after we opened it.
                if os.path.samestat(os.fstat(descriptor), self._lock.stat()):
                    return descriptor
            except (BlockingIOError, FileNotFoundError):
                time.sleep(0.02)  # A reader's probe holds the lock for an instant.
            os.close(descriptor)
        raise StoreError(
            "another process is working on this run", hint="Wait for it, or cancel it."
        )
