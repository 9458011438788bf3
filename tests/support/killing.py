"""Real commands that are killed outright. They are forked, since most of a start is importing."""

import itertools
import multiprocessing
import os
import signal
import sqlite3
import threading
import time

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["pytest", "runtally.cli.main", "runtally.browser", "runtally.views.runs"]
    + [f"runtally.evaluators.{name}.planning" for name in ("checklist", "nal", "rover", "ud")]
)


def run_until(*arguments, statement=None, seconds=None, since=""):
    """Killed at that SQL statement, or after that long. If it survives: how many, and how long.

    With `since`, both are counted from the first statement that holds those words.
    """
    ours, theirs = _FORKS.Pipe()
    process = _FORKS.Process(
        target=_main, args=([*map(str, arguments)], statement, seconds, since, theirs)
    )
    process.start()
    process.join(300)
    assert process.exitcode in (0, -signal.SIGKILL)
    return ours.recv() if process.exitcode == 0 else None


def _main(arguments, statement, seconds, since, report):
    from runtally.cli.main import main
    from runtally.store import writer

    numbers, began, connect = itertools.count(), [], sqlite3.connect

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def trace(sql):
        if not began and since not in sql:
            return
        number = next(numbers)
        if not number:
            began.append(time.monotonic())
            if seconds is not None:
                timer = threading.Timer(seconds, die)
                timer.daemon = True
                timer.start()
        if number == statement:
            die()

    def traced(*given, **named):
        connection = connect(*given, **named)
        # Uncommitted pages then reach the file, as they do in a large transaction.
        connection.execute("PRAGMA cache_size = 1")
        connection.set_trace_callback(trace)
        return connection

    sqlite3.connect = traced
    writer._FLUSH_SECONDS = 0  # A short run then has as many commits as a long one.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        main(arguments)
    finally:
        report.send((next(numbers), time.monotonic() - began[0]))
