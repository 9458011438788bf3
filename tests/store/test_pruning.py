"""`runtally prune` and `rm`: what goes, what stays, and the space that comes back."""

import json
import os
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import pytest
from support import ROOT, RUNTALLY, cli, execute, outcome, spelling_files, wait_until, write
from support.app import drive
from support.stores import orphans

from runtally import InputError
from runtally.browser import Browser

VOTE = ROOT / "evaluators" / "rover" / "bundled"


def make_runs(bench, *labels):
    """Make a run for each label, the first as many days ago as there are labels."""
    files = spelling_files(one={"a": "x"})
    for days, label in zip(range(len(labels), 0, -1), labels, strict=True):
        run = bench.run("spelling", **files, label=label)
        began = datetime.now(UTC) - timedelta(days=days, hours=1)
        execute(
            bench.path, "UPDATE runs SET started_at = ? WHERE id = ?", began.isoformat(), run.id
        )


def left(bench):
    return sorted(run.id for run in bench.runs())


@pytest.mark.parametrize(
    ("rule", "going"),
    [
        ({"keep": 2}, [2, 1]),
        ({"keep": 0}, [4, 3, 2, 1]),
        ({"older_than": "2d"}, [3, 2, 1]),
        ({"older_than": "60h"}, [2, 1]),
        ({"older_than": "1w"}, []),
        ({"older_than": 2, "keep": 3}, [1]),
        ({}, []),
    ],
)
def test_runs_go_by_age_and_by_count(bench, rule, going):
    make_runs(bench, "", "", "", "")
    assert [run.id for run in bench.prune(**rule, dry_run=True).runs] == going
    assert left(bench) == [1, 2, 3, 4]
    assert [run.id for run in bench.prune(**rule).runs] == going
    assert left(bench) == sorted({1, 2, 3, 4} - set(going))
    assert orphans(bench.path) == []


def test_baselines_labels_and_decisions_are_spared(bench):
    make_runs(bench, "", "paper", "")
    bench.edit(1, baseline=True)
    systems = [VOTE / name for name in ("lexique", "neuronal", "regles")]
    vote = bench.run("rover", texts=VOTE / "textes", systems=systems)
    bench.decide(vote, [bench.ties(vote)[0] | {"choose": 1}])
    before = bench.ties(vote, queue="all"), outcome(bench, vote)
    pruned = bench.prune(keep=0)
    assert pruned.spared == {"baseline": [1], "labelled": [2], "decisions": [4]}
    assert left(bench) == [1, 2, 4]
    assert (bench.ties(vote, queue="all"), outcome(bench, vote)) == before


def test_a_jobs_runs_are_thinned_out_only_by_name_and_its_last_good_run_stays(bench):
    make_runs(bench, "nightly", "paper", "", "nightly", "nightly", "nightly")
    execute(bench.path, "UPDATE runs SET status = 'failed' WHERE id = 6")
    assert "add --label NAME" in cli("prune", "--keep", 1, "--dry-run").stdout
    bench.prune(keep=0, label="nightly")
    assert left(bench) == [2, 3, 5, 6]


def test_each_evaluator_keeps_its_newest_run_with_a_shared_label(bench):
    make_runs(bench, "night", "night", "night")
    execute(bench.path, "UPDATE runs SET evaluator = 'other' WHERE id = 3")
    bench.prune(keep=0, label="night")
    assert left(bench) == [2, 3]


def test_failed_runs_do_not_push_out_a_finished_one(bench):
    make_runs(bench, "", "", "", "")
    execute(bench.path, "UPDATE runs SET status = 'failed' WHERE id IN (1, 3, 4)")
    bench.prune(keep=1)
    assert left(bench) == [2, 3, 4]


def test_only_what_was_shown_goes_and_not_a_run_that_was_labelled_since(bench):
    make_runs(bench, "", "")
    planned = bench.prune(keep=0, dry_run=True)
    bench.edit(1, label="paper")
    make_runs(bench, "")
    assert bench.carry_out(planned).to_json()["removed"] == [2]
    assert left(bench) == [1, 3]


