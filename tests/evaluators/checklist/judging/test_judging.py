import json
from pathlib import Path

import pytest
from support import cli, value_of, write
from support.checklist import function_model, rate, suite_file, verdicts

from runtally import InputError

THREE = {"template": "{x}", "fill": {"x": ["a", "b", "c"]}, "label": "positive"}


def scored(bench, content, form, test=THREE, **header):
    write("p.txt", content)
    return bench.run(
        "checklist", suite=suite_file(test, **header), predictions="p.txt", prediction_format=form
    )


@pytest.mark.parametrize(
    ("form", "content"),
    [
        ("pred_only", "\ufeff2\r\nPOSITIVE\r\n0.0\r\n\r\n"),
        ("softmax", "0 0 1\n.2,.3,.5\n0.5\t0\t0.5"),
        ("binary_conf", "0.9\n7e-1\n0.6\n"),
        ("pred_and_conf", "2 0.9\npos 0.5\n1 1\n"),
        (None, "2 0 0 1\n2 0.4 0.2 0.4\n0 1 0 0\n"),
    ],
)
def test_each_format_of_predictions(bench, form, content):
    assert verdicts(bench, scored(bench, content, form)) == "PPF"


@pytest.mark.parametrize(
    ("form", "content", "message"),
    [
        ("pred_only", "2\n2\n", "has 2 predictions, but the suite has 3"),
        ("pred_only", "2\n2\n2\n2\n", "has 4 predictions"),
        ("pred_only", "2\n3\n2\n", "p.txt:2: the label 3 is not"),
        ("pred_only", "2\n2\nLABEL_1\n", "p.txt:3: .*--label-map"),
        ("softmax", "0 0 1\n0 nan 1\n0 0 1\n", "p.txt:2: nan is not a probability"),
        ("softmax", "0 0 1\n-2 1 4\n0 0 1\n", "not a probability"),
        ("softmax", "0 0 1\n0.5 0.5 0.5\n0 0 1\n", "add up to 1.5"),
        ("softmax", "0 0 1\n0 1\n0 0 1\n", "another number of columns"),
        (None, "0.1 0.1 0.8\n" * 3, "--prediction-format"),
        (None, "2 0.9\n" * 3, "1 probabilities do not fit"),
    ],
)
def test_a_bad_file_of_predictions_is_an_error(bench, form, content, message):
    with pytest.raises(InputError, match=message):
        scored(bench, content, form)


def test_a_test_that_needs_confidences_is_skipped_with_the_reason(bench):
    test = {
        "template": ["ok", "very ok"],
        "type": "DIR",
        "rule": {"kind": "monotonic", "increasing": True},
    }
    run = scored(bench, "2\n2\n", "pred_only", test)
    assert run.warnings == ["t1 was skipped: the rule needs confidences, which p does not give"]
    assert (verdicts(bench, run), value_of(run, "p")) == ("-", None)
    assert verdicts(bench, scored(bench, "2 0.9\n2 0.8\n", "pred_and_conf", test)) == "F"


def test_checklist_s_faulty_rules_are_corrected_unless_frozen(bench):
    pairs = {"template": [["a{n}", "b"], ["a", "c"], ["b", "c"]], "fill": {"n": [1, 2, 3, 4]}}
    test = pairs | {"type": "DIR", "rule": "implication"}
    lines = "\n".join("110" + "010" + "101" + "001")
    run = scored(bench, lines, "pred_only", test, task="pair", labels=["no", "yes"])
    assert verdicts(bench, run) == "FPF-"
    bench.tool("checklist", "freeze", suite="suite.hjson", out="f")
    tests = json.loads(Path("f/tests.json").read_text())
    write("f/tests.json", json.dumps([tests[0] | {"rule": {"kind": "implication"}}]))
    theirs = bench.run("checklist", suite="f", predictions="p.txt", prediction_format="pred_only")
    assert verdicts(bench, theirs) == "FF--"
    asked = {
        "template": ["p{n}", "q"],
        "fill": {"n": [1, 2]},
        "label": "the nurse",
        "rule": "span_equals_label",
    }
    assert verdicts(bench, scored(bench, "A nurse.\nurse\n", None, asked, task="qa")) == "PF"


