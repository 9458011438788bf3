"""Reasoners that runtally is only told about, the clock probe, native styles and repeats."""

import json
import re
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT, SUPPORT, cli, write

from runtally import InputError
from runtally.evaluators.nal.reasoners.discovery import find_reasoner

TOY = f"cmd:{sys.executable} {SUPPORT / 'toy_reasoner.py'}"
CHAIN = "<a --> b>.\n<b --> c>.\n<c --> d>.\n"
REFUSING = """import sys
for line in sys.stdin:
    if line[0] == "<" and line.count(">") < 2:
        print("ERR: parsing error")
    print("ECHO:", line, flush=True)
"""


def outcomes(bench, run):
    return {r.case.key: (r.status, r.steps) for r in bench.cases(run)}


def test_a_new_reasoner_needs_only_the_default_protocol(bench):
    write("t/near.nal", CHAIN + "''expect-cycle(9, 1): OUT <a --> d>.")
    write("t/never.nal", CHAIN + "''expect-cycle(9, 1): OUT <d --> a>.")
    run = bench.run("nal", suite="t", reasoner=f"{TOY} --x=1")
    assert outcomes(bench, "1:toy_reasoner") == {"near": ("pass", [2]), "never": ("fail", [])}
    assert str(SUPPORT / "toy_reasoner.py") in run.layout.systems[0].info["files"]


def test_a_test_that_needs_its_memory_reset_or_loaded_is_skipped_where_it_cannot_be(bench):
    expected = "''expect-cycle(9, 1): OUT <a --> d>."
    write("t/forgets.nal", f"{CHAIN}'''RES\n{expected}")
    write("t/loads.nal", f"'''LOA memory m.json\n{CHAIN}{expected}")
    write("t/starts.nal", f"'''RES\n{CHAIN}{expected}")
    bench.run("nal", suite="t", reasoner=TOY)
    statuses = {key: status for key, (status, _) in outcomes(bench, 1).items()}
    assert statuses == {"forgets": "skip", "loads": "skip", "starts": "pass"}


def test_a_reasoner_whose_clock_runs_unasked_is_refused(bench):
    with pytest.raises(InputError, match="clock of 'free' advances unasked"):
        bench.run("nal", only="1.1", reasoner=f"free={TOY} free-running")
    listed = cli("nal", "reasoners", f"free={TOY} free-running", f"still={TOY}")
    assert (listed.returncode, listed.stdout.count("advances unasked")) == (1, 1)


def test_a_clock_that_shows_only_in_answers_is_refused_too(bench):
    with pytest.raises(InputError, match=r"advances unasked .*ANSWER"):
        bench.run("nal", only="1.1", reasoner=f"{TOY} free-running quiet")


def test_a_protocol_that_does_not_fit_is_pointed_out(bench):
    write("t/near.nal", CHAIN + "''expect-cycle(9, 1): OUT <a --> d>.")
    run = bench.run("nal", suite="t", reasoner=[f"a={TOY} stamped", f"b={TOY} chatty"])
    assert outcomes(bench, "1:a") == {"near": ("pass", [2])}
    (warning,) = run.warnings
    assert "line of 'b'" in warning
    assert "(by rule 7)" in warning
    with pytest.raises(InputError, match='must print "sync 1"'):
        bench.run("nal", suite="t", reasoner=f"{TOY} deaf")


def test_an_absence_that_could_not_have_been_otherwise_is_no_pass(bench):
    write("refusing.py", REFUSING)
    command = [sys.executable, "refusing.py"]
    write(
        "runtally.hjson",
        json.dumps({"reasoners": {"r": {"dialect": "opennars-3.0.4", "command": command}}}),
    )
    lacks = "''outputMustNotContain('<a --> c>. {}%1.00;0.81%')"
    write("t/sound.nal", "<a --> b>.\n" + lacks.format(""))
    write("t/typo.nal", "<b --> c.\n" + lacks.format(""))
    run = bench.run("nal", suite="t", reasoner="r")
    statuses = {key: status for key, (status, _) in outcomes(bench, run).items()}
    assert statuses == {"sound": "pass", "typo": "skip"}
    timed = write("timed.nal", "<a --> b>.\n" + lacks.format(":!0: "))
    assert outcomes(bench, bench.run("nal", suite=timed, reasoner=TOY))["timed"][0] == "skip"


