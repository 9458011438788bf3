"""`runtally retry`: a new run that asks again for the errors alone."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, echo_test, execute, faulty_reasoner, outcome, wait_until, write
from support.app import drive

from runtally import InputError, RunFailed, Workbench

# It logs what it is asked, and fails on the texts that are in the file `down`.
MODEL = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    text, down = request["input"], open("down").read().split()
    print(text, file=open("asked", "a"), flush=True)
    if "everything" in down or f"crash-{text}" in down:
        sys.exit("out of memory")
    answer = {"error": "overloaded"} if text in down else {"positive": int(text[1:]) / 20}
    print(json.dumps({"id": request["id"]} | answer), flush=True)
"""
MEDIAN_RULE = """
def above_median(cases):
    scores = [case[0].probabilities["positive"] for case in cases]
    return [[score >= sorted(scores)[len(scores) // 2]] for score in scores]
"""


def run_suite(bench, down, more_tests=(), models=("m",), **options):
    test = {"id": "t", "template": "{w}", "label": "positive"}
    test["fill"] = {"w": [f"w{n}" for n in range(20)]}
    write(
        "suite.json", json.dumps({"labels": ["negative", "positive"], "tests": [test, *more_tests]})
    )
    write("model.py", MODEL)
    write("down", down)
    model = [f"{name}=cmd:{sys.executable} -IS model.py {name}" for name in models]
    return bench.run("checklist", suite="suite.json", model=model, **options)


def recover(still_down=""):
    write("down", still_down)
    write("asked", "")


def asked():
    return sorted(Path("asked").read_text().split())


@pytest.mark.parametrize("revision", [None, "1"])
def test_only_the_errors_are_asked_for_and_the_run_equals_a_clean_one(bench, revision):
    first = run_suite(bench, "w3 w12", label="nightly", revision=revision)
    before = first.to_json(), outcome(bench, first)
    recover()
    second = bench.retry("nightly")
    assert asked() == ["w12", "w3"]
    assert (bench.show(1).to_json(), outcome(bench, 1)) == before
    clean = Workbench("clean.db")
    expected = run_suite(clean, "", revision=revision)
    assert outcome(bench, second) == outcome(clean, expected)
    assert (second.tallies, second.done) == (expected.tallies, 20)
    assert bench.show("nightly").id == 2
    assert second.warnings == [
        "this is a retry of run 1: it asked again for 2 of 20 results, and copied the others"
    ]


def test_a_retry_can_be_retried_and_needs_no_earlier_run(bench):
    run_suite(bench, "w3 w12", models=["m", "n"])
    recover("w3")
    assert sum(t.errors for t in bench.retry(1).tallies if t.group == "all") == 2
    bench.remove(1)
    recover()
    done = cli("retry", 2, "--json")
    assert (done.returncode, asked()) == (0, ["w3", "w3"])
    assert json.loads(done.stdout)["warnings"] == [
        "this is a retry of run 2: it asked again for 2 of 40 results, and copied the others"
    ]
    with pytest.raises(InputError, match="nothing to retry"):
        bench.retry(3)


@pytest.mark.slow
def test_cases_that_always_crash_are_not_taken_for_a_model_that_is_down(bench):
    crashing = " ".join(f"crash-w{n}" for n in range(1, 13, 2))
    first = run_suite(bench, crashing)
    assert outcome(bench, bench.retry(first)) == outcome(bench, first)


@pytest.mark.slow
def test_a_retry_that_fails_is_resumed_without_the_first_run(bench):
    run_suite(bench, " ".join(f"w{n}" for n in range(4, 12)))
    recover("everything")
    with pytest.raises(RunFailed, match="does not answer"):
        bench.retry(1)
    bench.remove(1)
    recover()
    assert (bench.show(2).done, bench.resume(2).done) == (12, 20)
    assert asked() == sorted(f"w{n}" for n in range(4, 12))


