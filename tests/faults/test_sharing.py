"""One store, and many processes or hosts. RUNTALLY_WRITERS=32 sets how many write at once."""

import os
import socket
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import RUNTALLY, cli, execute, outcome, spelling_files, wait_until, write
from support.app import drive

from runtally import InputError, RunFailed, Workbench

pytestmark = pytest.mark.slow

COMMAND = [RUNTALLY, "run", "spelling", "one.tsv", "two.tsv", "--gold", "gold.tsv"]


def test_many_processes_write_to_a_new_store_while_the_app_reads_it(bench):
    files = spelling_files(
        {f"k{n}": f"g{n % 3} w{n}" for n in range(1500)}, one={}, two={"k7": "x"}
    )
    writers, count = [], int(os.environ.get("RUNTALLY_WRITERS", 8))

    async def journey(app):
        await app.sees("No runs yet")
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        writers.extend(subprocess.Popen(COMMAND, **pipes) for _ in range(count))
        while any(writer.poll() is None for writer in writers):
            app.app.screen.reload()
            await app.pilot.pause(0.1)
            assert not app.app.screen.query("Toast")
        await app.until(lambda: f"{count} runs" in app.text and "running" not in app.text)

    drive(bench, journey)
    assert [(writer.returncode, writer.communicate()[1]) for writer in writers] == [
        (0, b"")
    ] * count
    alone = Workbench("alone.db")
    expected = outcome(alone, alone.run("spelling", **files))
    assert [outcome(bench, run) == expected for run in range(1, count + 1)] == [True] * count
    assert execute(bench.path, "PRAGMA integrity_check") == [("ok",)]


@pytest.fixture
def held_run(bench):
    spelling_files(one={}, two={})
    write("hold", "")
    with subprocess.Popen([*COMMAND, "--hold", "hold", "--jobs", "2"]) as process:
        wait_until(lambda: any(run.done == 4 for run in bench.runs()))
        yield process
        process.kill()


def test_a_run_on_another_host_lives_as_long_as_its_heartbeat(bench, held_run):
    held_run.kill()  # From here, that is how a process on another host looks.
    held_run.wait()
    assert bench.show(1).status == "interrupted"
    execute(bench.path, "UPDATE runs SET host = 'node7', seen_on = 'node7'")
    assert bench.show(1).status == "running"
    assert "on node7, last seen" in cli("show", 1).stdout
    for action in (bench.resume, bench.remove):
        with pytest.raises(InputError, match="running"):
            action(1)
    long_ago = datetime.now(UTC) - timedelta(minutes=6)
    execute(bench.path, "UPDATE runs SET seen_at = ?", long_ago.isoformat())
    Path("hold").unlink()
    assert bench.resume(1).status == "finished"


def test_a_lock_that_is_seen_outweighs_a_wrong_clock(bench, held_run, monkeypatch):
    execute(bench.path, "UPDATE runs SET seen_at = '2001-01-01T00:00:00+00:00'")
    monkeypatch.setattr(socket, "gethostname", lambda: "login-node")
    assert bench.show(1).status == "running"


def test_a_run_that_another_host_took_over_writes_no_more(bench):
    def take_over():
        wait_until(lambda: any(run.done == 2 for run in bench.runs()))
        execute(bench.path, "UPDATE runs SET seen_on = 'node7'")
        Path("hold").unlink()

    write("hold", "")
    threading.Thread(target=take_over).start()
    with pytest.raises(RunFailed, match="another host has resumed"):
        bench.run("spelling", hold="hold", **spelling_files(one={}))
    assert (bench.show(1).status, bench.show(1).done) == ("running", 2)
