import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import cli, write
from support.checklist import command_model, function_model, suite_file, verdicts

from runtally import InputError, RunFailed
from runtally.evaluators.checklist.labels.reader import neutral_band


def on_texts(*texts, label="positive", **header):
    return suite_file({"data": list(texts), "label": label}, **header)


def predicted(bench, run):
    return [result.detail["predictions"][0] for result in bench.cases(run)]


def asked():
    log = Path("asked.log")
    texts = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return texts


def test_the_light_models_tell_praise_from_complaint(bench):
    suite = on_texts("A wonderful, lovely stay!", "A horrible, awful stay.", "A stay.")
    run = bench.run("checklist", suite=suite, model=["vader", "textblob"])
    assert predicted(bench, run) == [*["positive"] * 2, *["negative"] * 2, *["neutral"] * 2]


@pytest.mark.parametrize(
    ("body", "options", "label"),
    [
        ("'POS'", {}, "positive"),
        ("1", {}, "neutral"),
        ("0.6", {}, "neutral"),
        ("0.6", {"no_neutral_band": True}, "positive"),
        ("{'Positive': 0.1, 'Negative': 0.9}", {}, "negative"),
        ("{'label': 'NEGATIVE', 'score': 0.6}", {}, "negative"),
        ("[{'label': 'pos', 'score': 0.55}, {'label': 'neg', 'score': 0.45}]", {}, "neutral"),
        ("__import__('numpy').array([0.2, 0.1, 0.7], 'float32')", {}, "positive"),
        (
            "{'4 stars': 0.3, '5 stars': 0.3, '3 stars': 0.4}",
            {"label_map": ["4 stars=positive", "5 stars=pos", "3 stars=neutral"]},
            "positive",
        ),
        ("1", {"label_map": ["1=positive"]}, "positive"),
    ],
)
def test_labels_are_mapped_by_name(bench, body, options, label):
    run = bench.run("checklist", suite=on_texts("x"), model=function_model(body), **options)
    assert predicted(bench, run) == [label]


def test_the_neutral_band_has_no_gap_at_its_edges():
    assert [sum(neutral_band(p)) for p in (1 / 3, 0.5, 2 / 3)] == pytest.approx([1, 1, 1])


def test_labels_that_are_unclear_are_refused_or_pointed_out(bench):
    for body in ("'LABEL_1'", "{'LABEL_0': 0.5, 'LABEL_1': 0.5}", "[0.25] * 4"):
        with pytest.raises(InputError, match="--label-map"):
            bench.run("checklist", suite=on_texts("x"), model=function_model(body))
    with pytest.raises(InputError, match="not floats"):
        bench.run("checklist", suite=on_texts("1", "2"), model=function_model("float(text)"))
    with pytest.raises(InputError, match="list positive second"):
        suite = on_texts("x", labels=["positive", "negative"])
        bench.run("checklist", suite=suite, model=function_model("0.9"))
    with pytest.raises(InputError, match="vader has the labels negative, positive"):
        bench.run("checklist", suite=on_texts("x", label="b", labels=["a", "b"]), model="vader")
    assert bench.runs() == []
    binary = bench.run(
        "checklist", suite=on_texts(*map(str, range(100))), model=function_model("int(text) % 2")
    )
    assert binary.warnings == ["predict never predicted positive; check its labels"]


def test_a_function_gets_batches_by_length_and_one_bad_example_is_one_error(bench):
    write(
        "m.py",
        "def f(texts):\n"
        "    print(*texts, file=open('asked.log', 'a'))\n"
        "    assert 'bad' not in texts\n"
        "    return [2] * len(texts), [float('nan') if t == 'nan' else 0.9 for t in texts]\n",
    )
    suite = on_texts("longest", "bad", "a", "nan", "a", "longer")
    run = bench.run("checklist", suite=suite, model="py:m:f", batch_size=3)
    assert verdicts(bench, run) == "PEPEPP"
    log = asked()
    assert (log[0], log[-1]) == ("a bad nan", "longer longest")
    assert "no usable answer for 2 of 6 cases" in run.warnings[0]
    assert f"'runtally retry {run.id}'" in run.warnings[0]


def test_a_command_survives_crashes_hangs_and_stray_output(bench):
    texts = ["good", *(f"crash {n}" for n in range(6)), "bad", "hang", "odd", "chatter", "good too"]
    run = bench.run("checklist", suite=on_texts(*texts), model=command_model(), timeout=2)
    assert verdicts(bench, run) == "PEEEEEEFEEEP"
    messages = [result.message for result in bench.cases("1:line_model", status="error")]
    assert messages[0] == "the command exited with status 1: out of memory"
    assert ("within 2 s" in messages[6], messages[7], '"id"' in messages[8]) == (
        True,
        "too odd",
        True,
    )


def test_a_model_that_dies_stops_the_run_and_resuming_asks_only_the_rest(bench):
    first = [*(f"good {n}" for n in range(127)), "last of the first chunk"]
    rest = [f"good again {n}" for n in range(10)]
    with pytest.raises(RunFailed, match=r"does not answer.*resume 1"):
        bench.run("checklist", suite=on_texts(*first, *rest), model=command_model("break-after"))
    Path("broken").unlink()
    asked()
    assert verdicts(bench, bench.resume(1)) == "P" * 127 + "F" + "P" * 10
    assert asked() == rest


