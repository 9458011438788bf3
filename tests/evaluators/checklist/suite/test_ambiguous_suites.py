"""Suites that would give a verdict without evidence, or lose some of their input."""

import json
from pathlib import Path

import pytest
from support import write
from support.checklist import function_model, suite_file, verdicts

from runtally import InputError
from runtally.evaluators.checklist import Suite

PRAISE = ["The soup is good.", "The tea is good.", "The bread was good."]
PAIRS = [["Is Paris big?", "Is Paris large?"]]


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    write(path, text.replace(old, new))


def scored(bench, folder, examples, label="positive"):
    said = write("said.txt", f"{label}\n" * examples)
    run = bench.run("checklist", suite=folder, predictions=said, prediction_format="pred_only")
    return verdicts(bench, run)


def texts(template, **header):
    suite = Suite("s", labels=["no", "yes"], **header).add("t", template=template, label="yes")
    return [case["inputs"][0] for case in suite.cases("t")]


@pytest.fixture
def frozen(bench):
    suite = suite_file({"data": PRAISE, "label": "positive"})
    bench.tool("checklist", "freeze", suite=suite, out="fz")
    return "fz"


@pytest.mark.parametrize(
    ("edited", "named"),
    [("cases.jsonl", "examples.txt"), ("examples.txt",) * 2, ("examples.jsonl",) * 2],
)
def test_predictions_for_stale_examples_are_refused(bench, frozen, edited, named):
    edit(f"fz/{edited}", "tea is good", "tea is not awful")
    with pytest.raises(InputError, match=f"{named}:2: does not match cases.jsonl"):
        scored(bench, frozen, 3)
    assert len(verdicts(bench, bench.run("checklist", suite=frozen, model="vader"))) == 3
    bench.tool("checklist", "freeze", suite=frozen, out="anew")
    assert scored(bench, "anew", 3) == "PPP"


def test_a_benchmarks_file_from_an_earlier_freeze_is_stale_too(bench):
    for pairs, more in [(PAIRS, {"format": "qqp"}), ([PAIRS[0][::-1]], {"force": True})]:
        suite = suite_file({"data": pairs, "label": "positive"}, task="pair")
        bench.tool("checklist", "freeze", suite=suite, out="fz", **more)
    with pytest.raises(InputError, match=r"qqp_test\.tsv:2: does not match"):
        scored(bench, "fz", 1)


def test_examples_may_be_saved_again_or_absent_and_labels_may_be_edited(bench, frozen):
    Path("fz/examples.txt").write_bytes("\r\n".join([*PRAISE, "", ""]).encode("utf-16"))
    write("fz/examples.jsonl", "\n".join(f" {json.dumps(text)}" for text in PRAISE))
    edit("fz/cases.jsonl", '"label": 2', '"label": 0')
    assert scored(bench, frozen, 3) == "FFF"
    Path("fz/examples.txt").unlink()
    assert scored(bench, frozen, 3, "negative") == "PPP"


@pytest.mark.parametrize(
    ("test", "header"),
    [
        ({"data": PRAISE, "perturb": "add_negation"}, {}),
        ({"data": ["It is not bad."], "perturb": ["typos", {"kind": "remove_negation"}]}, {}),
        ({"data": "labelled.csv", "type": "MFT", "perturb": "add_negation"}, {}),
        ({"data": PAIRS, "perturb": {"kind": "places", "in": "one"}}, {"task": "pair"}),
        ({"data": PAIRS, "perturb": "swap"}, {"task": "pair", "labels": ["other", "entailment"]}),
    ],
)
def test_a_change_of_meaning_is_not_run_as_an_invariance(bench, test, header):
    write("labelled.csv", "text,label\nThe soup is good.,positive\n")
    with pytest.raises(InputError, match=r"changes the meaning, so .* a 'rule' or a 'label'"):
        bench.run("checklist", suite=suite_file(test, **header), model=function_model("0"))


@pytest.mark.parametrize(
    ("expectation", "right", "blind"),
    [
        ({"label": "negative"}, "PPP", "FFF"),
        ({"type": "DIR", "rule": {"kind": "equals", "value": "negative"}}, "PPP", "FFF"),
        ({"type": "INV"}, "FFF", "PPP"),
    ],
    ids=["label", "rule", "invariance"],
)
def test_a_negation_is_judged_as_its_test_says(bench, expectation, right, blind):
    suite = suite_file({"data": PRAISE, "perturb": "add_negation"} | expectation)
    models = [
        function_model("'negative' if ' not ' in text else 'positive'", "sees_negation"),
        function_model("'positive'", "ignores_negation"),
    ]
    found = [verdicts(bench, bench.run("checklist", suite=suite, model=one)) for one in models]
    assert found == [right, blind]


@pytest.mark.parametrize("template", ["{city} is good", ["{city} is good"] * 2])
def test_an_invariance_with_nothing_to_compare_passes_no_gate(bench, template):
    suite = suite_file({"type": "INV", "template": template, "max_fail_rate": 0})
    with pytest.raises(InputError, match="in the test 't1', no case has a variant"):
        bench.run("checklist", suite=suite, model="vader")


@pytest.mark.parametrize("content", ["hotel\nmuseum\nharbour\n", "hotel;;\nmuseum;;\n", "hotel"])
@pytest.mark.parametrize("path", ["places.csv", "places.tsv", "lexicons/place.csv"])
def test_the_first_line_of_one_column_is_not_taken_for_a_header(path, content):
    write(path, content)
    lexicons = {} if "/" in path else {"place": {"file": path}}
    with pytest.raises(InputError, match=r"'hotel' could be its header or .* header: false"):
        texts("{place}", lexicons=lexicons)
    words = content.replace(";", "").split()
    assert texts("{place}", lexicons={"place": {"file": path, "header": False}}) == words
    if words[1:]:
        assert texts("{place}", lexicons={"place": {"file": path, "header": True}}) == words[1:]


def test_a_column_without_a_header_keeps_its_quoting_and_repeats():
    write("places.csv", '\n"Paris, Texas"\nRome\n"Paris, Texas"\n')
    lexicons = {"place": {"file": "places.csv", "header": False}}
    suite = Suite("s", labels=["no", "yes"], lexicons=lexicons)
    cases = suite.add("t", template="{place}", label="yes", product=False).cases("t")
    assert [case["inputs"] for case in cases] == [["Paris, Texas"], ["Rome"], ["Paris, Texas"]]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("top", ["sep=,", "```csv"])
def test_a_line_above_one_column_is_no_value(top, header):
    write("places.csv", f"{top}\nplace\nhotel\n")
    with pytest.raises(InputError, match=":1: begins with neither a header nor a value"):
        texts("{place}", lexicons={"place": {"file": "places.csv", "header": header}})


def test_words_with_commas_are_not_one_value():
    with pytest.raises(InputError, match="the lexicon 'adj' is one text with commas"):
        texts("{adj}", lexicons={"adj": "good, great"})


def test_a_built_in_lexicon_does_not_stand_in_for_a_file_that_cannot_be_read():
    write("lexicons/README.md", "Our words")
    write("lexicons/city.xlsx", "PK")
    with pytest.raises(InputError, match=r"city\.xlsx: .* the built-in 'city' would be used"):
        texts("{city}")
    write("lexicons/city.txt", "Nîmes\n")
    assert texts("{city}") == ["Nîmes"]
