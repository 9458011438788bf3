"""Asking models: time limits, crashes, the cache, and what a run concludes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import RUNTALLY, cli, wait_until, write
from support.checklist import command_model, function_model, suite_file, verdicts

from runtally import RunFailed

HANGS = """
import time
def predict(texts):
    if "hang" in texts:
        open("hanging", "w").close()
        time.sleep(1000)
    return ["positive"] * len(texts)
"""
# Its weights are a word in a file, which `--revision` does not see.
WEIGHTED = """
from pathlib import Path
def predict(texts):
    with open("asked.log", "a") as log:
        print(*texts, sep="\\n", file=log)
    word = Path("weights.txt").read_text()
    return ["positive" if word in text else "negative" for text in texts]
"""
IN_PYTHON = """
import sys
from runtally import Workbench
exec(open("m.py").read())
options = {"suite": "suite.hjson", "model": "py:__main__:predict", "timeout": float(sys.argv[1])}
print(Workbench(sys.argv[2]).run("checklist", **options).status)
"""


def on_texts(*texts):
    return suite_file({"data": list(texts), "label": "positive"})


def line_model(body, before=""):
    """`body` is an expression of `text`, and gives the reply without its id."""
    loop = "for line in sys.stdin:\n    q = json.loads(line); text = q['input']\n"
    reply = f"    print(json.dumps({{'id': q['id']}} | ({body})), flush=True)"
    write("m.py", f"import json, os, sys\n{before}\n{loop}{reply}")
    return f"cmd:{sys.executable} m.py"


def asked():
    texts = Path("asked.log").read_text().splitlines()
    Path("asked.log").unlink()
    return texts


def hanging_command(bench, where, seconds):
    write("m.py", HANGS)
    suite = on_texts("good", "hang", "fine")
    if where == "caller":
        return [sys.executable, write("main.py", IN_PYTHON), str(seconds), str(bench.path)]
    return [RUNTALLY, "run", "checklist", suite, "--model", "py:m:predict", f"--timeout={seconds}"]


def assert_stopped_by(number, command, bench, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            wait_until(Path("hanging").exists)
            process.send_signal(number)
            process.wait(30)
        finally:
            process.kill()
    assert bench.show(1).status == "interrupted"


@pytest.mark.parametrize("where", ["own process", "caller"])
def test_the_timeout_bounds_a_function(bench, where):
    done = subprocess.run(hanging_command(bench, where, 1), timeout=60, stdout=subprocess.PIPE)
    assert b"finished" in done.stdout
    assert verdicts(bench, 1) == "PEP"
    assert "within 1 s" in next(bench.cases(1, status="error")).message


def test_a_signal_does_not_wait_for_a_function_of_the_caller(bench):
    assert_stopped_by(signal.SIGTERM, hanging_command(bench, "caller", 600), bench)


def test_a_signal_does_not_wait_for_a_hugging_face_model_to_load(bench):
    write("stuck/torch.py", "import time\nopen('hanging', 'w').close()\ntime.sleep(1000)")
    write("stuck/transformers.py", "")
    write("mine/config.json", json.dumps({"id2label": {"0": "negative", "1": "positive"}}))
    command = [RUNTALLY, "run", "checklist", on_texts("good"), "--model", "hf:mine"]
    assert_stopped_by(signal.SIGTERM, command, bench, env=os.environ | {"PYTHONPATH": "stuck"})


def test_the_timeout_bounds_a_light_model(bench):
    # VADER's time grows with the square of a text's length.
    suite = on_texts("A wonderful stay!", "very good " * 50_000)
    command = [RUNTALLY, "run", "checklist", suite, "--model", "vader", "--timeout", "2"]
    subprocess.run(command, timeout=60)
    assert verdicts(bench, 1) == "PE"


def test_batches_that_are_too_slow_shrink_and_lose_no_example(bench):
    write("m.py", HANGS.replace('"hang" in texts', "len(texts) > 2"))
    suite = on_texts(*"abcdefgh")
    options = ["--model", "py:m:predict", "--timeout", "1", "--batch-size", "4"]
    subprocess.run([RUNTALLY, "run", "checklist", suite, *options], timeout=60)
    assert verdicts(bench, 1) == "P" * 8


def test_an_example_that_kills_a_function_s_process_is_one_error(bench):
    model = function_model("__import__('os')._exit(9) if text == 'b' else 'positive'")
    run = bench.run("checklist", suite=on_texts(*"abc"), model=model)
    assert verdicts(bench, run) == "PEP"
    assert "exited with status 9" in next(bench.cases(run, status="error")).message


def test_a_function_that_always_kills_its_process_fails_the_run(bench):
    with pytest.raises(RunFailed, match="exited with status 9"):
        model = function_model("__import__('os')._exit(9)")
        bench.run("checklist", suite=on_texts(*"abcdefg"), model=model)


def test_a_command_that_is_edited_before_it_starts_again_fails_the_run(bench):
    edit = "[open('m.py', 'a', buffering=1).write('\\n# edited\\n'), os._exit(1)]"
    model = line_model(f"{edit} if text == 'b' else {{'label': 'positive'}}")
    with pytest.raises(RunFailed, match=r"m\.py"):
        bench.run("checklist", suite=on_texts(*"abc"), model=model)


def test_a_command_s_log_lines_and_odd_complaints_do_no_harm(bench):
    complaints = "{'half': 'cannot read \\ud83d', 'long': '.' * 100_000}"
    model = line_model(
        f"{{'error': {complaints}[text]}} if text != 'good' else {{'label': 'positive'}}",
        before="print(json.dumps({'level': 'info', 'msg': 'model loaded'}), flush=True)",
    )
    run = bench.run("checklist", suite=on_texts("good", "half", "long"), model=model)
    good, half, long = bench.cases(run)
    assert (good.status, half.message) == ("pass", "cannot read \\ud83d")
    assert long.status == "error" and len(long.message) < 1000


def test_answers_are_cached_only_under_a_declared_revision(bench):
    def run(*more, **options):
        texts = [*(f"good {n}" for n in range(20)), *more]
        bench.run("checklist", suite=on_texts(*texts), model=command_model(), **options)
        return asked()

    assert len(run()) == len(run()) == len(run(revision="1")) == 20
    again = run("odd", "new", revision="1")
    assert (len(again), again[8:]) == (10, ["odd", "new"])
    assert verdicts(bench, "last") == "P" * 20 + "EF"
    shown = json.loads(cli("show", "last", "--json").stdout)
    assert "12 of line_model's 22 answers came from the cache" in shown["warnings"]
    assert len(run(revision="2")) == 20


def test_a_cache_that_the_model_contradicts_is_dropped_for_good(bench):
    write("m.py", WEIGHTED)

    def run(word, texts):
        write("weights.txt", word)
        return bench.run("checklist", suite=on_texts(*texts), model="py:m:predict", revision="1")

    texts = [f"good {n}" for n in range(60)]
    assert verdicts(bench, run("good", texts)) == "P" * 60
    changed = run("bad", texts[:30])
    assert verdicts(bench, changed) == "F" * 30
    assert "its cache was dropped" in changed.warnings[0]
    asked()
    assert verdicts(bench, run("bad", texts)) == "F" * 60
    assert len(asked()) == 8 + 30


def test_the_cache_does_not_answer_for_a_model_that_is_broken(bench):
    options = {"suite": on_texts("good"), "model": command_model(), "revision": "1"}
    assert verdicts(bench, bench.run("checklist", **options)) == "P"
    write("broken", "")
    assert verdicts(bench, bench.run("checklist", **options)) == "E"


def half_finished(bench, **options):
    """A run that failed after its first chunk of 128, with a model that says what a file says."""
    write("weights.txt", "positive")
    breaks = "text == '127' and not os.path.exists('mended') and open('broken', 'w').close()"
    answer = f"{breaks} or {{'label': open('weights.txt').read()}}"
    model = line_model(f"os._exit(1) if os.path.exists('broken') else {answer}")
    with pytest.raises(RunFailed):
        bench.run("checklist", suite=on_texts(*map(str, range(140))), model=model, **options)
    Path("broken").rename("mended")


def test_a_resumed_run_warns_as_an_unbroken_one_does(bench):
    half_finished(bench)
    assert bench.resume(1).warnings == ["m never predicted negative, neutral; check its labels"]


def test_a_run_is_not_resumed_with_a_model_that_contradicts_its_first_part(bench):
    half_finished(bench, revision="1")
    write("weights.txt", "negative")
    with pytest.raises(RunFailed, match="not the model that this run began with"):
        bench.resume(1)
    write("weights.txt", "positive")
    assert verdicts(bench, bench.resume(1)) == "P" * 140


def flipping_run(bench, suite):
    """One model, with and without its probabilities. Its label flips on a small move."""
    flat = "[0.31, 0.39, 0.3] if 'Thanks' in text else [0.39, 0.31, 0.3]"
    label = "'neutral' if 'Thanks' in text else 'negative'"
    models = [f"labels={function_model(label, 'a')}", f"proba={function_model(flat, 'b')}"]
    run = bench.run("checklist", suite=suite, model=models)
    return run, [verdicts(bench, f"{run.id}:{name}") for name in ("labels", "proba")]


def thanks_suite(**test):
    perturb = {"kind": "append", "phrases": ["Thanks!"]}
    return suite_file({"data": ["Help me.", "Call me."], "perturb": perturb, **test})


def test_models_that_an_invariance_judges_by_two_rules_get_no_verdict(bench):
    run, found = flipping_run(bench, thanks_suite())
    assert found == ["FF", "PP"]
    assert "proba changed its label in 2 cases that passed within" in str(run.warnings)
    diff = bench.diff(run)
    assert (diff.summary.fixed, diff.summary.edited) == (0, 2)
    assert [difference.change for difference in diff.differences()] == ["edited"] * 2
    assert {metric["delta"] for metric in diff.to_json()["metrics"]} == {None}
    assert "proba was judged with a tolerance in t1" in str(diff.warnings)


def test_an_invariance_without_a_tolerance_judges_all_models_alike(bench):
    run, found = flipping_run(bench, thanks_suite(rule={"kind": "invariant", "tolerance": 0}))
    assert (found, bench.diff(run).summary.edited) == (["FF", "FF"], 0)


def test_a_suite_frozen_by_checklist_keeps_its_verdicts_and_says_how_they_differ(bench):
    suite = thanks_suite(rule={"kind": "invariant", "tolerance": 0.1})
    bench.tool("checklist", "freeze", suite=suite, out="frozen")
    (test,) = json.loads(Path("frozen/tests.json").read_text())
    write(
        "frozen/tests.json", json.dumps([test | {"rule": {"kind": "invariant", "tolerance": 0.1}}])
    )
    run, found = flipping_run(bench, "frozen")
    assert found == ["FF", "PP"]
    assert "labels gives no probabilities, so the tolerance of t1" in str(run.warnings)
