"""The tag `template`, which says which template made a case."""

from pathlib import Path

from support.checklist import suite_file

FILL = {"fill": {"thing": ["soup", "tea"]}}


def test_each_case_of_a_template_has_its_text_as_a_tag(bench):
    pair = ["Good {thing}.", "Fine {thing}."]
    suite = suite_file(
        {"templates": pair, "label": "positive", **FILL},
        {"template": pair, "label": "positive", "unroll": True, **FILL},
        {"template": "Good {thing}.", "perturb": "case", **FILL},
        {"template": "Good {thing}.", "across": "thing", "type": "INV", **FILL},
        {"template": "A {template}.", "fill": {"template": ["form"]}, "label": "neutral"},
        {"data": ["Good."], "perturb": "case"},
    )
    run = bench.run("checklist", suite=suite, model="vader")
    found = [[r.case.tags.get("template") for r in bench.cases(run, group=g)] for g in run.groups]
    assert found == [
        [pair[0], pair[0], pair[1], pair[1]],
        ["Good {thing}. | Fine {thing}."] * 4,
        ["Good {thing}."] * 2,
        ["Good {thing}."],
        ["form"],
        [None],
    ]


def test_a_frozen_suite_keeps_it_and_its_cases_pair_with_those_that_lack_it(bench):
    suite = suite_file({"template": "Good {thing}.", "label": "positive", **FILL})
    bench.tool("checklist", "freeze", suite=suite, out="frozen")
    tagged = [r.case for r in bench.cases(bench.run("checklist", suite="frozen", model="vader"))]
    assert [case.tags["template"] for case in tagged] == ["Good {thing}."] * 2
    path = Path("frozen/cases.jsonl")
    path.write_text(path.read_text().replace(', "template": "Good {thing}."', ""))
    plain = [r.case for r in bench.cases(bench.run("checklist", suite="frozen", model="vader"))]
    assert not any("template" in case.tags for case in plain)
    assert [(c.key, c.fingerprint) for c in plain] == [(c.key, c.fingerprint) for c in tagged]
