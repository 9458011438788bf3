"""Lines as people paste or type them: each is read rightly, or named as a fault."""

import json
import sys

import pytest
from support import SUPPORT, write

TOY = f"cmd:{sys.executable} {SUPPORT / 'toy_reasoner.py'}"
ANSWER = "//expected: Answer: <a --> b>. "
# OpenNARS 3.0's shell, as far as echoing an event with its stamp.
STAMPING = """import sys
clock = 0
for line in map(str.strip, sys.stdin):
    if line.isdigit():
        clock += int(line)
        print("INFO: Running", line, "cycles.")
    elif line.startswith("<") and line.count(">") < 2:
        print("ERROR: parsing error")
    elif line.endswith(":|:"):
        print(f"OUT: {line} %1.00;0.90% {{{clock}|{clock} : (-71,1)}} ")
    print("ECHO:", line, flush=True)
"""


def judge(bench, scripts, **options):
    for name, text in scripts.items():
        write(f"suite/{name}.nal", text)
    return {r.case.key: r for r in bench.cases(bench.run("nal", suite="suite", **options))}


def statuses(results):
    return {name: result.status for name, result in results.items()}


@pytest.fixture
def stamping(bench):
    entry = {"dialect": "opennars-3.0.4", "command": [sys.executable, write("r.py", STAMPING)]}
    write("runtally.hjson", json.dumps({"reasoners": {"r": entry}}, default=str))


def test_inputs_pasted_from_a_log(bench, ona):
    plain = "IN: <fern --> plant>.\nIN: <plant --> organism>.\n"
    stamped = (
        "  IN: <{fern} --> plant>. %1.00;0.90% {0 : 1} \n"
        " OUT: <{fern} --> plant>. %1.00;0.90% {0 : 1} \n"
        "  IN: <plant --> organism>. %1.00;0.90% {7 : (-7111057536485650138,1)} \n"
    )
    must = "''outputMustContain('<{}fern{} --> organism>. %1.00;0.81%')"
    babelnar = "IN: a.\nIN: b. {7 : 2}\n''expect-contains: IN b."
    found = judge(
        bench,
        {
            "plain": f"{plain}20\n{must.format('', '')}",
            "stamped": stamped + must.format("{", "}"),
            "babelnar": babelnar,
        },
    )
    assert set(statuses(found).values()) == {"pass"}
    assert found["stamped"].steps == [7]
    assert found["babelnar"].detail["checks"][0]["first_cycle"] == 7
    (warning,) = bench.show(1).warnings
    assert "stamped.nal:2: this line of output is neither sent nor checked" in warning


def test_ona_s_time_offsets_and_comparatives(bench, ona):
    rain = "dt=5 <rain =/> wet>.\n''expect-contains: IN {}<rain =/> wet>."
    taller = (
        "<(oak * elm) --> (+ height)>.\n''expect-cycle(20,1): IN <(oak * elm) --> ({} height)>."
    )
    scripts = {
        "dt": rain.format(""),
        "same-dt": rain.format("dt=5 "),
        "other-dt": rain.format("dt=4 "),
        "plus": taller.format("+"),
        "equal": taller.format("="),
    }
    found = judge(bench, scripts)
    assert [name for name, r in found.items() if r.status != "pass"] == ["equal", "other-dt"]
    assert (found["equal"].status, found["other-dt"].status) == ("fail", "fail")
    assert len({result.case.fingerprint for result in found.values()}) == len(scripts)
    assert set(statuses(judge(bench, scripts, reasoner=TOY)).values()) == {"skip"}


def test_a_confidence_is_read_whole_or_refused(bench, ona):
    asked = f"<a --> b>. %1.0;0.5%\n<a --> b>?\n{ANSWER}"
    found = judge(
        bench,
        {
            "no-space": f"{asked}Truth:frequency=1.000000, confidence=0.500000",
            "exponent": f"{asked}Truth: frequency=1.0, confidence=4e-1",
            "comma": f"{asked}Truth: frequency=1.0, confidence=0,9",
        },
    )
    assert statuses(found) == {"no-space": "pass", "exponent": "pass", "comma": "error"}


def test_a_misspelt_expectation_is_not_taken_for_a_comment(bench):
    opennars = "<a --> b>.\n''outputMustContain('<a --> b>.')\n"
    ona = f"<a --> b>.\n{ANSWER}Truth: frequency=1.0, confidence=0.9\n"
    found = judge(
        bench,
        {
            "opennars": opennars + "''ouputMustContain('<b --> c>.')",
            "ona": ona + "//expect: Answer: <b --> c>. Truth: frequency=1.0, confidence=0.9",
            "no-colon": ona + "//expected ^left executed with args",
            "switched-off": opennars + "''//outputMustContain('<b --> c>.')",
            "quits": f"{ona}//--expected: Answer: a.\n//old Answer: a.\nquit\n{ANSWER}",
        },
        reasoner=TOY,
    )
    for name in ("opennars", "ona", "no-colon"):
        assert found[name].status == "error"
        assert f"{name}.nal:3: malformed" in found[name].message
    assert (found["switched-off"].status, found["quits"].status) == ("pass", "skip")
    assert any("quits.nal:6: never checked" in warning for warning in bench.show(1).warnings)


def test_absolute_times_are_read_from_the_stamp(bench, stamping):
    event = "6\n<a --> b>. :|:\n''outputMust{}Contain('<a --> b>. :!{}: %1.00;0.90%')"
    found = judge(
        bench,
        {
            "then": event.format("", 6),
            "earlier": event.format("", 5),
            "not-then": event.format("Not", 6),
            "not-earlier": event.format("Not", 5),
        },
    )
    assert statuses(found) == {
        "then": "pass",
        "earlier": "fail",
        "not-then": "fail",
        "not-earlier": "pass",
    }


def test_a_refused_line_is_reported_even_if_the_test_passes(bench, stamping):
    script = "<c --> d.\n<a --> b>. :|:\n''outputMustContain('<a --> b>.')"
    assert judge(bench, {"t": script})["t"].status == "pass"
    (warning,) = bench.show(1).warnings
    assert "t.nal ran without the line <c --> d." in warning
