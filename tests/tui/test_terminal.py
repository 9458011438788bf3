"""The real program on a real pseudo-terminal."""

import os
import pty
import select
import subprocess
import sys
import termios
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support import RUNTALLY, execute, spelling_files, wait_until, write
from support.brat import DEMO_RUN

from runtally.tui.app import POLL_SECONDS

pytestmark = pytest.mark.slow

# A session leader takes the first terminal that it opens, and is hung up when that closes.
LOGIN = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


def read_for(terminal, seconds):
    return os.read(terminal, 1 << 16) if select.select([terminal], [], [], seconds)[0] else b""


def expect(terminal, text):
    seen = bytearray()
    wait_until(lambda: seen.extend(read_for(terminal, 0.05)) or text.encode() in seen)


@contextmanager
def on_a_terminal(*arguments):
    terminal, inner = pty.openpty()
    termios.tcsetwinsize(inner, (24, 80))
    command = [sys.executable, "-c", LOGIN, RUNTALLY, *arguments]
    app = subprocess.Popen(command, stdin=inner, env=os.environ | {"TERM": "xterm"})
    os.close(inner)
    try:
        yield terminal, app
    finally:
        app.kill()
        app.wait()


def test_a_tie_that_is_shown_as_decided_survives_a_kill(bench):
    ties = bench.ties(bench.run("rover", **DEMO_RUN))
    with on_a_terminal("ties", "1") as (terminal, _):
        expect(terminal, "8 of 8 ties open")
        os.write(terminal, b"1")
        expect(terminal, "✓")
    os.close(terminal)
    assert bench.ties(1) == ties[1:]
    assert execute(bench.path, "PRAGMA integrity_check") == [("ok",)]


def test_the_demo_waits_to_be_read_and_then_opens_the_app():
    with on_a_terminal("demo") as (terminal, _):
        expect(terminal, "Open it now? [Y/n]")
        os.write(terminal, b"\n")
        expect(terminal, "demo-week-3")
    os.close(terminal)


def test_an_idle_app_is_silent_and_its_run_survives_the_terminal(bench):
    bench.run("spelling", hold="hold", **spelling_files(one={}))
    hold = Path(write("hold", ""))
    with on_a_terminal() as (terminal, app):
        expect(terminal, "finished")
        os.write(terminal, b"n")
        expect(terminal, "gold.tsv")
        os.write(terminal, b"\x12")  # Ctrl-R
        expect(terminal, "partial")
        wait_until(lambda: not read_for(terminal, 4 * POLL_SECONDS))
        os.close(terminal)
        app.wait(60)
        assert bench.show(2).status == "running"
    hold.unlink()
    wait_until(lambda: bench.show(2).status == "finished")


def test_an_edit_box_sends_no_escape_code_from_a_note_and_keeps_the_note(bench):
    note = "hi\x1b]2;CHANGED\x1b\\"
    bench.run("spelling", note=note, **spelling_files(one={}))
    seen = bytearray()
    with on_a_terminal() as (terminal, app):
        expect(terminal, "spelling")
        os.write(terminal, b"E")
        wait_until(lambda: seen.extend(read_for(terminal, 0.05)) or b"CHANGED" in seen)
        os.write(terminal, b"\r")
        expect(terminal, "spelling")
        os.write(terminal, b"q")
        wait_until(lambda: seen.extend(read_for(terminal, 0.05)) or b"\x1b[?1049l" in seen)
        app.wait()
    os.close(terminal)
    assert "hi␛]2;CHANGED".encode() in seen
    assert b"\x1b]2;CHANGED" not in seen
    assert bench.show(1).note == note


def test_q_returns_at_once_while_a_diff_is_computed(bench, monkeypatch):
    bench.run("spelling", **spelling_files(one={}, two={}))
    write(
        "slow/sitecustomize.py",
        "import pathlib, time, runtally.analysis.diff.diff as d\n"
        "d.Diff.complete = lambda self: pathlib.Path('begun').touch() or time.sleep(3600)",
    )
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(["slow", os.environ.get("PYTHONPATH", "")]))
    monkeypatch.setenv("TMPDIR", str(scratch := Path(write("tmp/kept", "")).parent.absolute()))
    with on_a_terminal() as (terminal, app):
        expect(terminal, "finished")
        os.write(terminal, b"d")
        wait_until(lambda: read_for(terminal, 0.05) is None or Path("begun").exists())
        os.write(terminal, b"q")
        with suppress(OSError):  # Linux's way of saying that the far end has closed.
            wait_until(lambda: read_for(terminal, 0.05) is None or app.poll() is not None)
        assert app.wait(60) == 0
    os.close(terminal)
    assert [path.name for path in scratch.iterdir()] == ["kept"]