def test_a_rule_over_a_whole_test_gets_the_whole_test_again(bench):
    write("rules.py", MEDIAN_RULE)
    rule = {"kind": "function", "function": "rules.py:above_median", "level": "test"}
    ranked = {"id": "r", "template": "{v}", "fill": {"v": ["v1", "v2", "v3", "v4"]}, "rule": rule}
    run_suite(bench, "v1", [ranked])
    recover()
    second = bench.retry(1)
    assert asked() == ["v1", "v2", "v3", "v4"]
    assert outcome(bench, second) == outcome(bench, run_suite(bench, "", [ranked]))


def test_a_changed_model_is_refused_since_its_answers_would_be_mixed_with_the_old(bench):
    run_suite(bench, "w3")
    write("model.py", f"{MODEL}# Mended.")
    with pytest.raises(InputError, match=r"run 1 cannot be retried: .*changed"):
        bench.retry(1)
    assert len(bench.runs()) == 1


def test_a_change_in_a_module_that_the_model_imports_is_refused_too(bench):
    write("data.csv", "text,label\ngood,positive\nodd,negative\n")
    write("m.py", "from lib.helper import judge\ndef f(texts): return [*map(judge, texts)]")
    write("lib/helper.py", "def judge(text): return {'good': 'positive'}[text]")
    bench.run("checklist", suite="data.csv", model="py:m.py:f")
    write("lib/helper.py", "def judge(text): return 'negative'")
    with pytest.raises(InputError, match=r"helper\.py changed"):
        bench.retry(1)


def test_a_checkout_that_has_moved_on_is_refused(bench):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@localhost"]
    write("weights", "1")
    for words in (["init", "-q"], ["add", "weights"], ["commit", "-qm", "First"]):
        subprocess.run([*git, *words], check=True)
    run_suite(bench, "w3")
    write("weights", "2")
    for words in (["commit", "-qam", "Retrain"], ["checkout", "-q", "HEAD~"]):
        with pytest.raises(InputError, match="has changed since it ran"):
            bench.retry(1)
        subprocess.run([*git, *words], check=True)
    assert bench.retry(1).status == "finished"


def test_the_retry_of_an_older_run_takes_no_label_from_a_later_one_and_keeps_to_a_gate(bench):
    for down in ("w3", ""):
        run_suite(bench, down, label="nightly")
    assert cli("retry", 1, "--max", "fail_rate=10%").returncode == 1
    assert (bench.show("nightly").id, bench.show(3).label) == (2, "")


def test_a_strangers_run_is_retried_only_on_trust(bench):
    run_suite(bench, "w3")
    execute(bench.path, "UPDATE runs SET seal = 'foreign'")
    recover()
    done = cli("retry", 1)
    assert (done.returncode, asked()) == (2, [])
    assert "add --trust" in done.stderr
    assert not bench.retry(1, trust=True).has_errors


def test_errors_that_lie_in_the_files_are_not_retried(bench):
    gold = ROOT / "evaluators" / "ud" / "bundled" / "gold"
    bench.run("ud", gold=gold, systems=gold.with_name("careful"))
    execute(bench.path, "UPDATE tallies SET errors = 1")
    with pytest.raises(InputError, match="asking again cannot mend a ud run's errors"):
        bench.retry(1)


@pytest.mark.slow
def test_a_reasoner_that_timed_out_plays_that_test_alone_with_a_new_limit(bench):
    faulty_reasoner()
    for number, subject in enumerate(["fine", "hang", "fine"]):
        write(f"1.{number}.nal", echo_test(subject))
    first = list(bench.cases(bench.run("nal", suite=".", timeout=2), logs=True))
    assert [result.status for result in first] == ["pass", "error", "pass"]
    write("released", "")

    async def journey(app):
        await app.sees("Retry")
        await app.press("r")
        await app.sees("Run 2 asks again")

    drive(bench, journey)
    wait_until(lambda: bench.show(2).status == "finished")
    assert bench.retry(1, timeout=50).options["timeout"] == 50
    for run in (2, 3):
        again = list(bench.cases(run, logs=True))
        assert [result.status for result in again] == ["pass"] * 3
        assert again[::2] == first[::2]  # Their times too, so they were not played again.
