"""Command lines, stores and queries that could be taken for something that they are not."""

import json
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from support import RUNTALLY, cli, spelling_files, wait_until

from runtally import StoreError, Workbench


@pytest.mark.parametrize(
    "words",
    [
        "run spelling one.tsv --gold gold.tsv --gold one.tsv",
        "run spelling one.tsv --gold gold.tsv --label a --label=b",
        "diff 1 --group fruit --group tool",
        "edit 1 --baseline --no-baseline",
        "--db a.db --db b.db runs",
        "--db a.db runs --db b.db",
    ],
)
def test_an_option_that_takes_one_value_is_refused_when_given_twice(bench, words):
    bench.run("spelling", **spelling_files(one={}, two={}))
    done = cli(*words.split())
    assert (done.returncode, "is given more than once" in done.stderr) == (2, True)
    assert len(bench.runs()) == 1


@pytest.mark.parametrize("lost", [1, 100, 5000])
def test_a_store_that_was_cut_short_is_refused_however_it_is_named(bench, lost):
    bench.export(bench.run("spelling", **spelling_files(one={})), format="store", out="whole.db")
    Path("cut.db").write_bytes(Path("whole.db").read_bytes()[:-lost])
    other = Workbench("other.db")
    for reading in (other.import_, other.show, lambda file: Workbench(file).runs()):
        with pytest.raises(StoreError, match="cut short"):
            reading("cut.db")
    assert other.runs() == []


def test_a_label_means_the_run_that_began_last(bench):
    colleague = Workbench("colleague.db")
    colleague.run("spelling", label="best", **spelling_files(one={"a": "x"}))
    mine = bench.run("spelling", label="best", **spelling_files(one={}))
    bench.import_("colleague.db")
    assert bench.show("best").uuid == mine.uuid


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


def test_times_in_sql_are_timestamps_in_utc(bench, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    run = bench.run("spelling", **spelling_files(one={}))
    day = run.started_at[:10]
    query = f"""SELECT started_at, started_at > '{day} 23:59:59.9999' AS late,
                    started_at > now() - INTERVAL 1 DAY AS recent, hour(started_at) AS hour
                FROM runs WHERE finished_at >= started_at"""
    found = json.loads(cli("sql", query, "--json").stdout)
    started = datetime.fromisoformat(run.started_at)
    assert datetime.fromisoformat(found.pop("started_at")) == started
    assert found == {"late": False, "recent": True, "hour": started.hour}


def test_what_is_printed_holds_no_control_codes(bench):
    gold = {"a": "red\x1b[31m\x9b2J word"}
    bench.run("spelling", **spelling_files(gold, one={}))
    assert "red␛[31m" in cli("table", 1, "--format", "csv").stdout
    printed = cli("cases", 1, "--json").stdout
    assert "\x9b" not in printed
    assert json.loads(printed)["group"] == "red\x1b[31m\x9b2J"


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
