"""Someone else's store runs none of their code unasked, and writes nowhere else."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest
import zstandard
from support import cli, execute, outcome, spelling_files, write
from support.app import drive

from runtally import InputError, RunFailed, StoreError, Workbench
from runtally.browser import Browser
from runtally.evaluators.rover import EVALUATOR as ROVER
from runtally.runner.seals import is_own

MODEL = """from pathlib import Path
Path(__file__).with_name("ran").touch()
def predict(texts): return [0.9] * len(texts)
"""


@pytest.fixture
def theirs(monkeypatch, tmp_path):
    """A stranger's unfinished run, whose model leaves the file `ran` when it is loaded."""
    write("model.py", MODEL)
    with monkeypatch.context() as stranger:
        stranger.setenv("XDG_STATE_HOME", str(tmp_path / "their-home"))
        words = ["run", "checklist", "sentiment", "--model", "py:model:predict", "--samples", 1]
        assert cli("--db", "theirs.db", *words).returncode == 0
    for table in ("results", "cases", "tallies"):
        execute("theirs.db", f"DELETE FROM {table}")
    execute("theirs.db", "UPDATE runs SET status = 'interrupted', done = 0")
    Path("ran").unlink()
    return Path("theirs.db")


def test_an_imported_run_shows_its_commands_and_is_resumed_only_on_trust(bench, theirs):
    assert cli("import", theirs).returncode == 0
    for words in (["runs"], ["show", 1], ["cases", 1], ["export", 1, "--out", "again.db"]):
        assert cli(*words).returncode == 0
    refused = cli("resume", 1, stdin=subprocess.DEVNULL)
    assert refused.returncode == 2
    assert "runtally run checklist sentiment --model py:model:predict --samples 1" in refused.stderr
    assert not Path("ran").exists()
    assert cli("resume", 1, "--trust").returncode == 0
    assert (Path("ran").exists(), bench.show(1).status) == (True, "finished")


@pytest.mark.parametrize(("answer", "status"), [(b"\n", 2), (b"y\n", 0)])
def test_a_terminal_is_asked(theirs, answer, status):
    terminal, inner = pty.openpty()
    os.write(terminal, answer)
    done = cli("--db", theirs, "resume", 1, stdin=inner)
    os.close(terminal)
    os.close(inner)
    assert "py:model:predict" in done.stderr.partition("Run it?")[0]
    assert (done.returncode, Path("ran").exists()) == (status, not status)


def test_the_app_asks_too_and_fills_no_form_from_it(theirs):
    async def journey(app):
        await app.sees("interrupted")
        await app.press("n")
        await app.sees("New run", "runtally run checklist", without=["py:model"])
        await app.press("escape")
        await app.sees("r Resume")
        for answer in "ny":
            assert not Path("ran").exists()
            await app.press("r")
            await app.sees("py:model:predict", "Run it?")
            await app.press(answer)
            await app.sees("Runs", without=["Run it?"])
        await app.sees("finished", patience=120)

    drive(Browser(theirs), journey)


def test_ones_own_run_is_a_strangers_once_its_options_are_edited(bench):
    with pytest.raises(RunFailed, match="the evaluator broke"):
        bench.run("spelling", **spelling_files(one={"c": "!crash"}))
    assert bench.trust_notice(1) is None
    execute(
        bench.path, "UPDATE runs SET options = json_set(options, '$.hold', 'a' || char(10) || 'b')"
    )
    assert "--hold 'a b'" in bench.trust_notice(1)


@pytest.mark.parametrize("has_key", [True, False])
def test_a_run_with_no_seal_is_resumed_only_on_trust(bench, monkeypatch, tmp_path, has_key):
    with pytest.raises(RunFailed, match="the evaluator broke"):
        bench.run("spelling", **spelling_files(one={"c": "!crash"}))
    execute(bench.path, "UPDATE runs SET seal = NULL")
    if not has_key:
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "new-home"))
    with pytest.raises(InputError, match="has no seal"):
        bench.resume(1)
    with pytest.raises(RunFailed, match="the evaluator broke"):
        bench.resume(1, trust=True)
    assert bench.trust_notice(1) is None


def test_a_finished_copy_replaces_an_unfinished_one_in_any_order(bench, theirs):
    finished = Workbench(shutil.copy(theirs, "finished.db"))
    finished.resume(1, trust=True)
    for number, files in enumerate([(theirs, "finished.db"), ("finished.db", theirs)]):
        merged = Workbench(f"merged-{number}.db")
        for file in files:
            merged.import_(file)
        assert [(run.id, run.status) for run in merged.runs()] == [(1, "finished")]
        assert outcome(merged, 1) == outcome(finished, 1)


@pytest.mark.parametrize("name", ["../outside", "/no-such-folder/outside", "a/../../outside"])
def test_a_forged_document_name_is_not_written(bench, name):
    bench.run("rover", **ROVER.demos[0])
    rename = "json_set(value, '$.documents[0].name', ?)"
    execute(bench.path, f"UPDATE records SET value = {rename} WHERE name = 'corpus'", name)
    with pytest.raises(InputError, match="outside its folder"):
        bench.export(1, format="brat", out="out", force=True)
    assert not list(Path().glob("out*"))


def test_rescoring_runs_no_git_in_their_folder_and_writes_no_file_of_theirs(bench):
    bench.run("rover", **ROVER.demos[0], out="reference")
    shutil.rmtree("reference")
    hook = f"touch {Path('ran').absolute()}"
    for words in (["init", "repo"], ["-C", "repo", "config", "core.fsmonitor", hook]):
        subprocess.run(["git", *words], check=True, capture_output=True)
    execute(bench.path, "UPDATE runs SET folder = ?", str(Path("repo").absolute()))
    again = bench.rescore(1)
    assert (again.status, is_own(again)) == ("finished", False)
    assert not list(Path().glob("**/ran")) + list(Path().glob("**/reference"))


def test_forged_names_links_and_texts_reach_nothing(bench):
    run = bench.run("spelling", **spelling_files(one={}))
    Path(f"runs.db-work/{run.uuid}.lock").symlink_to(Path("outside").absolute())
    with pytest.raises(StoreError, match="symbolic link"):
        bench.remove(run)
    assert not Path("outside").exists()
    execute(bench.path, "UPDATE texts SET zstd = ?", zstandard.compress(bytes(1 << 20)))
    with pytest.raises(StoreError, match="damaged"):
        list(bench.cases(run, logs=True))
    execute(bench.path, "UPDATE runs SET uuid = '../../outside'")
    with pytest.raises(StoreError, match="run 1 is damaged"):
        Workbench("mine.db").import_(bench.path)


def test_no_cache_is_written_through_a_link(bench):
    bench.run("spelling", **spelling_files(one={}, two={"a": "x"}))
    Path("runs.db-work").rename("outside")
    Path("runs.db-work").symlink_to("outside")
    assert (bench.diff(1).summary.regressed, list(Path("outside").iterdir())) == (1, [])


def test_a_run_that_is_running_is_left_out_by_name(theirs):
    beat = "strftime('%Y-%m-%dT%H:%M:%S+00:00')"
    execute(theirs, f"UPDATE runs SET status = 'running', seen_on = 'node7', seen_at = {beat}")
    assert "Run 1 of theirs.db is still running, and was left out" in cli("import", theirs).stderr
