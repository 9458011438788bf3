"""`--vary`: a sound reasoner passes the variants, and a wrong truth function does not."""

import re
import sys

import pytest
from support import write

from runtally import InputError
from runtally.evaluators.nal.suite.formulas import evaluate
from runtally.evaluators.nal.suite.loading import gather_tests
from runtally.evaluators.nal.suite.variants import with_variants
from runtally.plugin import Context
from runtally.plugin.config import Config

DEDUCTION = "<a --> b>.\n<b --> c>. %1.0;0.9%\n' truth: {}\n''expect-cycle(3, 1): OUT <a --> c>. {}"
# Its argument is the confidence, in which f and c are the products of the premises' values.
REASONER = """
import math, re, sys
values = []
for line in sys.stdin:
    if line[0] == "<":
        values.append([*map(float, re.findall(r"[0-9.]{3,}", line))] or [1, 0.9])
    if line.strip().isdigit():
        f, c = map(math.prod, zip(*values))
        print(f"OUT: <a --> c>. %{f:.2f};{eval(sys.argv[1]):.2f}%")
    print(line.strip(), flush=True)
"""


def varied(folder, count, *suite):
    return with_variants(gather_tests(suite, Context(folder, Config()), keep_going=False), count)


def test_a_wrong_function_that_the_fixed_test_misses_is_caught_and_named(bench):
    write("t.nal", DEDUCTION.format("deduction(p1, p2)", "%1.00;0.81%"))
    start = f"cmd:{sys.executable} -IS {write('r.py', REASONER)}"
    run = bench.run("nal", suite="t.nal", reasoner=[f"sound={start} f*c", f"bad={start} c"], vary=3)
    failed = list(bench.cases(run, status="fail"))
    assert [(r.system, r.case.key) for r in failed] == [("bad", f"t~{n}") for n in (1, 2, 3)]
    assert all("the value of intersection(p1, p2)" in result.message for result in failed)
    assert {result.case.tags["test"] for result in bench.cases(run)} == {"t"}
    assert run.holds_together("test", "other")


def test_the_bundled_variants_are_seeded_and_safe_from_rounding(tmp_path):
    tests, warnings = varied(tmp_path, 2)
    assert warnings == ["not varied, for lack of a ' truth: line: 1.8, 2.2"]
    assert len({test.fingerprint for test in tests}) == 112 + 220
    assert {t.text for t in varied(tmp_path, 1)[0]} < {t.text for t in tests}
    for test in (test for test in tests if "~" in test.id):
        premises = [tuple(map(float, s.truth)) for s in test.script.sentences if s.truth]
        for formula, f, c in re.findall(r"' truth: (.*)\n.*%(.*);(.*)%", test.text):
            assert evaluate(formula, premises) == pytest.approx((float(f), float(c)), abs=0.00401)


def test_opennars_style_is_varied_too(tmp_path):
    claim = "''outputMustContain('(--,a). %{};{}%')"
    write("t.nal", f"IN: a. {{0 : 1}}\n' truth: negation(p1)\n{claim.format('0.00', '0.90')}")
    (_, variant), _ = varied(tmp_path, 1, "t.nal")
    f, c = re.match(r"IN: a\. %(.*);(.*)% \{0 : 1\}", variant.text).groups()
    assert variant.text.endswith(claim.format(f"{1 - float(f):.2f}", c))


@pytest.mark.parametrize(
    ("formula", "rest", "message"),
    [
        ("deducton(p1, p2)", "%1;0.81%", "t.nal:3: there is no truth function .* 'deduction'"),
        ("deduction(p1, p3)", "%1;0.81%", "no premise p3"),
        ("deduction(p1)", "%1;0.81%", "takes 2 premises"),
        ("__import__('os').getcwd()", "%1;0.81%", "is no formula"),
        ("abduction(p1, p2)", "%1;0.81%", "gives %1.000000;0.447514%, but line 4 expects"),
        ("deduction(p1, p2)", "", "no expected truth value follows"),
        ("p1", "%1;0.9%\n''expect-contains: OUT a. %1;0.9%", "t.nal:5: this has no formula"),
    ],
)
def test_a_bad_formula_is_refused(tmp_path, formula, rest, message):
    write("t.nal", DEDUCTION.format(formula, rest))
    with pytest.raises(InputError, match=message):
        varied(tmp_path, 1, "t.nal")
