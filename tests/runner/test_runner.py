import json
import signal
import subprocess
from pathlib import Path

import pytest
from support import RUNTALLY, cli, outcome, spelling_files, wait_until, write

from runtally import InputError, RunFailed

pytestmark = pytest.mark.slow

FILES = {"one": {"a": "appel", "d": "ax"}, "two": {"e": "owl"}}


def start_held(bench):
    """A run that has stored two cases of each system, and waits."""
    spelling_files(**FILES)
    write("hold", "")
    arguments = "run spelling one.tsv two.tsv --gold gold.tsv --hold hold --jobs 2 --json"
    process = subprocess.Popen(
        [RUNTALLY, *arguments.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    wait_until(lambda: any(run.done == 4 for run in bench.runs()))
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_run_keeps_what_is_done_and_resumes_to_the_same_results(bench, number):
    process = start_held(bench)
    assert bench.show(1).status == "running"
    process.send_signal(number)
    printed, said = process.communicate()
    if number != signal.SIGKILL:
        assert process.returncode == 130
        assert json.loads(printed)["status"] == "interrupted"
        assert "runtally resume 1" in said
    stopped = bench.show(1)
    assert (stopped.status, stopped.done) == ("interrupted", 4)
    assert "only the 4/10 results" in stopped.to_json()["warnings"][0]
    assert "run 1 is not finished" in bench.diff(1).gate_failures()

    Path("hold").unlink()
    Path("elsewhere").mkdir()
    assert cli("resume", "last", cwd="elsewhere").returncode == 0
    unbroken = bench.run("spelling", jobs=1, **spelling_files(**FILES))
    assert bench.show(1).status == "finished"
    assert outcome(bench, 1) == outcome(bench, unbroken)


def test_a_running_run_can_only_be_cancelled_and_changed_inputs_stop_its_resumption(bench):
    process = start_held(bench)
    for action in (bench.resume, bench.remove):
        with pytest.raises(InputError, match="running"):
            action(1)
    assert cli("cancel", 1).returncode == 0
    process.communicate()
    assert process.returncode == 130
    spelling_files(one={}, two=FILES["two"])
    with pytest.raises(InputError, match=r"cannot be resumed: \S+one.tsv changed"):
        bench.resume(1)
    assert (bench.show(1).status, bench.show(1).done) == ("interrupted", 4)


def test_a_finished_run_is_neither_resumed_nor_cancelled(bench):
    run = bench.run("spelling", **spelling_files(one={}))
    for action in (bench.resume, bench.cancel):
        with pytest.raises(InputError, match="is finished"):
            action(run)


def test_a_fault_in_the_evaluator_fails_the_run_and_keeps_its_results(bench):
    with pytest.raises(RunFailed, match="the evaluator broke"):
        bench.run("spelling", **spelling_files(one={"c": "!crash"}))
    assert (bench.show(1).status, bench.show(1).done) == ("failed", 2)
    again = cli("resume", 1)
    assert again.returncode == 3
    assert "Traceback" not in again.stderr
    assert "Traceback" in cli("resume", 1, "--debug").stderr


def test_two_cases_with_one_key_fail_the_run(bench):
    files = spelling_files(one={})
    write("gold.tsv", "a\tfruit\tapple\na\tfruit\tapple")
    with pytest.raises(RunFailed, match="UNIQUE"):
        bench.run("spelling", **files)
    assert (bench.show(1).status, bench.show(1).done) == ("failed", 0)


def test_a_detached_run_returns_at_once_and_reports_a_refusal(bench):
    write("hold", "")
    run = bench.run("spelling", detach=True, hold="hold", **spelling_files(one={}))
    assert run.status == "running"
    Path("hold").unlink()
    wait_until(lambda: bench.show(run).status == "finished")
    with pytest.raises(InputError, match=r"nowhere\.nal: does not exist"):
        bench.run("nal", detach=True, suite="nowhere.nal")


def test_a_name_that_cannot_be_stored_is_refused(bench):
    with pytest.raises(InputError, match=r"'a\\xff' is not UTF-8"):
        bench.run("spelling", label="a\udcff", **spelling_files(one={}))


def test_progress_is_reported_up_to_the_total(bench):
    seen = []
    bench.run("spelling", on_progress=lambda *state: seen.append(state), **spelling_files(one={}))
    assert (seen[0], seen[-1]) == ((1, 0, 5), (1, 5, 5))


def test_provenance_has_the_commit_and_whether_it_was_changed(bench):
    files = spelling_files(one={})
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "files"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    clean = bench.run("spelling", note="first", **files)
    dirty = bench.run("spelling", **spelling_files(one={"a": "x"}))
    assert (clean.provenance.git_commit, clean.provenance.git_dirty) == (commit, False)
    assert dirty.provenance.git_dirty is True
    assert (clean.note, clean.provenance.versions["spelling"]) == ("first", "1.0")
    assert [Path(file.path).name for file in bench.inputs(clean)] == ["gold.tsv", "one.tsv"]
