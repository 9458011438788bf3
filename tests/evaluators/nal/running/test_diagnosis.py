"""A failure names its cause and its nearest conclusion, in every style of test."""

from support import cli, scripted_reasoner, write

PREMISES = "<a --> b>. %0.90;0.80%\n<b --> c>. %0.70;0.90%\n"


def failures(bench, scripts, reasoner):
    for name, text in scripts.items():
        write(f"suite/{name}.nal", text)
    results = list(bench.cases(bench.run("nal", suite="suite", reasoner=reasoner), logs=True))
    assert {result.status for result in results} == {"fail"}
    return {result.case.key: result for result in results}


def causes(found):
    return {key: result.detail["checks"][-1]["cause"] for key, result in found.items()}


def test_each_cause(bench):
    reasoner = scripted_reasoner(
        "1=OUT: <a --> c>. %0.63;0.72%", "1=OUT: bare.", "5=OUT: slow. %1.00;0.90%", "40=crash"
    )
    expected = {
        "wrong": "OUT <a --> c>. %0.63;0.45%",
        "late": "OUT slow. %1.00;0.90%",
        "never": "OUT <c --> a>.",
        "kind": "ANSWER <a --> c>. %0.63;0.72%",
        "tense": "OUT <a --> c>. :|: %0.63;0.72%",
        "bare": "OUT bare. %1.00;0.90%",
    }
    scripts = {key: f"{PREMISES}''expect-cycle(3, 1): {text}" for key, text in expected.items()}
    found = failures(bench, scripts, reasoner)
    assert causes(found) == {
        "wrong": "wrong truth value",
        "late": "derived too late",
        "never": "never derived",
        "kind": "printed only as OUT",
        "tense": "wrong time",
        "bare": "no truth value",
    }
    assert found["wrong"].message.endswith("; that is the value of intersection(p1, p2)")
    late = found["late"]
    assert late.message.endswith("it came at cycle 5, and the limit was 3")
    assert (late.detail["cycles"], late.steps) == (3, [])
    assert "slow" in late.logs["stdout after the limit"]
    assert "slow" not in late.logs["stdout"]
    shown = cli("cases", "last", "--case", "wrong").stdout
    order = ["wrong truth value", "nearest", "intersection(p1, p2)", "expect-cycle"]
    assert sorted(order, key=shown.index) == order


def test_the_reasoners_own_styles_and_an_unknown_operator(bench, ona):
    question = f"{PREMISES}<a --> c>?\n//expected: Answer: "
    scripts = {
        "opennars": f"{PREMISES}''outputMustContain('<a --> c>. %0.63;0.40%')",
        "forbidden": f"{PREMISES}''outputMustNotContain('<a --> c>.')",
        "ona": f"{question}<a --> c>. Truth: frequency=0.63, confidence=0.5",
        "other": f"{question}<a --> d>. Truth: frequency=0.63, confidence=0.1",
        "hop": "<(a &/ ^hop) =/> b>.\na. :|:\nb! :|:\n''expect-cycle(5, 1): EXE (^hop)",
    }
    found = failures(bench, scripts, "ona")
    assert causes(found) == {
        "opennars": "wrong truth value",
        "forbidden": "forbidden output",
        "ona": "wrong truth value",
        "other": "wrong answer",
        "hop": "never executed",
    }
    for key in ("opennars", "ona"):
        assert "confidence=0.453600" in found[key].detail["checks"][0]["nearest"]
        assert "the value of deduction(p1, p2)" in found[key].message
    assert "write '''REG hop" in found["hop"].message


def test_the_echo_of_a_premise_is_no_wrong_conclusion(bench):
    write("revision.nal", "a. %1.00;0.90%\n''expect-cycle(2, 1): OUT a. %0.86;0.91%")
    echo = [f"1={kind}: a. %1.00;0.90% {{0 : 1}}" for kind in ("IN", "OUT")]
    run = bench.run("nal", suite="revision.nal", reasoner=scripted_reasoner(*echo))
    assert [result.detail["checks"][0]["cause"] for result in bench.cases(run)] == ["never derived"]
