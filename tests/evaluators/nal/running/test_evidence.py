"""No expectation is met without a printed line that shows it."""

import sys

import pytest
from support import SUPPORT, cli, write

# It prints what it derives once, and without a truth value.
TOY = f"cmd:{sys.executable} {SUPPORT / 'toy_reasoner.py'}"
PREMISES = "<a --> b>.\n<b --> c>.\n"
DERIVED = "''expect-cycle(3, 1): OUT <a --> c>.\n"
ACTS = "<(light &/ ^left) =/> food>.\nlight. :|:\nfood! :|:\n"


def judge(bench, scripts, **options):
    for name, text in scripts.items():
        write(f"suite/{name}.nal", text)
    return {r.case.key: r for r in bench.cases(bench.run("nal", suite="suite", **options))}


def statuses(results):
    return {name: result.status for name, result in results.items()}


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"{PREMISES}''expect-cycle(3, 1): OUT <a --> c>. %1.00;0.81%", "gives no truth value"),
        ("<a --> b>. %1.0%\n''expect-contains: IN <a --> b>. %1.0;0.9%", "gives no confidence"),
        ("<a --> b>.\n''expect-contains: IN $0.8;0.5;0.9$ <a --> b>.", "gives no budget"),
        (f"{PREMISES}''outputMustContain('<a --> c>. %1.00;0.81%')", "no truth value"),
    ],
)
def test_an_expected_number_must_be_printed(bench, script, message):
    result = judge(bench, {"t": script}, reasoner=TOY)["t"]
    assert result.status == "fail"
    assert message in result.message
    assert message in " ".join(cli("cases", 1, "--case", "t").stdout.split())


def test_a_line_without_truth_does_not_prove_that_a_truth_value_is_absent(bench):
    script = f"{PREMISES}''outputMustNotContain('<a --> c>. %1.00;0.81%')"
    assert judge(bench, {"t": script}, reasoner=TOY)["t"].status == "fail"


def test_a_line_meets_one_expectation_and_none_below_a_later_input(bench):
    contains = "''expect-contains: OUT <a --> c>.\n"
    found = judge(
        bench,
        {
            "twice": PREMISES + DERIVED * 2,
            "contains-twice": f"{PREMISES}1\n{contains * 2}",
            "stale": f"{PREMISES}5\n<x --> y>.\n{DERIVED}",
            "looks-back": f"{PREMISES}5\n<x --> y>.\n{contains}",
            "only-cycles-between": f"{PREMISES}5\n{DERIVED}",
            "any-order": f"{PREMISES}<c --> d>.\n''expect-cycle(3, 1): OUT <a --> d>.\n{DERIVED}",
            "loose-first": f"{PREMISES}''expect-contains: IN\n''expect-contains: IN <a --> b>.",
        },
        reasoner=TOY,
    )
    failed = {name for name, status in statuses(found).items() if status != "pass"}
    assert failed == {"twice", "contains-twice", "stale"}
    assert "the output that met line 3 counts once" in found["twice"].message
    assert "printed only before line 4" in found["stale"].message
    lines = [check["output"] for check in found["loose-first"].detail["checks"]]
    assert lines == ["IN: <b --> c>.", "IN: <a --> b>."]


def test_ona_s_old_answers_and_operations_do_not_count_again(bench, ona):
    asked = "<a --> b>. %1.0;0.9%\n<a --> b>?\n"
    old = "''expect-cycle(10, 1): ANSWER <a --> b>. %1.00;0.90%\n"
    contrary = "<a --> b>. %0.0;0.9%\n"
    left = "''expect-cycle(20, 1): EXE (^left)\n"
    executed = "//expected: ^left executed with args\n"
    found = judge(
        bench,
        {
            "revise": f"{asked}{old}{contrary}5\n<a --> b>?\n{old}",
            "revise-at-once": f"{asked}{contrary}<a --> b>?\n{old}",
            "answers-again": f"{asked}{old}<a --> b>?\n{old}",
            "twice": f"{ACTS}{left}200\nwater! :|:\n{left}",
            "twice-in-ona-style": f"{ACTS}{executed}200\nwater! :|:\n{executed}",
        },
    )
    assert {name: (r.status, r.steps) for name, r in found.items()} == {
        "revise": ("fail", [1]),
        "revise-at-once": ("fail", []),
        "answers-again": ("pass", [1, 1]),
        "twice": ("fail", [1]),
        "twice-in-ona-style": ("fail", []),
    }
    assert "nearest: ANSWER <a --> b>. %0.500000;0.947368%" in found["revise"].message
    assert "counts once" in found["twice-in-ona-style"].message
