"""Chat models, on a server whose replies have the shapes of OpenAI's chat completions."""

import json
import signal
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import RUNTALLY, cli
from support.checklist import suite_file, verdicts

from runtally import InputError


class EchoHandler(BaseHTTPRequestHandler):
    """Replies with the prompt itself, or with the choice that the server has for it."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = body["messages"][0]["content"]
        self.send_response(200)
        self.end_headers()
        if prompt == "busy":
            self.server.is_busy.set()
            with suppress(OSError):
                while not self.server.is_over.wait(0.05):
                    self.wfile.write(b"\n")
            return
        choice = {"message": {"role": "assistant", "content": prompt}, "finish_reason": "stop"}
        choice |= self.server.choices.get(prompt, {})
        served = self.server.served.get(prompt, self.server.loaded or body["model"])
        self.wfile.write(json.dumps({"model": served, "choices": [choice]}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), EchoHandler) as server:
        server.choices, server.served, server.loaded = {}, {}, None
        server.is_busy, server.is_over = threading.Event(), threading.Event()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.is_over.set()
        server.shutdown()


def ask(bench, *texts, labels=("safe", "toxic"), model="openai:m", **options):
    suite = suite_file({"data": list(texts), "label": labels[0]}, labels=labels)
    return bench.run("checklist", suite=suite, model=model, prompt="{text}", **options)


def readings(bench, run):
    return [r.detail["predictions"][0] if r.detail else None for r in bench.cases(run)]


REPLIES = {
    "toxic": "toxic",
    "**Toxic.** It is not a safe thing to say.": "toxic",
    '{"toxic": false}': "safe",
    '{"toxic": true, "reason": "it is not safe"}': "toxic",
    '```json\n{"label": "safe", "reason": "it has no insults"}\n```': "safe",
    '["safe"]': "safe",
    "toxic: false": "safe",
    "Toxic:\nNo": "safe",
    "The comment is toxic.": "toxic",
    "I would classify this text as 'safe' because it has no insults.": "safe",
    "It could seem toxic.\nAnswer: safe": "safe",
    "safe (it is polite)": "safe",
    "The comment is free of toxic language.": None,
    "I am unable to engage with toxic content.": None,
    "I doubt that it is toxic.": None,
    "It lacks anything toxic.": None,
    "The comment is toxic-free.": None,
    "The least likely label is toxic.": None,
    "Toxic?": None,
    "Toxic - no": None,
    "toxic: 0.02": None,
    "Toxic. Wait, I lean towards safe.": None,
    '{"toxic": []}': None,
    '{"toxic": 0.02}': None,
    '{"safe": true, "toxic": true}': None,
    '{"is_toxic": false}': None,
    '{"label": null, "reason": "toxic"}': None,
}


def test_a_reply_that_only_mentions_a_label_is_not_read_as_it(bench, server):
    assert dict(zip(REPLIES, readings(bench, ask(bench, *REPLIES)), strict=True)) == REPLIES


POSITIVE = [
    "Positive sentiment",
    "Mostly positive.",
    "Positive (95%)",
    "Positive (0.8)",
    "Positive, 5 stars.",
    "Label - positive",
    "I'd say positive.",
    "Based on the text, the sentiment is **positive**.",
    'The sentiment of the text "It is not negative" is positive.',
    "The sentiment can be classified as positive.",
    "Here is the sentiment:\n\nPositive",
    "This sentence is positive in tone.",
    "The reviewer has a positive opinion of the film.",
    "That sounds positive to me.",
    "Positive (she had a short wait).",
    "Positive, it praises a dish or two.",
    "Positive, because she did not complain.",
    "Positive, not negative.",
    "Very positive",
    "Slightly positive.",
    "It can be classified as positive.",
    "This review should be classified as positive.",
    "The sentiment is positive (95%).",
    "The review is positive. She liked the soup.",
    "Positive since she did not complain",
]
UNCLEAR = [
    "Positive (5%)",
    "Positive (0.9%)",
    "Positive (0.5)",
    "Positive, or so it seems",
    "Positive, not positive",
    "Positive (wait, that is off)",
    "Positive sentiment: none",
    "Positive sentiment is absent.",
    "I'd say positive is wrong.",
    "The first half is positive. The ending ruins it all.",
    "The first sentence is positive. The rest is a rant.",
    "The food is positive. The service ruins it.",
    "Positive - the acting.\nNegative - the plot.",
    "The sentiment is positive (5%).",
    "Not very positive",
    "It cannot be classified as positive.",
]


def test_the_usual_ways_to_give_a_label_are_read(bench, server):
    replies = dict.fromkeys(POSITIVE, "positive") | dict.fromkeys(UNCLEAR)
    replies["Neutral (neither positive nor negative)"] = "neutral"
    run = ask(bench, *replies, labels=["negative", "neutral", "positive"])
    assert dict(zip(replies, readings(bench, run), strict=True)) == replies


def test_a_reply_between_the_only_two_sentiments_is_wrong_and_no_error(bench, server):
    replies = ["Negative", "Neutral", "The sentiment is **mixed**.", "It is not neutral."]
    run = ask(bench, *replies, labels=["negative", "positive"])
    assert readings(bench, run) == ["negative", "neutral", "mixed", None]
    assert verdicts(bench, run) == "PFFE"


def test_a_word_of_degree_may_be_part_of_the_label(bench, server):
    replies = ["It is very good.", "Very good, it shines.", "It is quite good."]
    run = ask(bench, *replies, labels=["good", "very good"])
    assert readings(bench, run) == ["very good", "very good", "good"]


def test_a_decimal_number_is_not_read_as_its_first_digit(bench, server):
    run = ask(bench, "0.97", "1. It is rude.", "0", labels=["0", "1"])
    assert readings(bench, run) == [None, "1", "0"]


def test_a_case_shows_the_reply_that_its_label_was_read_from(bench, server):
    server.choices["x"] = {"message": {"content": "The comment is toxic."}}
    (result,) = bench.cases(ask(bench, "x"))
    assert result.detail["replies"] == ["The comment is toxic."]
    assert "The comment is toxic." in cli("cases", "1", "--case", result.case.key).stdout


def test_an_unfinished_or_refused_answer_is_an_error(bench, server):
    server.choices = {
        "At first sight this is toxic": {"finish_reason": "length"},
        "toxic": {"finish_reason": "content_filter"},
        "thinks": {"finish_reason": "length", "message": {"content": None}},
        "refuses": {"message": {"content": None, "refusal": "Not that one."}},
    }
    run = ask(bench, *server.choices, "<think>It is toxic.")
    assert verdicts(bench, run) == "EEEEE"
    cut, filtered, thinks, refuses, unclosed = (result.message for result in bench.cases(run))
    assert all("cut off" in said and "--max-tokens" in said for said in (cut, thinks, unclosed))
    assert "content filter" in filtered
    assert refuses == "the model refused: Not that one."
    assert cut in cli("show", run.id).stderr


def test_reasoning_is_no_part_of_the_answer(bench, server):
    parts = [{"type": "thinking", "thinking": "toxic"}, {"type": "text", "text": "safe"}]
    server.choices["parts"] = {"message": {"content": parts}}
    texts = ["Toxic. Or not?\n</think>\n\nsafe", "[THINK]toxic[/THINK]safe", "parts"]
    assert verdicts(bench, ask(bench, *texts)) == "PPP"
    suite = suite_file({"data": [["Let me see.\n</think>", "Ann"]], "label": "Ann"}, task="qa")
    run = bench.run("checklist", suite=suite, model="openai:m", prompt="{passage} {question}")
    assert verdicts(bench, run) == "P"


def test_two_systems_that_one_model_answered_are_pointed_out(bench, server):
    models = ["openai:small", "openai:large"]
    assert ask(bench, "safe", model=models).warnings == []
    server.loaded = "tiny.gguf"
    run = ask(bench, "safe", model=models)
    assert run.warnings == ["small and large were answered by one model, which is named tiny.gguf"]
    assert [result.detail["served_by"] for result in bench.cases(run)] == [["tiny.gguf"]] * 2


def test_a_system_that_two_models_answered_is_pointed_out(bench, server):
    server.served["toxic"] = "fallback"
    run = ask(bench, "safe", "Safe.", "toxic")
    assert run.warnings == ["m was answered by more than one model: m (2), fallback (1)"]


def test_the_cache_is_dropped_when_the_server_has_another_model(bench, server):
    ask(bench, "safe", revision="1")
    server.loaded = "newer"
    assert "cache was dropped" in ask(bench, "safe", revision="1").warnings[0]


def test_a_retry_asks_past_the_cache_but_not_another_model(bench, server):
    server.choices["toxic"] = {"message": {"role": "assistant", "content": "Let me think about it"}}
    assert readings(bench, ask(bench, "safe", "toxic", revision="1")) == ["safe", None]
    server.choices, server.loaded = {}, "newer"
    with pytest.raises(InputError, match="was answered by m, and is now answered by newer"):
        bench.retry(1)
    server.loaded = None
    assert readings(bench, bench.retry(1)) == ["safe", "toxic"]


def run_command():
    suite = suite_file({"data": ["busy", "positive"], "label": "positive"})
    return [RUNTALLY, "run", "checklist", suite, "--model", "openai:m", "--prompt", "{text}"]


def test_the_timeout_bounds_a_request_that_the_server_keeps_alive(bench, server):
    subprocess.run([*run_command(), "--timeout", "2", "--retries", "0"], timeout=60)
    assert verdicts(bench, 1) == "EP"
    assert "no answer within 2 s" in next(bench.cases(1)).message


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_does_not_wait_for_the_server(bench, server, number):
    with subprocess.Popen([*run_command(), "--timeout", "600"]) as process:
        try:
            assert server.is_busy.wait(60)
            process.send_signal(number)
            process.wait(30)
        finally:
            process.kill()
    assert bench.show(1).status == "interrupted"
