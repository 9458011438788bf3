"""What is said of a run's failures: their causes, the classes' scores, and the HTML report."""

import random
from html import unescape
from pathlib import Path

import pytest
from scipy.stats import fisher_exact
from support import write
from support.checklist import suite_file

from runtally import InputError

JOBS = ["nurse", "pilot", "baker", "judge"]


def predicted(bench, suite, labels):
    lines = write("m.txt", "\n".join(labels))
    return bench.run("checklist", suite=suite, predictions=lines, prediction_format="pred_only")


def rows(bench, run, of, system="m"):
    (table,) = bench.breakdowns(run, of=of)[system]
    return {finding.key: [*finding.values.values()] for finding in table.findings}


def test_the_filling_that_carries_the_failures_is_named_as_fisher_s_test_says(bench):
    fill = {"job": JOBS, "n": [*map(str, range(10))]}
    test = {"template": "{job} {n}", "fill": fill, "label": "positive"}
    counts = range(2, 11)
    labels = [
        "negative"
        if (job == "nurse" and n < fails) or (job, n) in [("pilot", 9), ("baker", 8)]
        else "positive"
        for fails in counts
        for job in JOBS
        for n in range(10)
    ]
    run = predicted(bench, suite_file(*(test | {"id": f"f{n}"} for n in counts)), labels)
    found = rows(bench, run, "causes")
    # The traits are 4 jobs, 10 numbers, the template and the label.
    beyond_chance = [
        n for n in counts if fisher_exact([[n, 10 - n], [2, 28]], "greater")[1] * 16 <= 0.05
    ]
    assert 0 < len(beyond_chance) < len(counts)
    assert found.keys() == {f"f{n}: {{job}} = nurse" for n in beyond_chance}
    assert found["f9: {job} = nurse"] == [9, 11, 0.9, 2 / 30]
    assert next(iter(rows(bench, run, "job"))) == "nurse"


def test_a_word_and_an_edit_are_named_but_failures_at_random_have_no_cause(bench):
    rng = random.Random(1)
    texts = [" ".join(rng.sample("abcdefghij", 4)) + f" good {n}" for n in range(60)]
    varied = {"data": texts, "perturb": {"kind": "append", "phrases": ["Yes.", "Vile, vile!"]}}
    denied = {"data": [*texts, *(f"not {text[8:]}" for text in texts[:9])], "label": "positive"}
    run = bench.run("checklist", suite=suite_file(varied, denied), model="vader")
    found = rows(bench, run, "causes", "vader")
    assert found['t1: variants adding "Vile, vile!"'] == [60, 60, 1, 0]
    assert found['t2: the word "not"'] == [9, 9, 1, 0]
    suite = suite_file({"data": texts, "label": "positive"})
    run = predicted(bench, suite, rng.choices(["positive", "negative"], k=60))
    with pytest.raises(InputError, match="more often than by chance"):
        rows(bench, run, "causes")


def test_labelled_data_has_a_confusion_matrix_and_each_class_s_scores(bench):
    gold, said = (
        ["cat", "cat", "cat", "dog", "dog", "key"],
        ["cat", "cat", "dog", "dog", "cat", "cat"],
    )
    data = write("d.csv", "text,label\n" + "".join(f"t{n},{one}\n" for n, one in enumerate(gold)))
    run = predicted(bench, data, said)
    assert rows(bench, run, "confusion") == {"cat": [2, 1], "dog": [1, 1], "key": [1, 0]}
    assert rows(bench, run, "classes") == {
        "cat": [3, 4, 2, 2 / 4, 2 / 3, 4 / 7],
        "dog": [2, 2, 1, 1 / 2, 1 / 2, 1 / 2],
        "key": [1, 0, 0, None, 0, 0],
    }
    assert [*rows(bench, run, "mistakes")] == ["cat as dog", "dog as cat", "key as cat"]


def test_each_label_of_a_set_is_a_class(bench):
    data = write("d.tsv", 'text\tlabel\nx\t["a", "b"]\ny\t["b"]\n')
    answers = write("m.tsv", 'id\tpred\n0\t["a"]\n1\t["b", "a"]\n')
    run = bench.run("checklist", suite=data, predictions=answers)
    assert {key: row[:3] for key, row in rows(bench, run, "classes").items()} == {
        "a": [1, 2, 1],
        "b": [2, 1, 1],
    }


def test_the_report_begins_with_the_failed_gates_and_shows_the_predictions(bench):
    gated = {"data": ["Fine <script>"], "max_fail_rate": 0}
    gated |= {"perturb": {"kind": "append", "phrases": ["Oh."]}}
    run = predicted(bench, suite_file(gated), ["positive", "negative"])
    bench.export(run, format="html", out="report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert page.index("On t1, m has a fail_rate of 100.00%, past 0.00%") < page.index("<h2>")
    assert all(
        part in unescape(page) for part in ("<script>{+ Oh.+}", "m: negative", "<details open>")
    )
    kept = predicted(bench, "suite.hjson", ["positive"] * 2)
    bench.export(kept, format="html", out="report.html", force=True)
    assert "passes its 1 gate." in Path("report.html").read_text(encoding="utf-8")
