"""Scripts of our own on the real ONA."""

import json
from pathlib import Path

import pytest
from support import cli, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("ona")]

CHAIN = "<a --> b>.\n<b --> c>.\n<c --> d>.\n<d --> e>.\n"
# ONA takes several cycles to get from these premises to this conclusion.
RELATION = "<(*,a,b) --> r>.\n<c --> a>.\n<d --> b>.\n<r --> s>.\n"
IMAGE = "<c --> (/,r,_,d)>"


def judge(bench, scripts, **options):
    for name, text in scripts.items():
        write(f"suite/{name}.nal", text)
    run = bench.run("nal", suite="suite", **options)
    return {result.case.key: result for result in bench.cases(run, logs=True)}


def first_cycles(result):
    return [check["first_cycle"] for check in result.detail["checks"]]


def test_verdicts_reasons_and_logs(bench):
    found = judge(
        bench,
        {
            "a-derives": f"{CHAIN}0\n''expect-cycle(20,5): OUT <a --> c>. %1.00;0.81%",
            "b-forgets": "''expect-cycle(4,3): OUT <a --> c>.",
            "near": f"{CHAIN}''expect-cycle(5,1): OUT <b --> d>.\n"
            "''expect-cycle(5,1): OUT <a --> c>. %1.00;0.80%\n''expect-contains: IN",
            "set": "<a --> {b,c,d}>.\n''expect-contains: IN",
            "typo": "<a --> b>.\n''expect-contain: IN",
            "given-up": "a.\n''expect-contains: IN a.\n''terminate: not yet",
            "await": "a.\n''await: IN a.\n''await: IN a.",
            "reset": "<a --> b>.\n'''RES\n'''SAV x\n<a --> b>?\n''expect-contains: ANSWER",
        },
    )
    assert {key: (result.status, result.steps) for key, result in found.items()} == {
        "a-derives": ("pass", [5]),
        "b-forgets": ("fail", []),
        "near": ("fail", [1]),
        "set": ("skip", None),
        "typo": ("error", None),
        "given-up": ("fail", []),
        "await": ("fail", []),
        "reset": ("fail", []),
    }
    assert "within 6 cycles" in found["b-forgets"].message
    assert "nearest: OUT <a --> c>. %1.000000;0.810000%" in found["near"].message
    assert [check["met"] for check in found["near"].detail["checks"]] == [True, False, None]
    assert found["await"].message.startswith("line 3:")
    assert "typo.nal:2: unknown directive" in found["typo"].message
    assert "Derived: <a --> c>." in found["a-derives"].logs["stdout"]
    assert "sync" not in str(found["a-derives"].logs)
    run = bench.show(1)
    assert run.metrics[-1].counts == {"passed": 1, "total": 8}
    assert any("reset.nal:3: SAV was left out" in warning for warning in run.warnings)
    shown = cli("cases", 1, "--case", "near").stdout
    assert "nearest  Derived: <a --> c>." in shown
    assert "(not reached)" in shown


def test_first_cycles_are_exact_in_short_tests_and_on_request(bench):
    late = f"600\n{RELATION}''expect-cycle(90,30): OUT {IMAGE}."
    scripts = {"short": f"{RELATION}''expect-cycle(90,30): OUT {IMAGE}.", "late": late}
    scripts["single"] = scripts["short"].replace("90,30", "90,1")
    usual, exact = judge(bench, scripts), judge(bench, scripts, exact_steps=True)
    (cycle,) = usual["single"].steps
    assert 1 < cycle < 30
    assert (usual["short"].steps, first_cycles(usual["short"])) == ([30], [cycle])
    assert (usual["late"].steps, first_cycles(usual["late"])) == ([30], [None])
    assert (exact["late"].steps, first_cycles(exact["late"])) == ([30], [600 + cycle])


def test_a_question_is_asked_again_without_steering_inference(bench):
    asked = f"{RELATION}{IMAGE}?\n''expect-cycle(50,1): "
    found = judge(bench, {"answer": f"{asked}ANSWER {IMAGE}.", "out": f"{asked}OUT {IMAGE}."})
    assert found["answer"].status == "pass"
    assert found["answer"].steps == found["out"].steps != [1]