RULES = """
from runtally.evaluators.checklist import Suite

suite = Suite("own", labels=["negative", "neutral", "positive"])
cases = {"template": ["{x} 1", "{x} 2", "{x} 3"], "fill": {"x": ["a", "b"]}, "type": "DIR"}
same = lambda first, one: None if one is first else one.prediction == first.prediction
sure = lambda one: one.probabilities["positive"] - 0.5
own = lambda level, function: {"kind": "function", "level": level, "function": function}
for name, rule in {
    "example": sure,
    "pair": own("pair", same),
    "case": own("case", lambda case: case[0].tags["x"] == "a"),
    "test": own("test", lambda test: [len(test) == 2, None]),
    "both": {"kind": "all_of", "rules": ["invariant", sure]},
    "either": {"kind": "any_of", "rules": [sure, {"kind": "equals", "value": 0}]},
    "kept": {"kind": "invariant", "keep_if": lambda first: first.input[0] == "b"},
}.items():
    suite.add(name, **cases, rule=rule)
suite.add("most", **cases, rule="invariant", aggregate=lambda s: sum(n > 0 for n in s) >= 2)
suite.add("pred", **cases, rule={"kind": "invariant", "keep_if_original_pred_not": "positive"})
"""


def test_a_user_s_rules_filters_and_aggregates(bench):
    write("own.py", RULES)
    model = function_model("[0.8, 0.1, 0.1] if text == 'b 2' else [0.1, 0.1, 0.8]")
    run = bench.run("checklist", suite="own.py", model=model)
    assert {group: verdicts(bench, run, group) for group in run.groups} == {
        **dict.fromkeys(("example", "pair", "case", "both"), "PF"),
        "test": "P-",
        "either": "PP",
        "kept": "-F",
        "most": "PP",
        "pred": "--",
    }
    assert run.warnings == ["pred is mostly filtered for predict: 0 of 2 cases count"]
    with pytest.raises(InputError, match="cannot be frozen"):
        bench.tool("checklist", "freeze", suite="own.py", out="f")


def test_a_rule_named_in_hjson_is_frozen_by_name(bench):
    write("rules.py", "def short(one):\n    print('noise')\n    return len(one.input) < 2")
    suite = suite_file({"data": ["a", "bb"], "rule": "rules:short"})
    bench.tool("checklist", "freeze", suite=suite, out=".")
    done = cli("run", "checklist", "tests.json", "--model", "vader", "--json")
    assert json.loads(done.stdout)["metrics"][0]["counts"] == {"fails": 1, "counted": 2, "cases": 2}


def test_a_labelled_file_has_accuracy_and_macro_f1_and_its_columns_as_tags(bench):
    rows = ["cat 1,cat,web", "cat 2,cat,web", "dog 3,cat,app", "dog 4,dog,app", "cat 5,owl,web"]
    write("pets.csv", "\n".join(["text,label,source", *rows]))
    model = function_model("text.split()[0]")
    run = bench.run("checklist", suite="pets.csv", model=model)
    assert value_of(run, "predict", name="accuracy") == 0.6
    assert value_of(run, "predict", name="F1") == pytest.approx((4 / 6 + 2 / 3 + 0) / 3)
    *_, table = bench.breakdowns(run)["predict"]
    assert [(f.key, f.values["fail_rate"]) for f in table.findings] == [
        ("app", 1 / 2),
        ("web", 1 / 3),
    ]
    both = suite_file(
        {"data": "pets.csv"}, {"template": "cat", "label": "dog"}, labels=["cat", "dog", "owl"]
    )
    beside = bench.run("checklist", suite=both, model=model)
    assert {(s.group, s.value) for s in beside.metrics if s.name == "accuracy"} == {
        ("t1", 0.6),
        ("all", 0.6),
    }
    assert rate(beside, "all") == {"fails": 3, "counted": 6, "cases": 6}


@pytest.mark.parametrize(
    ("header", "labels", "predictions", "options"),
    [
        ("text,x", "-1 0 1", "-1 0 1", {"prediction_format": "pred_only"}),
        ("text,x", "1 2 3", "1 2 3", {"prediction_format": "pred_only", "labels": "1,2,3"}),
        ("text1,text2", "duplicate not_duplicate", "0.9 0.1", {"prediction_format": "binary_conf"}),
    ],
)
def test_right_predictions_are_right_however_the_labels_are_named(
    bench, header, labels, predictions, options
):
    write("d.csv", "\n".join([f"{header},label", *(f"a,b,{label}" for label in labels.split())]))
    write("p.txt", predictions.replace(" ", "\n"))
    run = bench.run("checklist", suite="d.csv", predictions="p.txt", **options)
    bench.tool("checklist", "freeze", suite="d.csv", out="f", labels=options.pop("labels", None))
    frozen = bench.run("checklist", suite="f", predictions="p.txt", **options)
    assert value_of(run, "p", name="accuracy") == value_of(frozen, "p", name="accuracy") == 1


