"""Secrets in options never reach the store."""

import shlex
import sys
from pathlib import Path

import pytest
import zstandard
from support import echo_test, execute, faulty_reasoner, spelling_files, write
from support.checklist import command_model, function_model

from runtally import InputError, RunFailed
from runtally.plugin.options import Option
from runtally.runner.redaction import Secrets, declared_secrets

SECRET = "s3cr3t-Valu3-0123456789"
LEAKY = """import json, sys
from pathlib import Path
for line in sys.stdin:
    if Path("down").exists():
        sys.exit(f"401 for {sys.argv[1:]}")
    Path("given").write_text(sys.argv[-1])
    print(json.dumps({"id": json.loads(line)["id"], "error": f"no {sys.argv[-1]}"}), flush=True)
"""


def stored_bytes(bench):
    texts = execute(bench.path, "SELECT zstd FROM texts")
    return bench.path.read_bytes() + b"".join(zstandard.decompress(part) for (part,) in texts)


@pytest.mark.parametrize(
    "text",
    [
        "cmd:client --token {}",
        "cmd:client --api-key={} -v",
        "cmd:client --hf-token '{}'",
        "cmd:env OPENAI_API_KEY={} client",
        "cmd:env MY_KEY={} client",
        "cmd:curl -H 'Authorization: Bearer {}' http://127.0.0.1",
        "cmd:curl -H 'X-Api-Key: {}' http://127.0.0.1",
        "cmd:curl -u me:{} http://127.0.0.1",
        "http://me:{}@127.0.0.1/v1",
        "http://127.0.0.1/v1?key={}&x=1",
        "http://127.0.0.1/v1?access_token={}",
        "cmd:client --openai_api_key {}",
        "cmd:client --accessToken {}",
        "cmd:sh -c 'client --db_password {}'",
        "http://127.0.0.1/v1?accessToken={}",
        "sk-{}",
    ],
)
def test_the_usual_ways_to_write_one_are_recognised(text):
    options = {"model": [text.format(SECRET)]}
    hidden = Secrets(options, Path()).hide(options)["model"][0]
    assert hidden == text.removeprefix("sk-").format("<secret:RUNTALLY_SECRET_1>")


@pytest.mark.parametrize(
    "text",
    [
        "cmd:client --max-tokens 64 --tokenizer bert-base-uncased --eos-token </s>",
        "cmd:client --no-token --key-variable MY_KEY --token-column 2",
        "Which token is the subject? The secret is out: {text}",
        "http://127.0.0.1:8000/v1",
        "cmd:docker run -u 1000:1000 x --use-auth-token True",
        "cmd:client --start-token <s> --yes-token positive",
        "cmd:client first_token=true --label-token 1",
        "Answer in a single token: positive/negative/neutral.",
        "sk-snk-udpipe-2_12-230717",
        "secret=positive",
        "bpe-token=vader",
        "runs/token-level/sk-learn-baseline-predictions.txt",
    ],
)
def test_ordinary_options_stay_as_they_are(text):
    assert Secrets({"model": [text]}, Path()).hide(text) == text


def test_a_declared_option_or_a_variables_value_is_one_whatever_it_looks_like(monkeypatch):
    monkeypatch.setenv("LAB_API_TOKEN", "plainlookingword")
    options = {"pin": "12", "command": "client -t plainlookingword 1234"}
    declared = declared_secrets([Option("pin", "", secret=True)], options)
    assert Secrets(options, Path(), declared).hide(options) == {
        "pin": "<secret:RUNTALLY_SECRET_1>",
        "command": "client -t <secret:LAB_API_TOKEN> 1234",
    }


def test_it_is_kept_out_of_errors_and_answers_and_taken_from_a_variable_to_resume(
    bench, monkeypatch
):
    command = shlex.join([sys.executable, write("leaky.py", LEAKY), "--token", SECRET])
    down = Path(write("down", ""))
    with pytest.raises(RunFailed):
        bench.run("checklist", suite="sentiment", model=f"cmd:{command}", samples=1, note=SECRET)
    assert "401 for ['--token', '<secret:RUNTALLY_SECRET_1>']" in bench.show(1).error
    down.unlink()
    with pytest.raises(InputError, match="Put it in the variable RUNTALLY_SECRET_1"):
        bench.resume(1)
    monkeypatch.setenv("RUNTALLY_SECRET_1", SECRET)
    assert bench.resume(1).status == "finished"
    assert Path("given").read_text() == SECRET
    assert next(bench.cases(1)).message == "no <secret:RUNTALLY_SECRET_1>"
    assert SECRET.encode() not in stored_bytes(bench)


