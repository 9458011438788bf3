"""What is sent to a chat server, and what is made of its refusals, redirects and logprobs."""

import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest
from support import cli
from support.checklist import LABELS, suite_file, verdicts

from runtally import RunFailed
from runtally.evaluators.checklist.models.logprobs import label_probabilities
from runtally.evaluators.checklist.models.retries import TryAgain, wait_before_retry


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        status, content, *headers = self.server.respond(body | {"path": self.path})
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.respond = [], lambda body: completion(prompt(body))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def prompt(body):
    return body["messages"][0]["content"]


def completion(content, **more):
    choice = {"message": {"content": content}, "finish_reason": "stop"} | more
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 21, "completion_tokens": 3}}


def token(chosen, **others):
    """`others` are the alternatives' probabilities, and the chosen token has the rest."""
    shares = {chosen: 1 - sum(others.values()), **others}
    top = [{"token": text, "logprob": math.log(share)} for text, share in shares.items()]
    return top[0] | {"top_logprobs": top}


def ask(bench, *texts, test=None, **options):
    suite = suite_file(test or {"data": list(texts), "label": "positive"})
    return bench.run("checklist", suite=suite, model="openai:m", prompt="{text}", **options)


def test_the_answer_is_held_to_the_labels_unless_free_text_is_asked_for(bench, server):
    ask(bench, "positive", label_map="good=positive")
    ask(bench, "positive", free_text=True)
    held, free = server.requests
    schema = held["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["label"]["enum"] == [*LABELS, "good"]
    assert "response_format" not in free


@pytest.mark.parametrize("is_named", [True, False])
def test_what_the_server_refuses_is_left_out_from_then_on(bench, server, is_named):
    refused = ["logprobs", "response_format", *["max_tokens", "temperature"] * is_named]

    def respond(body):
        name = next((name for name in refused if name in body), None)
        said = "use max_completion_tokens" if name == "max_tokens" else name
        return (400, {"error": said if is_named else "bad"}) if name else completion("positive")

    server.respond = respond
    run = ask(bench, "a", "b", "c", concurrency=1)
    assert verdicts(bench, run) == "PPP"
    assert [prompt(body) for body in server.requests[-3:]] == ["a", "b", "c"]
    assert server.requests[-1]["max_completion_tokens" if is_named else "max_tokens"] == 64
    assert any("temperature 0" in warning for warning in run.warnings) == is_named


def test_one_refused_example_does_not_change_how_the_others_are_asked(bench, server):
    server.respond = lambda body: (400, {}) if prompt(body) == "long" else completion("positive")
    assert verdicts(bench, ask(bench, "long", "short", concurrency=1)) == "EP"
    assert {"logprobs", "response_format"} <= server.requests[-1].keys()


def test_logprobs_let_a_directional_test_be_judged(bench, server):
    def respond(body):
        first = token("pos", neg={"a": 0.1, "b": 0.4, "c": 0.12}[prompt(body)])
        tokens = [token('{"label": "'), first, token('itive"}')]
        return completion('{"label": "positive"}', logprobs={"content": tokens})

    server.respond = respond
    test = {"type": "DIR", "rule": "sentiment_not_down", "data": [["a", "b"], ["a", "c"]]}
    run = ask(bench, test=test)
    assert verdicts(bench, run) == "FP"
    assert next(bench.cases(run)).detail["probabilities"] == [[0.1, 0, 0.9], [0.4, 0, 0.6]]


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([token("Positive", positive=0.2, negative=0.1, The=0.2)], [0.125, 0, 0.875]),
        ([token("ne", pos=0.5), token("gative", utral=0.2)], [0.4, 0.1, 0.5]),
        ([token("**"), token("neutral", negative=0.25), token("**")], [0.25, 0.75, 0]),
        ([token("positive", ne=0.3)], None),
        ([token("It"), token(" is"), token(" positive", negative=0.3)], None),
        ([token("positive") | {"top_logprobs": []}], None),
    ],
)
def test_a_label_has_the_probability_of_the_tokens_that_begin_it(tokens, expected):
    answer = "".join(one["token"] for one in tokens)
    found = label_probabilities([token("positive?</think>"), *tokens], answer, LABELS)
    assert (found and list(found.values())) == (expected and pytest.approx(expected))


