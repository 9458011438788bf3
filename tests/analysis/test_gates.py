"""A gate passes only on evidence: what the base had must have been run again."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import GOLD, cli, spelling_files
from support.checklist import function_model, suite_file

GATES = [
    "--fail-on-regression",
    "--fail-on-significant-drop",
    "--min=accuracy=0.5",
    "--max-drop=accuracy=50",
    "--fail-on-change",
]
PLAIN = {"template": "The {x} was good.", "fill": {"x": list("abcd")}, "label": "positive"}


@pytest.mark.parametrize("gate", GATES)
def test_a_run_of_some_of_the_cases_fails_unless_that_is_allowed(bench, gate):
    bench.run("spelling", **spelling_files(one={}))
    bench.run("spelling", **spelling_files({key: GOLD[key] for key in "ac"}, one={}))
    done = cli("diff", 1, 2, gate)
    assert (done.returncode, "2:one lacks 3 of the cases of 1:one" in done.stderr) == (1, True)
    assert cli("diff", 1, 2, gate, "--allow-missing").returncode == 0
    assert cli("diff", 2, 1, gate).returncode == 0


def test_a_missing_system_fails_unless_the_others_are_picked(bench):
    bench.run("spelling", **spelling_files(one={}, two={}))
    bench.run("spelling", **spelling_files(one={}))
    assert bench.diff(1, 2).gate_failures() == ["run 2 lacks the system two of run 1"]
    for passing in ((1, "2:one"), ("1:one", 2), (2, 1), (1,)):
        assert bench.diff(*passing).gate_failures() == []


def test_a_pass_that_became_a_skip_fails_the_regression_gate(bench):
    bench.run("spelling", **spelling_files(one={}))
    bench.run("spelling", **spelling_files(one={"c": "!skip"}))
    assert bench.diff(1, 2).gate_failures() == ["2:one skipped 1 of the cases that 1:one passed"]


def test_a_group_whose_cases_were_all_edited_fails(bench):
    bench.run("spelling", **spelling_files(one={}))
    bench.run("spelling", **spelling_files(GOLD | {"a": "fruit x", "b": "fruit y"}, one={}))
    assert bench.diff(1, 2).gate_failures() == [
        "2:one has no result to compare with 1:one in fruit"
    ]


@pytest.mark.parametrize("significant", [False, True])
def test_a_test_that_the_new_model_cannot_take_fails(bench, significant):
    thanks = {"kind": "append", "phrases": ["Thanks!"]}
    directional = {"type": "DIR", "perturb": thanks, "rule": "sentiment_not_down"}
    suite = suite_file(
        PLAIN,
        {"template": "{first_name} found it good.", "samples": 5} | directional,
        labels=["negative", "positive"],
    )
    for name, answer in (("old", "[0.1, 0.9]"), ("new", "'positive'")):
        bench.run("checklist", suite=suite, model="m=" + function_model(answer, name))
    failures = bench.diff(1, 2).gate_failures(significant=significant)
    assert "2:m has no result to compare with 1:m in t2" in failures


@pytest.mark.parametrize("evasion", ["'positive'", "{'error': 'no'} if '!' in text else [0, 1]"])
def test_a_model_does_not_win_by_the_test_that_it_cannot_take(bench, evasion):
    thanks = {"kind": "append", "phrases": ["Thanks!"]}
    directional = {"type": "DIR", "perturb": thanks, "rule": "sentiment_not_down"}
    suite = suite_file(
        PLAIN,
        {"template": "{first_name} found it good.", "samples": 20} | directional,
        labels=["negative", "positive"],
    )
    answers = {"takes": "[0.9, 0.1] if '!' in text else [0.1, 0.9]", "evades": evasion}
    models = [f"{name}={function_model(answer, name)}" for name, answer in answers.items()]
    run = bench.run("checklist", suite=suite, model=models)
    diff = bench.diff(run)
    assert (diff.pairs[0].overall.delta, diff.pairs[0].overall.verdict) == (0, None)
    assert any("evades has no verdict in t2" in warning for warning in diff.warnings)
    assert {row.system: row.rank for row in bench.table(run).standings} == {
        "takes": 1,
        "evades": None,
    }


def test_a_model_does_not_win_by_errors_on_the_hard_cases(bench):
    texts = [f"{kind} {n}" for kind in ("easy", "hard") for n in range(15)]
    suite = suite_file({"data": texts, "label": "positive"}, labels=["negative", "positive"])
    answers = {"tries": "'negative'", "declines": "{'error': 'no'}"}
    for name, hard in answers.items():
        model = function_model(f"{hard} if 'hard' in text else 'positive'", name)
        bench.run("checklist", suite=suite, model=f"m={model}")
    whole = bench.diff(1, 2).pairs[0].overall
    assert (whole.cases, whole.delta, whole.verdict) == (15, 0, None)


def test_a_sample_that_was_drawn_anew_fails(bench):
    for words, answer in ((30, "'negative'"), (31, "'positive'")):
        fill = {tag: [f"{tag}{n}" for n in range(words)] for tag in "xy"}
        negated = {"template": "{x} is not {y}.", "fill": fill, "samples": 20, "label": "negative"}
        model = function_model(f"{answer} if 'not' in text else 'positive'", f"m{words}")
        bench.run("checklist", suite=suite_file(PLAIN, negated), model=f"m={model}")
    assert cli("diff", 1, 2, "--fail-on-regression", "--fail-on-significant-drop").returncode == 1


def junit(bench, *runs):
    bench.export(*runs, format="junit", out="junit.xml", force=True)
    return ElementTree.fromstring(Path("junit.xml").read_bytes())


@pytest.mark.parametrize(
    ("limited", "failures"),
    [
        ({"max_fail_rate": 0.25}, 0),
        ({"max_fail_rate": 0.2}, 2),
        (
            {
                "max_fail_rate": 1,
                "rule": {"kind": "equals_label", "keep_if_original_pred": "neutral"},
            },
            1,
        ),
    ],
)
def test_junit_fails_exactly_when_a_run_with_limits_does(bench, limited, failures):
    model = function_model("'negative' if text == 'The a was good.' else 'positive'")
    run = bench.run("checklist", suite=suite_file(PLAIN | limited, PLAIN), model=model)
    (suite,) = junit(bench, run)
    assert len(suite.findall("*/failure")) == int(suite.get("failures")) == failures
    assert bool(run.gate_failures) == bool(failures)


def test_junit_names_are_the_same_in_every_run_and_a_failure_has_a_text(bench):
    options = {"suite": suite_file(PLAIN), "model": function_model("'negative'")}
    first, second = (junit(bench, bench.run("checklist", **options)) for _ in range(2))
    names = [[(e.get("name"), e.get("classname")) for e in tree.iter()] for tree in (first, second)]
    assert names[0] == names[1]
    failure = first.find(".//failure")
    assert "negative" in failure.text
    assert failure.text == failure.get("message")
    assert len({suite.get("name") for suite in junit(bench, 1, 2)}) == 2


@pytest.mark.parametrize(
    ("margin", "status"),
    [
        ("accuracy=20", 0),
        ("accuracy=19.9", 1),
        ("accuracy=19.9%", 1),
        ("accuracy@tool=0", 0),
        ("accuracy@fruit=49", 1),
        ("likeness=30", 0),
        ("accuracy=-1", 2),
        ("acuracy=1", 2),
        ("accuracy@veg=1", 2),
    ],
)
def test_a_margin_is_in_points_and_needs_no_significance(bench, margin, status):
    bench.run("spelling", **spelling_files(one={}))
    bench.run("spelling", **spelling_files(one={"a": "x"}))
    assert cli("diff", 1, 2, "--max-drop", margin, "--metric", "likeness").returncode == status
    assert cli("diff", 2, 1, "--max-drop", margin).returncode == (2 if status == 2 else 0)


def test_any_changed_result_fails_the_gate_on_changes(bench):
    for wrong in ({"a": "x"}, {"a": "x"}, {"a": "ax"}, {}):
        bench.run("spelling", **spelling_files(one=wrong))
    assert [cli("diff", 1, n, "--fail-on-change").returncode for n in (2, 3, 4)] == [0, 1, 1]
    assert bench.diff(1, 3).gate_failures(change=True) == ["3:one differs from 1:one: 1 changed"]
    assert bench.diff(1, 3).gate_failures() == []


def test_a_missing_input_can_be_allowed(bench):
    bench.run("spelling", **spelling_files(one={}))
    bench.run("spelling", **spelling_files(one={"a": "!absent", "b": "!absent"}))
    diff = bench.diff(1, 2)
    assert diff.gate_failures(max_drop="accuracy=1") != []
    assert diff.gate_failures(max_drop="accuracy=1", allow_missing=True) == []


@pytest.mark.parametrize(
    ("groups", "named"), [(["fruit"], ["all"]), (["fruit", "tool"], ["fruit", "tool", "all"])]
)
def test_a_drop_in_the_only_group_is_reported_once(bench, groups, named):
    gold = {f"{group}{n}": f"{group} right" for group in groups for n in range(12)}
    bench.run("spelling", **spelling_files(gold, one={}, two=dict.fromkeys(gold, "wrong")))
    assert bench.diff(1).gate_failures(significant=True) == [
        f"two has a significantly worse accuracy in {group}" for group in named
    ]
