"""Reasoners that crash, hang or flood, and runners that are killed."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import RUNTALLY, cli, echo_test, faulty_reasoner, is_alive, wait_until, write

from runtally import InputError


def test_each_fault_costs_one_test_and_the_run_goes_on(bench):
    faulty_reasoner()
    for number, subject in enumerate(["fine", "crash", "fine", "flood", "fine", "escape"]):
        write(f"1.{number}.nal", echo_test(subject))
    run = bench.run("nal", suite=".", jobs=1)
    results = list(bench.cases(run, logs=True))
    assert [r.status for r in results] == ["pass", "error", "pass", "error", "pass", "fail"]
    assert results[1].message == "the reasoner exited with status 7: out of concepts"
    assert results[1].logs["stderr"] == "out of concepts\n"
    assert "printed more than 64 MiB" in results[3].message
    assert "runtally left out" in results[3].logs["stdout"]
    assert "␛[2J[bold]wiped\ufffd" in cli("cases", 1, "--case", "1.5", "--logs").stdout


def test_a_hang_is_ended_with_its_children(bench):
    faulty_reasoner()
    run = bench.run("nal", suite=write("hang.nal", echo_test("hang")), timeout=3)
    assert next(bench.cases(run)).message == "the reasoner did not finish within 3 s"
    for pid in Path("pids").read_text().split():
        wait_until(lambda pid=pid: not is_alive(pid))


def test_a_reasoner_that_never_starts_gives_errors_and_one_warning(bench):
    faulty_reasoner("refuse")
    run = bench.run("nal", only="NAL-1")
    assert {result.status for result in bench.cases(run)} == {"error"}
    assert run.warnings == [
        "faulty: at start-up, the reasoner exited with status 1: cannot load the rule table"
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_no_child_outlives_the_runner_and_no_stranger_is_touched(bench, number):
    faulty_reasoner()
    write("1.0.nal", echo_test("fine"))
    write("1.1.nal", echo_test("hang"))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        subprocess.Popen(
            [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, **quiet
        ) as stranger,
        subprocess.Popen([RUNTALLY, "run", "nal", "."], **quiet) as runner,
    ):
        wait_until(lambda: Path("pids").exists() and bench.show(1).done == 1)
        pids = Path("pids").read_text().split()
        assert all(map(is_alive, pids))
        runner.send_signal(number)
        runner.wait()
        wait_until(lambda: not any(map(is_alive, pids)))
        assert stranger.poll() is None
    assert [result.status for result in bench.cases(1)] == ["pass"]
    assert bench.show(1).status == "interrupted"


def configure_silent_reasoner():
    """It never reads its input, and leaves the file `started`."""
    program = "import signal; open('started', 'w'); signal.pause()"
    entry = {"dialect": "ona", "command": [sys.executable, "-c", program]}
    write("runtally.hjson", json.dumps({"reasoners": {"silent": entry}}))


def test_a_reasoner_that_never_reads_is_not_waited_for_once_per_test(bench, monkeypatch):
    monkeypatch.setattr("runtally.evaluators.nal.reasoners.session._LEAST_START_SECONDS", 0.5)
    configure_silent_reasoner()
    with pytest.raises(InputError, match="'silent' does not answer: at start-up"):
        bench.run("nal", only="NAL-1", timeout=0.5)


def test_ctrl_c_does_not_wait_for_a_reasoner_that_is_being_checked(bench):
    configure_silent_reasoner()
    command = [RUNTALLY, "run", "nal", "--timeout", "600"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as runner:
        try:
            wait_until(Path("started").exists)
            runner.send_signal(signal.SIGINT)
            assert runner.wait(15) == 130
        finally:
            runner.kill()


def test_a_reasoner_that_chatters_without_end_is_ended(bench):
    faulty_reasoner()
    run = bench.run("nal", suite=write("chatter.nal", echo_test("chatter")), timeout=1)
    assert next(bench.cases(run)).message.startswith("the reasoner did not finish within 1 s")


def test_a_reasoner_that_is_edited_during_the_run_stops_it(bench):
    program = """import sys
for line in sys.stdin:
    if "edit" in line:
        open(__file__, "a").write("# edited\\n")
    print(line if line[0] == "'" else f"IN: {line}", flush=True)
"""
    write("r.py", program)
    write("1.0.nal", echo_test("fine"))
    write("1.1.nal", echo_test("edit"))
    done = cli("run", "nal", ".", "--reasoner", f"cmd:{sys.executable} r.py", "--jobs", 1)
    assert done.returncode != 0
    assert "changed after the run began" in " ".join(done.stderr.split())
    assert [result.case.key for result in bench.cases(1)] == ["1.0"]
