"""Full disks, damaged files, closed pipes and odd locales."""

import json
import os
import random
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from threading import Event

import pytest
from support import ROOT, RUNTALLY, cli, execute, outcome, spelling_files, without_privileges, write

from runtally import RuntallyError, Workbench
from runtally.plugin.processes import Child

pytestmark = pytest.mark.slow

MANY = {f"k{n}": f"g{n % 3} word{n}" for n in range(6000)}
RUN = ["run", "spelling", "one.tsv", "--gold", "gold.tsv"]


def files_up_to(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def assert_refused(done, status, *words):
    assert done.returncode == status, done.stderr
    assert [word for word in words if word not in done.stderr] == [], done.stderr
    assert "unexpected" not in done.stderr


def test_a_run_that_exceeds_its_quota_is_resumed_whole(bench):
    files = spelling_files(MANY, one={"k9": "x"})
    assert_refused(cli(*RUN, **files_up_to(900_000)), 3, "runs.db", "disk", "resume 1")
    assert execute(bench.path, "PRAGMA integrity_check") == [("ok",)]
    assert outcome(bench, bench.resume(1)) == outcome(bench, bench.run("spelling", **files))


def on_a_small_disk(size, script):
    """Run a script, in which "$0" is runtally, with the store on a file system of its own."""
    small = ["unshare", "-rm", "sh", "-ec"]
    mount = f"mkdir -p disk; mount -t tmpfs -o size={size} none disk"
    if not shutil.which("unshare") or subprocess.run([*small, mount]).returncode:
        pytest.skip("no file system can be mounted here")
    script = f"""{mount}; cp runs.db disk; export RUNTALLY_DB=disk/runs.db; set +e
        {script}; cp disk/runs.db runs.db"""
    return subprocess.run([*small, script, RUNTALLY], capture_output=True, text=True)


def test_a_full_disk_is_named_and_costs_no_stored_run(bench):
    bench.run("spelling", **spelling_files(one={}, two={"a": "x"}))
    spelling_files(MANY, one={})
    script = f"""
        "$0" {" ".join(RUN)}; echo $?; cat /dev/zero > disk/rest 2> /dev/null
        "$0" export 1 --out disk/copy.db; echo $?
        "$0" diff 1 --json; ls -A disk"""
    done = on_a_small_disk("1m", script)
    ran, exported, diff, *left = done.stdout.splitlines()
    assert (ran, exported, json.loads(diff)["summary"]["regressed"]) == ("3", "3", 1)
    assert done.stderr.count("Free some disk space") == 2
    assert "copy.db: " in done.stderr
    assert left == ["rest", "runs.db", "runs.db-work"]
    assert bench.resume(2).done == len(MANY)


@pytest.mark.parametrize("command", ["rm 1 2", "prune --keep 1 --cache --yes"])
def test_on_a_full_disk_the_room_that_removing_asks_for_is_enough(bench, command):
    files = spelling_files(MANY, one={}, two={})
    kept = [outcome(bench, bench.run("spelling", **files)) for _ in range(3)][-1]
    execute(bench.path, "INSERT OR IGNORE INTO cache SELECT 'model', key, '{}' FROM cases")
    before = bench.path.stat().st_size
    script = f"""cat /dev/zero > disk/rest 2> /dev/null
        "$0" {command} 2> said > /dev/null; echo $?; cat said >&2
        truncate -s -$(sed -n 's/.*up to \\([0-9]*\\) MB.*/\\1/p' said)MB disk/rest
        "$0" {command} > /dev/null; echo $?"""
    done = on_a_small_disk("20m", script)
    assert done.stdout.split() == ["3", "0"], done.stderr
    assert [outcome(bench, run) for run in bench.runs()] == [kept]
    assert bench.path.stat().st_size < before / 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_an_error(bench):
    bench.run("spelling", **spelling_files(one={}))
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [RUNTALLY, "show", "1"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert_refused(done, 3, "No space left")
    assert len(done.stderr.splitlines()) == 1


def test_a_read_only_store_refuses_changes_and_says_how_to_go_on(bench):
    bench.run("spelling", **spelling_files(one={}))
    bench.path.chmod(0o444)
    before = bench.path.read_bytes()
    for words in (RUN, ["edit", 1, "--label", "x"], ["rm", 1]):
        assert_refused(cli(*words, before=without_privileges()), 2, "runs.db", "writable")
    assert bench.path.read_bytes() == before


def test_a_damaged_store_gives_an_error_or_an_answer_and_never_a_crash():
    sound = (ROOT / "tests" / "store" / "formats" / "5.db").read_bytes()
    used = [at for at, byte in enumerate(sound) if byte]
    draw, refusals = random.Random(3), set()

    def read_whole(data, copy):
        Path("runs.db").write_bytes(data)
        store = Workbench()
        for run in store.runs():
            run.to_json()
            list(store.cases(run, logs=run.id == 1))
        return Workbench(copy).import_("runs.db")

    assert read_whole(sound, "sound.db")
    for number in range(40):
        data = bytearray(sound)
        for at in draw.sample(used, 2 << number % 6):
            data[at] = draw.randrange(256)
        try:
            read_whole(data if number % 10 else data[: draw.randrange(len(data))], f"{number}.db")
        except RuntallyError as error:
            refusals.add(error.message)
            assert error.where.endswith("runs.db"), error
    assert {"database disk image is malformed", "run 3 is damaged"} <= refusals


def test_a_damaged_cache_changes_no_answer(bench):
    wrong = {f"k{n}": "x" for n in range(0, 900, 7)}
    gold = dict(list(MANY.items())[:900])
    for mistakes in ({}, wrong):
        bench.run("spelling", **spelling_files(gold, one=mistakes))

    def answers():
        return bench.diff(1, 2).to_json(), list(bench.sql("FROM results ORDER BY ALL").rows())

    expected = answers()
    first, second = Path("runs.db-work").glob("*.parquet")
    sound = first.read_bytes()
    flipped = bytes(byte ^ (at == len(sound) // 3) for at, byte in enumerate(sound))
    for data in (b"", sound[:-9], flipped, second.read_bytes()):
        first.write_bytes(data)
        assert answers() == expected
    first.unlink()
    first.mkdir()
    assert answers() == expected
    shutil.rmtree("runs.db-work")
    write("runs.db-work", "a file in the folder's place")
    assert answers() == expected


def test_a_run_that_is_finished_again_after_a_restore_is_not_read_from_the_cache(bench):
    files = spelling_files(one={})
    bench.run("spelling", **files)
    bench.run("spelling", **files)
    shutil.copy(bench.path, "backup.db")
    assert bench.diff(1, 2).gate_failures() == []
    # What resuming the restored run leaves behind, when its system answers otherwise this time.
    with closing(sqlite3.connect("backup.db")) as connection, connection:
        connection.execute("UPDATE results SET status = 'fail' WHERE run_id = 2 AND position > 10")
        connection.execute("UPDATE runs SET finished_at = '2099-01-01T00:00:00.000+00:00'")
    shutil.copy("backup.db", bench.path)
    assert bench.diff(1, 2).summary.regressed == 3


def test_a_damaged_cached_answer_is_asked_for_again(bench):
    write("model.py", "def predict(texts): return [0.9] * len(texts)")
    options = {"suite": "sentiment", "model": "py:model:predict", "revision": "1", "samples": 2}
    first = bench.run("checklist", **options)
    for damaged in ("{", '{"probabiliky": 0.9}'):
        execute(bench.path, "UPDATE cache SET value = ?", damaged)
        assert outcome(bench, bench.run("checklist", **options)) == outcome(bench, first)
        assert not execute(bench.path, "SELECT 1 FROM cache WHERE value = ?", damaged)


def test_a_failed_gate_outweighs_a_closed_pipe(bench):
    for wrong in ({}, {"a": "x"}):
        bench.run("spelling", **spelling_files(one=wrong))
    reader, writer = os.pipe()
    os.close(reader)
    command = [RUNTALLY, "diff", "1", "2", "--fail-on-regression"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, "gate failed: 2:one has 1 regressed\n")


def test_a_closed_pipe_ends_a_command_quietly_and_a_run_is_still_recorded(bench):
    spelling_files(MANY, one={})
    for words in (RUN, ["cases", 1, "--json"], ["cases", 1], ["sql", "FROM results"], ["--help"]):
        reader, writer = os.pipe()
        os.close(reader)
        command = [RUNTALLY, *map(str, words)]
        done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
        os.close(writer)
        assert (done.returncode, done.stderr) == (141, ""), words
    assert bench.show(1).status == "finished"
    execute(bench.path, """UPDATE runs SET warnings = '["one"]'""")
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([RUNTALLY, "show", "1"], stdout=writer, stderr=writer).returncode == 141
    os.close(writer)
    assert subprocess.run(["sh", "-c", '"$0" runs >&- <&-', RUNTALLY]).returncode == 0


def test_the_c_locale_and_a_cyrillic_path_with_spaces_give_the_same_results(bench):
    folder = Path("мои данные 2").absolute()
    bundled = shutil.copytree(ROOT / "evaluators" / "ud" / "bundled", folder / "разбор")
    (bundled / "hasty").rename(bundled / "мой парсер")
    place = {"cwd": folder, "env": os.environ | {"LANG": "C", "LC_ALL": "C"}}
    place["env"] |= {"RUNTALLY_DB": "моя база.db"}
    words = ["--gold", "разбор/gold", "разбор/careful", "разбор/мой парсер", "--label", "ёж"]
    made = cli("run", "ud", *words, "--json", **place)
    assert made.returncode == 0, made.stderr
    usual = bench.run(
        "ud", gold=bundled / "gold", systems=[bundled / "careful", bundled / "мой парсер"]
    )
    assert json.loads(made.stdout)["metrics"] == usual.to_json()["metrics"]
    for words in (["diff", "ёж"], ["export", "ёж", "--format", "html", "--out", "отчёт 1.html"]):
        done = cli(*words, **place)
        assert (done.returncode, done.stderr) == (0, "")
    assert "мой парсер" in (folder / "отчёт 1.html").read_text(encoding="utf-8")
    place["env"] |= {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert_refused(
        cli("run", "ud", "--gold", "разбор/gold", "разбор/careful", **place), 2, "locale"
    )


def test_a_child_with_a_cyrillic_path_gets_a_locale_that_can_name_it(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    for path, locale in (("plain.jar", "C\n"), ("нарс.jar", "C.UTF-8\n")):
        with closing(Child(["sh", "-c", "echo $LC_ALL", path], None, Event())) as child:
            assert child.read_until("\n") == locale