def test_a_label_that_begins_another_is_told_from_it():
    tokens = [token("1", **{"2": 0.2}), token(".", **{"0": 0.25})]
    found = label_probabilities(tokens, "1.", ["1", "2", "10"])
    assert found == pytest.approx({"1": 0.6, "2": 0.2, "10": 0.2})


def test_a_class_outside_the_labels_is_a_wrong_answer(bench, server):
    wrong = ["Politics.", '{"label": "politics"}', "The topic is politics.", "Label: world news"]
    run = ask(bench, *wrong, "Sorry, no.", "Positively", "I will have to pass on that one.")
    assert verdicts(bench, run) == "FFFFEEE"
    assert any("answered politics, world news" in warning for warning in run.warnings)


def test_a_multi_label_suite_asks_for_a_list(bench, server):
    replies = ['{"label": ["b", "a"]}', "A, b.", '["a", "b", "z"]', "[]", "None.", "Who can tell?"]
    suite = suite_file({"data": replies, "label": ["a", "b"]}, labels=[*"abc"], multi_label=True)
    run = bench.run("checklist", suite=suite, model="openai:m", prompt="{text}")
    assert verdicts(bench, run) == "PPFFFE"
    schema = server.requests[0]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["label"]["type"] == "array"


def test_a_reply_is_kept_with_its_tokens_even_if_it_cannot_be_used(bench, server):
    replies = {"a": completion("<think>Hm.</think>positive"), "c": completion("Who can tell?")}
    replies["b"] = completion("Let me", finish_reason="length")
    server.respond = lambda body: replies[prompt(body)]
    run = ask(bench, "a", "b", "c")
    assert verdicts(bench, run) == "PEE"
    query = "SELECT reply, prompt_tokens, reply_tokens FROM checklist_examples ORDER BY text"
    rows = map(json.loads, cli("sql", query, "--json").stdout.splitlines())
    kept = ["<think>Hm.</think>positive", "Let me", "Who can tell?"]
    assert [[*row.values()] for row in rows] == [[reply, 21, 3] for reply in kept]
    shown = cli("cases", "1", "--case", [*bench.cases(run)][1].case.key).stdout
    assert "Let me  (21 tokens in, 3 out)" in shown


def test_an_empty_account_stops_the_run_at_once_and_it_can_be_resumed(bench, server):
    server.respond = lambda body: (429, {"error": {"code": "insufficient_quota"}})
    with pytest.raises(RunFailed, match="no credit left"):
        ask(bench, *"abcdefghijkl", concurrency=1)
    assert len(server.requests) <= 2
    server.respond = lambda body: completion("positive")
    assert verdicts(bench, bench.resume(1)) == "P" * 12


def test_a_redirect_is_followed_only_on_the_same_server(bench, server):
    targets = {"here": "/v2/chat", "away": f"http://localhost:{server.server_port}/v2/chat"}
    server.respond = lambda body: (
        (307, {}, ("Location", targets[prompt(body)]))
        if "v1" in body["path"]
        else completion("positive")
    )
    run = ask(bench, *targets)
    assert verdicts(bench, run) == "PE"
    assert f"redirects to {targets['away']}" in [*bench.cases(run)][1].message


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "6.5"}, 6.5),
        ({"Retry-After": "7", "retry-after-ms": "6200"}, 6.2),
        ({"Retry-After": "Mon, 05 Jan 2026 10:00:09 GMT", "Date": "5 Jan 2026 10:00:00 GMT"}, 9),
        ({"Retry-After": "Mon, 05 Jan 2015 10:00:09 GMT"}, 0),
        ({"Retry-After": "86400"}, 60),
        ({"Retry-After": "nan"}, 8),
        ({}, 8),
    ],
)
def test_a_rate_limit_is_waited_out(headers, seconds):
    fault = TryAgain("", httpx.Response(429, headers=headers))
    state = SimpleNamespace(attempt_number=2, outcome=SimpleNamespace(exception=lambda: fault))
    assert wait_before_retry(state) == seconds