def test_an_edited_function_is_not_served_old_answers_even_under_one_revision(bench):
    for body, label in (("0", "negative"), ("2", "positive")):
        run = bench.run("checklist", suite=on_texts("x"), model=function_model(body), revision="1")
        assert predicted(bench, run) == [label]


def test_models_in_the_configuration(bench):
    models = {
        "stars": {"model": function_model("'5'"), "label_map": {"5": "positive"}},
        "old": {"model": "vader", "enabled": False},
    }
    write("runtally.hjson", json.dumps({"models": models}))
    run = bench.run("checklist", suite=on_texts("x"))
    assert (run.systems, verdicts(bench, run)) == (["stars"], "P")
    write("runtally.hjson", "models: {\n  m: {\n    model: vader\n    revison: 2\n  }\n}")
    with pytest.raises(InputError, match=r"runtally.hjson:4: unknown key 'revison'"):
        bench.run("checklist", suite=on_texts("x"))


@pytest.fixture
def faulty_server():
    """It answers with the prompt itself, unless that names a fault."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            text = body["messages"][0]["content"]
            seen.append(text)
            status = {"busy": 503, "denied": 401}.get(text, 200)
            status = 429 if text == "positive, at last" and seen.count(text) == 1 else status
            said = text if status == 200 else self.headers["Authorization"]
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": said}}]}).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", seen
        server.shutdown()


def test_a_server_s_faults_are_retried_within_bounds_and_its_key_is_never_stored(
    bench, faulty_server, monkeypatch
):
    url, seen = faulty_server
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    texts = [
        "**Positive.**",
        "positive, at last",
        "busy",
        "denied",
        "I cannot really describe this as positive",
        "positive or neutral",
        "Yes {text}",
    ]
    options = {
        "base_url": url,
        "prompt": "{text}",
        "key_variable": "MY_KEY",
        "label_map": "yes=positive",
    }
    run = bench.run("checklist", suite=on_texts(*texts), model="openai:echo", retries=2, **options)
    assert verdicts(bench, run) == "PPEEEEP"
    assert [seen.count(text) for text in texts[1:4]] == [2, 3, 1]
    assert "Bearer [key]" in cli("cases", "1").stdout
    assert b"sk-very-secret" not in bench.path.read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "vadar"}, "Did you mean 'vader'"),
        ({"model": "py:nowhere:f"}, "cannot be imported"),
        ({"model": "cmd:./nowhere"}, "no program"),
        ({"model": "openai:m"}, "--base-url"),
        ({"model": "openai:m", "base_url": "http://me:pw@127.0.0.1:1"}, "no password"),
        (
            {"model": "openai:m", "base_url": "http://127.0.0.1:1", "prompt": "{txt}"},
            "must have {text}",
        ),
        ({}, "nothing to test"),
    ],
)
def test_a_model_that_cannot_work_is_refused_at_once(bench, options, message, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(InputError, match=message):
        bench.run("checklist", suite=on_texts("x"), **options)


def test_a_command_that_prints_without_end_is_told_so(bench):
    suite = suite_file({"template": "good", "label": "positive"})
    run = bench.run("checklist", suite=suite, model="cmd:yes")
    assert "100,000 lines that are no answer" in next(bench.cases(run)).message


def test_two_checkouts_share_no_module_and_an_edit_counts_at_once(bench):
    suite = suite_file({"template": "good", "label": "positive"})
    for name in ("old", "new"):
        write(f"{name}/model.py", "import said\ndef predict(texts): return [said.LABEL]")
        write(f"{name}/said.py", "LABEL = 'positive'")
    models = [f"{name}=py:{name}/model.py:predict" for name in ("old", "new")]
    assert verdicts(bench, bench.run("checklist", suite=suite, model=models)) == "PP"
    write("new/said.py", "LABEL = 'neutral'")
    assert verdicts(bench, bench.run("checklist", suite=suite, model=models)) == "PF"


def test_a_function_that_the_calling_program_holds_is_called_there(bench, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "mine", lambda texts: ["positive"], raising=False)
    suite = suite_file({"template": "good", "label": "positive"})
    assert verdicts(bench, bench.run("checklist", suite=suite, model="py:__main__:mine")) == "P"


def test_a_command_whose_script_was_edited_is_not_resumed(bench):
    write("m.py", "raise SystemExit")
    with pytest.raises(RunFailed):
        bench.run("checklist", suite="sentiment", model=f"cmd:{sys.executable} m.py")
    write("m.py", "pass")
    with pytest.raises(InputError, match=r"m\.py changed"):
        bench.resume(1)


def test_a_module_that_cannot_be_imported_is_named_with_its_line(bench):
    write("broken.py", "weights = {}\nweights['missing']")
    with pytest.raises(InputError, match=r"broken\.py:2: 'broken' cannot be imported: KeyError"):
        bench.run("checklist", suite="sentiment", model="py:broken:predict")