def test_without_a_terminal_it_shows_the_runs_and_deletes_only_with_yes(bench):
    make_runs(bench, "", "", "")
    asked = cli("prune", "--keep", 1)
    assert (asked.returncode, left(bench)) == (2, [1, 2, 3])
    assert "This deletes 2 spelling runs" in asked.stdout and "--yes" in asked.stderr
    assert json.loads(cli("prune", "--keep", 1, "--yes", "--json").stdout)["removed"] == [2, 1]
    assert left(bench) == [3]


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ({"older_than": "3m"}, "not an age"),
        ({"older_than": -1}, "not an age"),
        ({"older_than": timedelta(days=-1)}, "not an age"),
        ({"keep": -1}, "0 or more"),
        ({"keep": 0, "label": "nihgtly"}, "Did you mean 'nightly'"),
        ({"keep": 0, "label": ""}, "no run has the label"),
        ({"evaluator": "spelling"}, "Add --older-than or --keep"),
    ],
)
def test_a_bad_rule_deletes_nothing(bench, rule, complaint):
    make_runs(bench, "nightly", "")
    with pytest.raises(InputError, match=complaint):
        bench.prune(**rule)
    assert left(bench) == [1, 2]


def test_the_file_shrinks_and_the_caches_go_when_asked(bench):
    files = spelling_files({f"k{n}": f"g w{n}" for n in range(3000)}, one={}, two={"k1": "x"})
    for run in (bench.run("spelling", **files) for _ in range(2)):
        assert bench.diff(run).summary.regressed == 1
    execute(bench.path, "INSERT INTO cache VALUES ('model', 'text', '{}')")
    work, size = Path("runs.db-work"), bench.path.stat().st_size
    write(work / f"{uuid4()}.results.parquet", "of a run that is gone")
    os.utime(write(work / ".1.partial", "half written"), (0, 0))
    starting = Path(write(work / f"{uuid4()}.lock", ""))
    assert bench.prune(keep=1).freed > size - bench.path.stat().st_size > size / 4
    assert {file.name[:36] for file in work.iterdir()} == {bench.show(2).uuid, starting.stem}
    assert bench.prune(cache=True).answers == 1
    assert (list(work.iterdir()), execute(bench.path, "SELECT * FROM cache")) == ([starting], [])


def test_an_older_store_is_rewritten_once_so_that_it_shrinks_in_place():
    old = Browser(shutil.copy(ROOT / "tests" / "store" / "formats" / "5.db", "old.db"))
    others = old.runs()
    before = [outcome(old, run) for run in others]
    old.remove(old.run("spelling", **spelling_files({f"k{n}": "g w" for n in range(999)}, one={})))
    assert execute(old.path, "SELECT * FROM pragma_auto_vacuum, pragma_freelist_count") == [(2, 0)]
    assert [outcome(old, run) for run in others] == before


def test_a_run_that_is_pruned_while_it_is_read_gives_no_part_of_its_results(bench):
    run = bench.run("spelling", **spelling_files({f"k{n}": "g w" for n in range(2500)}, one={}))
    results = bench.cases(run)
    next(results)
    bench.prune(keep=0)
    with pytest.raises(InputError, match="removed meanwhile"):
        list(results)


@pytest.mark.slow
def test_a_running_run_is_spared(bench):
    spelling_files(one={})
    command = [RUNTALLY, "run", "spelling", "one.tsv", "--gold", "gold.tsv", "--hold", "hold"]
    write("hold", "")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        wait_until(bench.runs)
        spared = bench.prune(keep=0).spared
        Path("hold").unlink()
    assert (spared, process.returncode, left(bench)) == ({"running": [1]}, 0, [1])


def test_the_app_shows_what_would_go_before_it_deletes(bench):
    make_runs(bench, "", "paper", "")

    async def journey(app):
        await app.sees("3 runs")
        await app.press("P", "1", "enter")
        await app.sees("This deletes 1 spelling run")
        assert left(bench) == [1, 2, 3]
        await app.press("y")
        await app.sees("2 runs")

    drive(bench, journey)
    assert left(bench) == [2, 3]