def test_a_passing_answer_counts_only_at_a_step_however_finely_cycles_run(bench):
    script = (
        "<a --> b>?\n<a --> b>. :|:\n<<c --> d> ==> <a --> b>>.\n"
        "(&&,<c --> d>,<e --> f>,<g --> h>).\n"
        "''expect-cycle(20,10): ANSWER <a --> b>. %1.00;0.47%"
    )
    late = f"{RELATION}{IMAGE}?\n''expect-cycle(90,30): ANSWER {IMAGE}."
    scripts = {"passing": script, "passing-later": f"600\n{script}", "lasting": late}
    found = judge(bench, scripts, exact_steps=True)
    assert [result.status for result in found.values()] == ["pass", "fail", "fail"]
    assert found["lasting"].steps == [30]
    assert 1 < first_cycles(found["lasting"])[0] < 30


def test_what_ona_cannot_do_for_technical_reasons_is_no_failure(bench):
    scripts = {
        "echo": "<a --> 动物>.\n''await: IN <a --> 动物>.",
        "late": "a.\n'''REG hop\n''await: IN a.",
        "link": "<a --> 动物>.\n<动物 --> c>.\n''expect-cycle(5,1): OUT <a --> c>.",
    }
    found = judge(bench, scripts)
    assert [result.status for result in found.values()] == ["pass", "skip", "skip"]
    assert found["late"].message == "line 2: ONA registers operators only before any input"


def test_a_test_that_can_no_longer_be_read_is_a_regression(bench):
    judge(bench, {"one": "a.\n''await: IN a.", "two": "a.\n''await: IN a."})
    judge(bench, {"two": "a.\n''awiat: IN a."})
    diff = bench.diff(1, 2)
    assert (diff.gate_failures(), diff.pairs[0].deltas[-1].delta) == (
        ["2:ona has 1 regressed"],
        -0.5,
    )


def test_operations_can_be_registered_and_expected(bench):
    script = (
        "'''REG hop\n<(&/,ready,(^hop,{SELF},fence)) =/> over>.\nready. :|:\nover! :|:\n"
        "''expect-cycle(10,1): EXE (^hop, {SELF}, %s)"
    )
    found = judge(bench, {"right": script % "fence", "wrong": script % "gate"})
    kept = "'''REG hop\n<(&/,a,^deactivate) =/> g>.\na. :|:\ng! :|:\n''await: EXE (^deactivate)"
    assert judge(bench, {"kept": kept}, only="kept")["kept"].status == "pass"
    assert (found["right"].status, found["wrong"].status) == ("pass", "fail")
    assert "nearest: EXE (^hop,{SELF},fence)" in found["wrong"].message


def test_a_reset_process_prints_what_a_new_one_does(bench):
    check = "''expect-cycle(30,30): OUT <a --> e>."
    scripts = {"1": f"'''VOL 0\n{CHAIN}{check}", "2": CHAIN + check}
    shared, fresh = judge(bench, scripts), judge(bench, scripts, fresh=True)
    assert [result.status for result in shared.values()] == ["fail", "pass"]
    assert shared["2"].logs == fresh["2"].logs


def test_outputs_are_saved_but_never_over_another_file(bench):
    script = "<a --> b>.\n''expect-contains: IN\n''save-outputs: "
    write("suite/thesis.txt", "mine")
    found = judge(bench, {"saves": script + "out.json", "clobbers": script + "thesis.txt"})
    (saved,) = json.loads(Path("suite/out.json").read_text())
    assert (saved["type"], saved["narsese"]) == ("IN", "<a --> b>. %1.000000;0.900000%")
    assert (found["clobbers"].status, Path("suite/thesis.txt").read_text()) == ("error", "mine")


def test_list_flags_take_several_words_and_leave_the_suite_its_own(bench):
    for name in ("1.0", "1.1", "1.2"):
        write(f"suite/{name}.nal", "a.\n''await: IN a.")
    assert cli("run", "nal", "--reasoner", "x=ona", "--only", "1.0", "1.2", "suite").returncode == 0
    assert [(r.case.key, r.system) for r in bench.cases(1)] == [("1.0", "x"), ("1.2", "x")]
    write("1.2/9.9.nal", "a.\n''await: IN a.")
    assert cli("run", "nal", "--jobs", 1, "suite", "--skip", "1.0", "1.2").returncode == 0
    assert [result.case.key for result in bench.cases(2)] == ["1.1"]


def test_reasoners_are_listed_and_checked(bench):
    write(
        "runtally.hjson",
        'reasoners: {\nmute: {dialect: "ona", command: ["true"]}\n'
        'old: {path: "NAR", enabled: false}\n}',
    )
    done = cli("nal", "reasoners", "--json")
    answers = {row["name"]: row["answers"] for row in json.loads(done.stdout)}
    assert (done.returncode, answers) == (1, {"mute": False, "old": None, "ona": True})
    assert bench.tool("nal", "reasoners", reasoner="ona")[0]["answers"] is True
