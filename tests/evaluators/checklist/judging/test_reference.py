"""Against CheckList 0.0.11's own verdicts and outputs, as the reference data recorded them."""

import json
import shutil
from pathlib import Path

import pytest
from support import write
from support.checklist import rate, verdicts

from runtally import InputError
from runtally.evaluators.checklist import Suite
from runtally.evaluators.checklist.generation.perturb import contractions
from runtally.evaluators.checklist.judging.verdicts import Judge
from runtally.evaluators.checklist.shapes import LoadedSuite, Prediction
from runtally.evaluators.checklist.shapes import Test as Behaviour
from runtally.evaluators.checklist.shapes import TestCase as SuiteCase

# CheckList's faults, with what we give instead.
CORRECTED = {
    "a hour thing": "an hour thing",
    "an university thing": "a university thing",
    "She is gone and he cannot go.": "She has gone and he cannot go.",
}


@pytest.fixture
def data(shared_data):
    return shared_data / "checklist"


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def agrees(bench, run, expected):
    for test, recorded in expected.items():
        assert verdicts(bench, run, test) == recorded["verdicts"], test
        counts = {name: recorded[name] or 0 for name in ("fails", "counted", "cases")}
        assert rate(run, test) == counts


@pytest.mark.parametrize("suite", ["sentiment", "qqp", "squad"])
def test_every_verdict_on_the_released_suites(bench, data, suite):
    for name, expected in load(data / suite / "expected.json").items():
        options = {"predictions": data / suite / name, "prediction_format": expected["format"]}
        agrees(bench, bench.run("checklist", suite=data / suite, **options), expected["tests"])


def test_vader_itself_and_the_neutral_band(bench, data):
    suite, expected = data / "sentiment", load(data / "sentiment/expected.json")
    agrees(
        bench,
        bench.run("checklist", suite=suite, model="vader"),
        expected["pred_vader.txt"]["tests"],
    )
    raw = {"predictions": suite / "p_positive_distilbert.txt", "prediction_format": "binary_conf"}
    run = bench.run("checklist", suite=suite, **raw)
    agrees(bench, run, expected["pred_distilbert.txt"]["tests"])
    assert "sentiment-15 is mostly filtered for p_positive_distilbert: 2 of 100" in str(
        run.warnings
    )
    assert "sentiment-10 has 8 cases of 500 that cannot fail" in str(run.warnings)


def test_the_released_suites_faults_and_fairness_show(bench, data):
    options = {"predictions": data / "qqp/pred_stsb.txt", "prediction_format": "binary_conf"}
    run = bench.run("checklist", suite=data / "qqp", only=["qqp-07", "qqp-40"], **options)
    assert run.warnings[0].startswith("qqp-07 cannot fail")
    expected = load(data / "qqp/expected.json")["pred_stsb.txt"]["tests"]
    assert verdicts(bench, run, "qqp-40") == expected["qqp-40"]["verdicts"]
    answers = data / "squad/pred_paper_bert.txt"
    run = bench.run("checklist", suite=data / "squad", predictions=answers, only="fairness")
    (table,) = bench.breakdowns(run, by="meta1")["pred_paper_bert"]
    assert [(f.key, f.values["fails"]) for f in table.findings] == [("woman", 152), ("man", 86)]


def test_the_corrected_span_rule_gives_the_same_verdicts(bench, data):
    tests = (data / "squad/tests.json").read_text()
    write("ours/tests.json", tests.replace("span_equals_label", "answer_equals_label"))
    shutil.copy(data / "squad/cases.jsonl", "ours")
    expected = load(data / "squad/expected.json")["pred_paper_bert.txt"]["tests"]
    only = [test["id"] for test in json.loads(tests) if test["rule"]["kind"] == "span_equals_label"]
    run = bench.run(
        "checklist", suite="ours", predictions=data / "squad/pred_paper_bert.txt", only=only
    )
    agrees(bench, run, {test: expected[test] for test in only})


def test_rule_edge_cases(data):
    for case in load(data / "conformance.json")["rules"]:
        found = [
            Prediction(label, sure[label], sure)
            if isinstance(sure, list)
            else Prediction(label, sure)
            for label, sure in zip(case["preds"], case["confs"], strict=True)
        ]
        test = Behaviour("t", "t", "", "INV", case["rule"], case["aggregate"], list)
        examiner = Judge(test, LoadedSuite("", "text", "abc"), Path())
        (verdict,) = examiner.judge([(SuiteCase(["x"] * len(found), case.get("label")), found)])
        assert list(verdict.scores) == case["per_example"], case["note"]
        assert {True: "P", False: "F", None: "-"}[verdict.passed] == case["verdict"]


def test_templates(data):
    for case in load(data / "conformance.json")["templates"]:
        options = dict(case["options"])
        options.pop("meta", None)
        task = {"tuple": "pair", "dict": "qa"}.get(case["container"], "text")
        suite = Suite("s", task=task, labels=[] if task == "qa" else ["a", "b", "c"])
        label = options.pop("labels", None)
        suite.add("t", template=case["template"], fill=case["fill"], label=label, **options)
        if "error" in case:
            with pytest.raises(InputError, match="lexicon"):
                list(suite.cases("t"))
            continue
        made, output = list(suite.cases("t")), case["output"]
        whole = case["container"] == "list" and "unroll" not in options
        ours = [
            [
                one["inputs"] if whole else one["inputs"][0],
                one.get("label"),
                one["meta"] if "meta" in output else None,
            ]
            for one in made
        ]
        theirs = [
            [list(item.values()) if isinstance(item, dict) else CORRECTED.get(str(item), item)]
            + [output[key][number] if key in output else None for key in ("labels", "meta")]
            for number, item in enumerate(output["data"])
        ]
        assert len(ours) == len(theirs) and all(item in ours for item in theirs), case


def test_contractions(data):
    functions = {"expand_contractions": contractions.expand, "contract": contractions.contract}
    for case in load(data / "conformance.json")["perturbations"]:
        ours = functions.get(case["function"], contractions.contractions)(case["input"])
        theirs = case["output"]
        if case["input"] == "This is not" and case["function"] != "expand_contractions":
            # CheckList contracts only before a space.
            theirs = "This isn't" if case["function"] == "contract" else ["This isn't"]
        assert ours == (
            [CORRECTED.get(text, text) for text in theirs]
            if isinstance(theirs, list)
            else CORRECTED.get(theirs, theirs)
        )
