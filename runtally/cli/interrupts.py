"""Making Ctrl-C end a command even while a library holds the main thread."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
# How long a command may take to stop by itself, and so to clear up.
_GRACE_SECONDS = 1.5


@contextmanager
def exit_on_unheard_interrupt() -> Iterator[None]:
    """End the process if it is still running shortly after Ctrl-C.

    Python raises `KeyboardInterrupt` only between its own instructions, so SQLite waiting for a
    lock would hold it back for a minute. A run, which stops in good order, has a signal handler
    of its own and is left alone.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    previous = signal.set_wakeup_fd(writing)
    ended = threading.Event()
    threading.Thread(target=_watch, args=(reading, ended), daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        signal.set_wakeup_fd(previous)
        os.close(writing)


def _watch(signals: int, ended: threading.Event) -> None:
    """Read the signal numbers that Python writes to a pipe, and exit if Ctrl-C goes unheard."""
    while number := os.read(signals, 1):
        unhandled = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if number[0] == signal.SIGINT and unhandled and not ended.wait(_GRACE_SECONDS):
            os._exit(INTERRUPTED)
    os.close(signals)