def test_it_is_kept_out_of_a_configured_reasoners_record_and_logs(bench):
    faulty_reasoner("--password", SECRET)
    run = bench.run("nal", suite=write("1.nal", echo_test("arguments")))
    assert run.layout.systems[0].info["command"][-1] == "<secret:RUNTALLY_SECRET_1>"
    assert "--password <secret:RUNTALLY" in next(bench.cases(run, logs=True)).logs["stdout"]
    assert SECRET.encode() not in stored_bytes(bench)


def test_a_file_s_name_is_none(bench, monkeypatch):
    monkeypatch.setenv("PROJECT_KEY", "spring-campaign")
    files = spelling_files(one={})
    system = write("spring-campaign/API_TOKEN=5/one.tsv", Path("one.tsv").read_text())
    run = bench.run("spelling", gold=files["gold"], systems=system)
    assert (run.options["systems"], run.warnings) == ([system], [])


@pytest.mark.parametrize("secret", ["a&b#c", "-Xy", "Zq9madeup13.AAAA", "two words"])
def test_any_password_is_hidden_whole_and_names_no_system(bench, secret):
    model = command_model("--password", secret)
    run = bench.run("checklist", suite="sentiment", model=model, only="religion", samples=1)
    assert shlex.split(run.options["model"][0])[-1] == "<secret:RUNTALLY_SECRET_1>"
    assert run.systems == ["line_model"]


def test_a_variable_that_a_model_reads_and_repeats_is_kept_out_as_is_a_note(bench, monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", SECRET)
    model = function_model("{'error': '401 for ' + __import__('os').environ['LAB_TOKEN']}")
    run = bench.run("checklist", suite="sentiment", model=model, only="religion", samples=1)
    assert next(bench.cases(run)).message == "401 for <secret:LAB_TOKEN>"
    assert bench.edit(run, note=f"with {SECRET}").note == "with <secret:LAB_TOKEN>"
    assert SECRET.encode() not in stored_bytes(bench)


def test_a_name_in_a_variable_is_no_secret(bench, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "roberta-large-mnli-v2")
    options = {"suite": "sentiment", "model": "roberta-large-mnli-v2=vader", "samples": 1}
    assert bench.run("checklist", **options).systems == ["roberta-large-mnli-v2"]


def test_a_hidden_word_changes_no_later_score(bench):
    write("m.py", LEAKY.replace('"error": f"no {sys.argv[-1]}"', '"label": sys.argv[-1]'))
    options = {"suite": "sentiment", "samples": 2, "revision": "1"}
    model = f"cmd:{sys.executable} m.py --password positive"
    first, second = (bench.run("checklist", model=model, **options) for _ in range(2))
    assert first.metrics == second.metrics


def test_names_that_look_like_keys_are_kept_in_any_order(bench):
    good = "hf_baseline2024=" + function_model("'positive' if text == 'good' else 'negative'", "a")
    bad = "hf_finetuned2025=" + function_model("'neutral'", "b")
    write("d.csv", "text,label\ngood,positive\nbad,negative\nso-so,neutral\n")
    first = bench.run("checklist", suite="d.csv", model=[good, bad])
    second = bench.run("checklist", suite="d.csv", model=[bad, good])
    assert (first.systems, first.warnings) == (["hf_baseline2024", "hf_finetuned2025"], [])
    assert first.options["model"] == [good, bad]
    assert bench.diff(first, second).gate_failures() == []


def test_a_label_or_name_that_a_variable_holds_too_is_kept(bench, monkeypatch):
    monkeypatch.setenv("CACHE_KEY", "nightly2026")
    model = "nightly2026=" + command_model("--token", SECRET)
    options = {"suite": "sentiment", "only": "religion", "samples": 1, "label": "nightly2026"}
    bench.run("checklist", model=model, **options)
    run = bench.show("nightly2026")
    assert run.systems == ["nightly2026"]
    assert run.options["model"][0].startswith("nightly2026=cmd:")
    assert SECRET.encode() not in stored_bytes(bench)


@pytest.mark.parametrize("words", [("--token", SECRET), ("--tag", f"sk-{SECRET}")])
def test_a_system_that_is_named_by_its_command_gives_no_secret_away(bench, words):
    models = [command_model(*words), command_model()]
    run = bench.run("checklist", suite="sentiment", model=models, only="religion", samples=1)
    assert run.systems[0].endswith("<secret:RUNTALLY_SECRET_1>")
    assert SECRET.encode() not in stored_bytes(bench)
