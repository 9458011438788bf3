"""SIGKILL at seeded moments. RUNTALLY_KILLS=50 tries that many on every evaluator."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest
from support import ROOT, SUPPORT, execute, outcome, write
from support.killing import run_until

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


def reopened(path):
    """The store's own reader is the first to meet the journal that was left."""
    bench = Workbench(path)
    runs = bench.runs()
    if Path(path).exists():
        assert execute(path, "PRAGMA integrity_check") == [("ok",)]
    return bench, runs


def contents(bench):
    return {run.uuid: outcome(bench, run) for run in bench.runs()}


@pytest.mark.parametrize("evaluator", RUNS)
def test_a_killed_run_resumes_to_the_results_of_an_unbroken_one(evaluator, request):
    count, arguments = RUNS[evaluator]
    count = int(os.environ.get("RUNTALLY_KILLS", count))
    if evaluator == "nal":
        request.getfixturevalue("ona")
    test = {"id": "t", "template": "{a} {b}", "label": "positive"}
    test["fill"] = {"a": ["good", "bad", "odd"], "b": [f"n{n}" for n in range(200)]}
    write("suite.hjson", json.dumps({"labels": ["negative", "positive"], "tests": [test]}))
    Path(write("model", f"#!/bin/sh\nexec python3 -S '{SUPPORT / 'line_model.py'}'")).chmod(0o755)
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
    statements, _ = run_until("import", "both.db", "--db", "whole.db")
    for statement in random.Random(1).sample(range(statements), 20):
        run_until("import", "both.db", "--db", f"{statement}.db", statement=statement)
        other, runs = reopened(f"{statement}.db")
        held.add(len(runs))
        assert contents(other).items() <= expected.items()
        other.import_("both.db")
        assert contents(other) == expected
        assert other.ties(vote.uuid) == bench.ties(vote)
    assert held == {0, 1, 2}


def test_decisions_that_are_killed_count_all_or_not_at_all(bench):
    ties = bench.ties(bench.run("rover", **VOTE))
    write("choices.json", json.dumps([tie | {"choose": 1} for tie in ties[:2]]))
    command = ["ties", 1, "--apply", "choices.json", "--db"]
    statements, _ = run_until(*command, shutil.copy(bench.path, "whole.db"))
    assert len(Workbench("whole.db").ties(1)) == len(ties) - 2
    for statement in range(statements - 4, statements):  # The last is the commit.
        run_until(*command, shutil.copy(bench.path, f"{statement}.db"), statement=statement)
        assert reopened(f"{statement}.db")[0].ties(1) == ties
