"""`runtally checklist new` writes a suite that runs as it is."""

import json
from pathlib import Path

import pytest
from support import value_of, write

from runtally import InputError

USUAL = ["accuracy", "typos", "punctuation", "case"]


def test_the_suite_has_the_file_s_accuracy_and_the_invariances_that_apply(bench):
    Path("my #data").mkdir()
    rows = "Body,Stars\nMaria didn't like the café.,negative\nIt was lovely.,positive\n"
    Path("my #data/d.csv").write_bytes(rows.encode("cp1252"))
    options = {"columns": "Body", "label_column": "Stars", "encoding": "cp1252"}
    made = bench.tool("checklist", "new", data="my #data/d.csv", out="suites/s.hjson", **options)
    assert made["tests"] == [*USUAL, "contractions", "urls_and_handles", "names"]
    run = bench.run("checklist", suite="suites/s.hjson", model="vader")
    assert run.groups == made["tests"]
    assert value_of(run, "vader", name="accuracy") == 1
    with pytest.raises(InputError, match="already exists"):
        bench.tool("checklist", "new", data="my #data/d.csv", out="suites/s.hjson", **options)


@pytest.mark.parametrize(
    ("row", "options", "tests"),
    [
        ({"question1": "Why?", "question2": "How?", "label": 1}, {}, [*USUAL, "swap"]),
        ({"premise": "Al ran.", "hypothesis": "He moved.", "label": 0}, {}, USUAL),
        (
            {"context": "Al ran.", "question": "Who?", "answer": "Al"},
            {},
            [*USUAL, "irrelevant_sentence"],
        ),
        ({"text": "Go on!", "label": ["a", "b"]}, {}, [*USUAL, "urls_and_handles"]),
        (
            {"text": "我在北京等了30分钟", "label": 0},
            {"language": "zh"},
            [*USUAL[:3], "urls_and_handles", "places", "numbers"],
        ),
    ],
)
def test_every_kind_of_data_gets_tests_that_have_cases(bench, row, options, tests):
    bench.tool("checklist", "new", data=write("d.jsonl", json.dumps(row)), **options)
    bench.tool("checklist", "freeze", suite="d.hjson", out="frozen")
    frozen = json.loads(Path("frozen/tests.json").read_text())
    assert [(test["id"], test["cases"]) for test in frozen] == [(name, 1) for name in tests]


def test_the_lines_that_are_commented_out_work(bench):
    bench.tool("checklist", "new", data=write("d.csv", "text,label\nBad,positive\nOK,negative"))
    text = Path("d.hjson").read_text().replace("# max_fail_rate", "max_fail_rate")
    before, mark, own = text.partition("  # {\n")
    write("d.hjson", before + (mark + own).replace("  # ", "  "))
    run = bench.run("checklist", suite="d.hjson", model="vader")
    assert "my-template" in run.groups
    assert [*run.breaches] == [("vader", "accuracy")]