@pytest.mark.slow
def test_ona_described_as_the_manual_has_it_does_as_its_own_dialect(bench, ona):
    manual = (ROOT / "docs" / "nal-reasoners.md").read_text(encoding="utf-8")
    write("runtally.hjson", re.search(r"```hjson\n(reasoners: \{\n  mine:.*?)```", manual, re.S)[1])
    program = find_reasoner("ona", bench.context()).command[0]
    run = bench.run("nal", only="NAL-1", reasoner=["ona", f"mine=cmd:{program} shell"])
    assert run.layout.systems[1].info["dialect"] == "cmd"
    assert outcomes(bench, "1:mine") == outcomes(bench, "1:ona")
    assert [status for status, _ in outcomes(bench, "1:mine").values()].count("pass") == 7
    write("t/event.nal", "<a --> b>. :|:\n''expect-contains: IN <a --> b>.")
    write("t/word.nal", "b.\nb?\n''expect-contains: ANSWER b.")
    later = "<a --> b>. :|:\n<c --> d>. :|:\n''expect-cycle(9, 1): OUT <<a --> b> =/> <c --> d>>."
    write("t/later.nal", later)
    bench.run("nal", suite="t", reasoner=["ona", f"mine=cmd:{program} shell"])
    assert outcomes(bench, "2:mine") == outcomes(bench, "2:ona")


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ({"sentinal": "x"}, "Did you mean 'sentinel'"),
        ({"cycles": "step"}, "must have {n}"),
        ({"outputs": {"OUT": "(unclosed"}}, "no regular expression"),
        ({"outputs": {"OUT": "Derived: .*"}}, "needs .*narsese"),
        ({"outputs": {"DERIVED": "x"}}, "not a type of output"),
    ],
)
def test_a_faulty_protocol_is_refused(bench, protocol, message):
    write(
        "runtally.hjson", json.dumps({"reasoners": {"m": {"command": TOY, "protocol": protocol}}})
    )
    with pytest.raises(InputError, match=message):
        bench.run("nal")


def test_a_stock_jar_gets_our_driver_and_its_own_shell_is_refused(bench, monkeypatch):
    with zipfile.ZipFile("stock.jar", "w") as jar:
        jar.writestr("org/opennars/main/Nar.class", "")
    for program in ("java", "javac"):
        Path(write(f"bin/{program}", "#!/bin/sh\n")).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    found = find_reasoner("stock.jar", bench.context())
    assert (found.dialect.name, Path(found.command[-1]).is_file()) == ("opennars-stock", True)
    write("launch.hjson", 'command: { cmd: "java", cmdArgs: ["-jar", "stock.jar"] }')
    with pytest.raises(InputError, match="runs its clock unasked"):
        find_reasoner("launch.hjson", bench.context())


def test_opennars_s_style_judges_every_condition_over_the_whole_run(bench):
    must, must_not = "''outputMustContain('{}')\n", "''outputMustNotContain('{}')\n"
    write(
        "t/early.nal", must.format("<a --> d>.") + must_not.format("<d --> a>.") + "// x\n" + CHAIN
    )
    write("t/banned.nal", CHAIN + must_not.format("<a --> c>.") + must.format("<b --> d>."))
    write("t/typo.nal", CHAIN + "''outputMustContain(<a --> c>.)")
    write("t/empty.nal", "*volume=0\n" + CHAIN)
    write(
        "t/ona.nal",
        "<a --> b>?\n//expected: Answer: <a --> b>. Truth: frequency=1.0, confidence=0.9",
    )
    assert outcomes(bench, bench.run("nal", suite="t", reasoner=TOY)) == {
        "early": ("pass", [2]),
        "banned": ("fail", [1]),
        "typo": ("error", None),
        "empty": ("error", None),
        "ona": ("skip", None),
    }


def test_ona_s_style_on_ona(bench, ona):
    answer = "//expected: Answer: <a --> c>. Truth: frequency=0.0, confidence={}\n"
    asked = "*volume=0\n<a --> b>.\n<b --> c>.\n\n<a --> c>?\n"
    acted = "*motorbabbling=false\n<(a &/ ^left) =/> G>.\na. :|:\nG! :|:\n"
    acted += "//expected: ^{} executed with args"
    tests = {
        "sure": (asked + answer.format(0.81), "pass"),
        "unsure": (asked + answer.format(0.82), "fail"),
        "used-up": (asked + answer.format(0.5) * 2, "fail"),
        "ratio": (asked + "//expected: Answer: <a --> c>.\n", "skip"),
        "left": (acted.format("left"), "pass"),
        "right": (acted.format("right"), "fail"),
    }
    for name, (text, _) in tests.items():
        write(f"t/{name}.nal", text)
    found = outcomes(bench, bench.run("nal", suite="t"))
    assert {name: status for name, (status, _) in found.items()} == {
        n: t[1] for n, t in tests.items()
    }


def test_repeats_give_a_median_and_flag_what_varies(bench):
    write("t/steady.nal", "<a --> b>.\n''expect-cycle(1, 1): IN <a --> b>.")
    write("t/slow.nal", CHAIN + "''expect-cycle(9, 1): OUT <a --> c>.")
    write("t/flaky.nal", CHAIN + "''expect-cycle(1, 1): OUT <a --> c>.")
    run = bench.run("nal", suite="t", reasoner=f"{TOY} moody", repeat=3, jobs=1)
    results = {result.case.key: result for result in bench.cases(run)}
    assert {key: (r.status, r.detail["varies"]) for key, r in results.items()} == {
        "steady": ("pass", None),
        "slow": ("pass", "steps"),
        "flaky": ("fail", "verdict"),
    }
    steady = results["steady"]
    assert steady.seconds == sorted(play["seconds"] for play in steady.detail["repeats"])[1]
    assert "over 3 plays" in steady.message
    assert [warning.split(":")[0] for warning in run.warnings] == [
        *("flaky is unstable on toy_reasoner", "slow is unstable on toy_reasoner")
    ]
