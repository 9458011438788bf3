"""Ctrl-C ends a command at once, whatever it is waiting for."""

import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from support import RUNTALLY, spelling_files, wait_until

pytestmark = pytest.mark.slow


def interrupted(arguments, is_at_work):
    """The exit status after Ctrl-C. The limit only turns a hang into a failure."""
    with subprocess.Popen([RUNTALLY, *arguments]) as process:
        try:
            wait_until(lambda: is_at_work(process.pid))
            process.send_signal(signal.SIGINT)
            return process.wait(30)
        finally:
            process.kill()


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM range(100000000000) t(i) WHERE i % 7 = 3",
        "SELECT count(*) FROM range(1000000) a(i), range(1000000) b(j) WHERE (i + j) % 7 = 3",
    ],
)
def test_ctrl_c_stops_a_query(query):
    def has_computed_a_while(pid):
        used = subprocess.run(["ps", "-o", "time=", "-p", str(pid)], capture_output=True, text=True)
        return float(used.stdout.split(":")[-1]) >= 3

    assert interrupted(["sql", query], has_computed_a_while) == 130


def test_ctrl_c_stops_a_command_that_waits_for_the_store(bench):
    def has_opened_it(pid):
        return any(link.resolve() == bench.path for link in Path(f"/proc/{pid}/fd").iterdir())

    if not Path("/proc/self/fd").exists():
        pytest.skip("there is no /proc")
    bench.run("spelling", **spelling_files(one={}))
    with closing(sqlite3.connect(bench.path)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert interrupted(["runs"], has_opened_it) == 130
