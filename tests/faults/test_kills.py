"""SIGKILL at seeded moments. With RUNTALLY_KILLS=125, each of eight tests makes that many."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest
from support import ROOT, SUPPORT, execute, outcome, write
from support.killing import run_until
from support.stores import orphans

from runtally import Workbench
from runtally.evaluators.rover import EVALUATOR as ROVER

pytestmark = pytest.mark.slow

UD = ROOT / "evaluators" / "ud" / "bundled"
VOTE = ROVER.demos[0]
BEGINNING = "INSERT INTO systems"
RUNS = {
    "ud": (16, ["--gold", UD / "gold", UD / "careful", UD / "hasty"]),
    "rover": (15, [VOTE["texts"], *VOTE["systems"], "--gold", VOTE["gold"]]),
    "nal": (4, ["--only", "1.0", "1.1", "1.2", "1.5", "2.1", "4.0"]),
    "checklist": (15, ["suite.hjson", "--model", "cmd:./model", "--revision", "1"]),
}


def moments(seed, statements, seconds):
    """Half fall between two SQL statements, often inside a transaction, and half by the clock."""
    draw = random.Random(seed)
    while True:
        yield {"statement": draw.randrange(statements)}
        yield {"seconds": draw.uniform(0, seconds)}


def killed_copies(command, store, count, since=""):
    """Kill a command on so many copies of a store, or on new stores, and yield each one's path."""

    def copy(name):
        return shutil.copy(store, name) if store else name

    extent = run_until(*command, "--db", copy("whole.db"), since=since)
    count, kills = int(os.environ.get("RUNTALLY_KILLS", count)), 0
    for number, moment in enumerate(moments(command[0], *extent)):
        assert number < 20 * count, "the kills keep missing the command"
        if run_until(*command, "--db", copy(f"{number}.db"), since=since, **moment) is None:
            yield f"{number}.db"
            if (kills := kills + 1) == count:
                return


def write_suite(words):
    test = {"id": "t", "template": "{a} {b}", "label": "positive"}
    test["fill"] = {"a": words, "b": [f"n{n}" for n in range(200)]}
    write("suite.hjson", json.dumps({"labels": ["negative", "positive"], "tests": [test]}))
    Path(write("model", f"#!/bin/sh\nexec python3 -S '{SUPPORT / 'line_model.py'}'")).chmod(0o755)


def reopened(path):
    """The store's own reader is the first to meet the journal that was left."""
    bench = Workbench(path)
    runs = bench.runs()
    if Path(path).exists():
        assert execute(path, "PRAGMA integrity_check") == [("ok",)]
        assert not execute(path, "SELECT 1 FROM sqlite_master") or orphans(path) == []
    return bench, runs


def contents(bench):
    return {run.uuid: outcome(bench, run) for run in bench.runs()}


@pytest.mark.parametrize("evaluator", RUNS)
def test_a_killed_run_resumes_to_the_results_of_an_unbroken_one(evaluator, request):
    count, arguments = RUNS[evaluator]
    count = int(os.environ.get("RUNTALLY_KILLS", count))
    if evaluator == "nal":
        request.getfixturevalue("ona")
    write_suite(["good", "bad", "odd"])
    command = ["run", evaluator, *arguments, "--jobs", 2]
    extent = run_until(*command, "--db", "whole.db", since=BEGINNING)
    expected = outcome(Workbench("whole.db"), 1)
    resumed = []
    for number, moment in enumerate(moments(evaluator, *extent)):
        assert number < 20 * count, "the kills keep missing the run"
        run_until(*command, "--db", f"{number}.db", since=BEGINNING, **moment)
        bench, runs = reopened(f"{number}.db")
        if runs and runs[0].status != "finished":
            assert runs[0].status == "interrupted"
            assert runs[0].done == len(list(bench.cases(1)))
            resumed.append(runs[0].done)
            assert bench.resume(1).status == "finished"
        assert not runs or outcome(bench, 1) == expected, moment
        if len(resumed) >= count and len(set(resumed)) > 1:
            break


def test_a_killed_migration_leaves_the_store_whole():
    old = ROOT / "tests" / "store" / "formats" / "1.db"
    shutil.copy(old, "whole.db")
    statements, _ = run_until("runs", "--db", "whole.db")
    expected, torn = contents(Workbench("whole.db")), 0
    for statement in range(0, statements, 2):
        path = Path(shutil.copy(old, f"{statement}.db"))
        run_until("runs", "--db", path, statement=statement)
        journal = Path(f"{path}-journal").exists()
        if not journal and path.read_bytes() != old.read_bytes():
            break  # The migration is over.
        torn += journal
        assert contents(reopened(path)[0]) == expected
    assert torn > 3


def test_a_killed_import_leaves_whole_runs_and_can_be_repeated(bench):
    vote = bench.run("rover", **VOTE)
    bench.decide(vote, [bench.ties(vote)[0] | {"choose": 1}])
    bench.run("ud", gold=UD / "gold", systems=UD / "hasty")
    bench.export(1, 2, format="store", out="both.db")
    expected, held = contents(bench), set()
    for path in killed_copies(["import", "both.db"], None, 20):
        other, runs = reopened(path)
        held.add(len(runs))
        assert contents(other).items() <= expected.items()
        other.import_("both.db")
        assert contents(other) == expected
        assert other.ties(vote.uuid) == bench.ties(vote)
    assert len(held) > 1


def test_decisions_that_are_killed_count_all_or_not_at_all(bench):
    ties = bench.ties(bench.run("rover", **VOTE))
    write("choices.json", json.dumps([tie | {"choose": 1} for tie in ties[:2]]))
    command, left = ["ties", 1, "--apply", "choices.json"], []
    for path in killed_copies(command, bench.path, 6, since="BEGIN IMMEDIATE"):
        left.append(reopened(path)[0].ties(1))
        assert left[-1] in (ties, Workbench("whole.db").ties(1))
    assert len(Workbench("whole.db").ties(1)) == len(ties) - 2
    assert ties in left


def test_a_killed_retry_leaves_the_first_run_alone_and_is_resumed(bench):
    write_suite(["good", "bad", "flaky"])
    write("flaky", "")
    first = outcome(bench, bench.run("checklist", suite="suite.hjson", model="cmd:./model"))
    Path("flaky").unlink()
    resumed = 0
    for path in killed_copies(["retry", 1], bench.path, 8, since=BEGINNING):
        other, runs = reopened(path)
        if runs[0].status == "interrupted":
            resumed += 1
            other.resume(2)
        elif len(runs) == 1:
            other.retry(1)
        assert outcome(other, 1) == first
        assert outcome(other, 2) == outcome(Workbench("whole.db"), 2) != first
    assert resumed


def test_a_killed_prune_leaves_whole_runs_and_can_be_repeated(bench):
    vote = bench.run("rover", **VOTE | {"label": None})
    bench.decide(vote, [bench.ties(vote)[0] | {"choose": 1}])
    for system in ("hasty", "careful", "hasty", "careful"):
        bench.run("ud", gold=UD / "gold", systems=UD / system)
    bench.edit(2, label="paper")
    before, ties, held = contents(bench), bench.ties(vote, queue="all"), set()
    for path in killed_copies(["prune", "--keep", 0, "--yes"], bench.path, 10, "DELETE"):
        other, runs = reopened(path)
        held.add(len(runs))
        assert contents(other).items() <= before.items()
        other.prune(keep=0)
        assert [run.id for run in other.runs()] == [2, 1]
        assert (other.ties(1, queue="all"), orphans(path)) == (ties, [])
        assert execute(path, "PRAGMA freelist_count") == [(0,)]
    assert len(held) > 1
