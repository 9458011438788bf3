"""The view `checklist_examples`, and that it adds up to what the run stored."""

import random
import shutil

import pytest
from support import ROOT, write
from support.checklist import LABELS, function_model, suite_file

from runtally import Workbench

SUMS = """
    SELECT system, grp, count(*) FILTER (failed) AS fails, count(failed) AS counted,
        count(*) AS cases
    FROM (SELECT system, grp, bool_or(failed) AS failed FROM checklist_examples
          WHERE run = {run} GROUP BY system, grp, key)
    GROUP BY ALL"""


def rows(bench, query):
    return [tuple(row) for row in bench.sql(query).rows()]


def assert_adds_up(bench, run):
    stored = [
        (s.system, s.group, *(s.counts[name] for name in ("fails", "counted", "cases")))
        for s in run.metrics
        if s.name == "fail_rate" and s.group != "all"
    ]
    assert any(fails for _, _, fails, *_ in stored)
    assert sorted(rows(bench, SUMS.format(run=run.id))) == sorted(stored)
    examples = sum(len(result.case.detail["inputs"]) for result in bench.cases(run))
    distinct = "count(DISTINCT (system, key, number))"
    query = f"SELECT count(*), {distinct} FROM checklist_examples WHERE run = {run.id}"
    assert rows(bench, query) == [(examples, examples)]


def test_a_row_has_the_example_its_prediction_and_its_score(bench):
    suite = suite_file(
        {"data": ["good", "bad", "broken"], "label": "positive"},
        {"data": [["good", "fine", "bad"]], "type": "INV"},
    )
    answers = {"good": [0, 0.25, 0.75], "fine": [0, 0, 1], "bad": [0.75, 0, 0.25]}
    bench.run("checklist", suite=str(suite), model=function_model(f"{answers}[text]"))
    columns = "grp, number, text, label, prediction, confidence, score, is_original, failed"
    assert rows(bench, f"SELECT {columns} FROM checklist_examples ORDER BY position, number") == [
        ("t1", 1, "good", "positive", "positive", 0.75, 1, False, False),
        ("t1", 1, "bad", "positive", "negative", 0.75, -0.75, False, True),
        ("t1", 1, "broken", "positive", None, None, None, False, None),
        ("t2", 1, "good", None, "positive", 0.75, 1, True, False),
        ("t2", 2, "fine", None, "positive", 1, 1, False, False),
        ("t2", 3, "bad", None, "negative", 0.75, -0.5, False, True),
    ]


def test_pairs_have_two_texts_and_each_example_its_own_label(bench):
    test = {"data": [[["Ann ran.", "Who?"], ["Bo sat.", "Who sat?"]]], "label": ["Ann", "Bo"]}
    bench.run("checklist", suite=str(suite_file(test, task="qa")), model=function_model("'Ann'"))
    query = "SELECT text, second_text, label, failed FROM checklist_examples ORDER BY number"
    assert rows(bench, query) == [
        ("Ann ran.", "Who?", "Ann", False),
        ("Bo sat.", "Who sat?", "Bo", True),
    ]


@pytest.mark.parametrize(
    ("kind", "aggregate", "scores", "failed"),
    [
        ("DIR", "all", [-1, -2, 1], [True, True, False]),
        ("DIR", "variants", [-1, -2, 1], [False, True, False]),
        ("DIR", "all_except_first", [None, -2, -1], [False, False, True]),
        ("MFT", "all_except_first", [-1, 1], [False, False]),
        ("MFT", "all", [0.5], [False]),
        ("MFT", "all", [0], [True]),
    ],
)
def test_an_example_fails_only_if_the_aggregate_counts_it(bench, kind, aggregate, scores, failed):
    write("own.py", f"def score(seen):\n    return {scores}[int(seen.input)]\n")
    texts = [str(number) for number in range(len(scores))]
    suite = suite_file({"data": [texts], "type": kind, "rule": "own:score", "aggregate": aggregate})
    bench.run("checklist", suite=str(suite), model="vader")
    query = "SELECT score, failed FROM checklist_examples ORDER BY number"
    assert rows(bench, query) == list(zip(scores, failed, strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_examples_add_up_to_the_stored_counts(bench, seed):
    rng = random.Random(seed)
    write("own.py", "def score(seen):\n    return [None, -1, 0, 0.5, 2][int(seen.input) % 5]\n")
    rules = [
        "invariant",
        "sentiment_not_down",
        "own:score",
        {"kind": "monotonic", "increasing": True, "tolerance": 0.2},
        {"kind": "equals", "value": "positive", "keep_if_original_pred_not": "neutral"},
    ]
    tests = [
        {
            "data": [rng.sample([*map(str, range(30))], size) for size in (1, 1, 2, 2, 3, 4)],
            "type": rng.choice(["MFT", "INV", "DIR"]),
            "rule": rng.choice(rules),
            "aggregate": rng.choice(["all", "variants", "all_except_first"]),
        }
        for _ in range(40)
    ]
    # Neither model has an answer for 29, and the second gives no probabilities.
    shares = [rng.sample([0.1, 0.3, 0.6], 3) for _ in range(29)]
    names = [rng.choice(LABELS) for _ in range(29)]
    models = [
        f"{name}={function_model(f'{answers}[int(text)]', name)}"
        for name, answers in (("soft", shares), ("hard", names))
    ]
    assert_adds_up(bench, bench.run("checklist", suite=str(suite_file(*tests)), model=models))


def test_examples_give_the_accuracy_of_a_labelled_file(bench):
    write("data.csv", "text,label\ngood,positive\nbad,positive\nawful,negative\n")
    run = bench.run("checklist", suite="data.csv", model="vader")
    right = next(score.counts["correct"] for score in run.metrics if score.name == "accuracy")
    query = "SELECT count(*) FROM checklist_examples WHERE label = prediction"
    assert rows(bench, query) == [(right,)] == [(2,)]


def test_the_run_of_an_old_store_adds_up_there_and_when_imported(bench):
    shutil.copy(ROOT / "tests/store/formats/5.db", bench.path)
    other = Workbench("other.db")
    other.import_(bench.path)
    for store in (bench, other):
        (run,) = (run for run in store.runs() if run.evaluator == "checklist")
        assert_adds_up(store, store.show(run.id))


def test_an_old_store_without_such_runs_has_no_examples(bench):
    shutil.copy(ROOT / "tests/store/formats/1.db", bench.path)
    assert rows(bench, "SELECT count(*) FROM checklist_examples") == [(0,)]