def test_labelled_answers_get_squad_s_scores(bench):
    lines = [
        {"context": "c", "question": q, "answers": {"text": ["owl", "the red fox"]}}
        for q in ("Red fox!", "fox")
    ]
    write("qa.jsonl", "\n".join(map(json.dumps, lines)))
    run = bench.run("checklist", suite="qa.jsonl", model=function_model("text[1]"))
    assert [value_of(run, "predict", name=name) for name in ("accuracy", "F1")] == pytest.approx(
        [0.5, 5 / 6]
    )


@pytest.mark.parametrize(
    ("limit", "body", "status"),
    [
        ("34%", "0 if text == 'a' else 2", 0),
        (0.33, "0 if text == 'a' else 2", 1),
        (1, "1 / 0 if text == 'a' else 2", 1),
        (1, "1 / 0", 1),
    ],
)
def test_a_maximum_failure_rate_gates_the_exit_status(limit, body, status):
    suite = suite_file(THREE | {"max_fail_rate": limit})
    done = cli("run", "checklist", suite, "--model", function_model(body), "--json")
    assert (done.returncode, len(json.loads(done.stdout)["gate_failures"])) == (status, status)
    assert ("gate failed: on t1" in done.stderr) == bool(status)


def test_the_matrix_and_the_worst_cases_with_their_changed_words(bench):
    test = {"capability": "ner", "data": ["Anna is mild", "Anna is wild", "Anna is calm"]}
    suite = suite_file(
        test | {"perturb": {"kind": "replace", "words": [["Anna", "[b]Zoë"]]}}, THREE
    )
    model = function_model(
        "0.9 if 'Anna' in text else {'mild': 0.3, 'wild': 0.0}.get(text[-4:], 0.9)"
    )
    shown = cli("run", "checklist", suite, "--model", model).stdout
    assert "NER predict 66.7% [20-94]" in " ".join(shown.split())
    worst = list(bench.cases(1, status="fail", worst_first=True))
    assert [result.case.name for result in worst] == ["Anna is wild", "Anna is mild"]
    full = cli("cases", "1", "--case", worst[0].case.key).stdout
    assert "[-Anna-]{+[b]Zoë+} is wild" in full
    assert "predict: positive" in full and "✗ predict: negative" in full
    assert "Anna is wild" in cli("cases", "1", "--worst", "--limit", "1").stdout


def test_samples_and_only_keep_their_places_in_a_file_of_predictions(bench):
    suite = suite_file(
        THREE, {"template": "{x}", "fill": {"x": [*"012012"]}, "label": "{x}", "product": False}
    )
    write("p.txt", "\n".join("000012012"))
    run = bench.run(
        "checklist",
        suite=suite,
        predictions="p.txt",
        prediction_format="pred_only",
        only="t2",
        samples=4,
    )
    assert verdicts(bench, run) == "PPPP"


@pytest.mark.parametrize("slip", ["positive.", "\N{FULLWIDTH LATIN SMALL LETTER P}ositive"])
def test_a_label_spelt_two_ways_is_not_two_classes(bench, slip):
    write("data.csv", f"text,label\nGood,positive\nFine,{slip}\nBad,negative\n")
    with pytest.raises(InputError, match="look like one"):
        bench.run("checklist", suite="data.csv", model="vader")
    with pytest.raises(InputError, match="differ only in case or signs"):
        scored(bench, "0\n0\n0\n", "pred_only", THREE | {"label": "C"}, labels=["C", "C++"])


def test_a_rate_that_equals_its_limit_passes_the_gate(bench):
    test = {"template": "{n}", "fill": {"n": [*map(str, range(1000))]}, "label": "positive"}
    suite = suite_file(test | {"max_fail_rate": "2.9%"})
    for wrong, failures in ((29, 0), (30, 1)):
        model = function_model(f"'negative' if int(text) < {wrong} else 'positive'")
        assert len(bench.run("checklist", suite=suite, model=model).gate_failures) == failures


def test_samples_are_drawn_with_the_suite_s_seed(bench):
    test = {"template": "{n}", "fill": {"n": [*map(str, range(50))]}, "label": "positive"}
    options = {"suite": suite_file(test, seed=7), "model": "vader", "samples": 5}
    own, same, other = (bench.run("checklist", **options, seed=seed) for seed in (None, 7, 0))
    assert own.layout.signature == same.layout.signature != other.layout.signature
