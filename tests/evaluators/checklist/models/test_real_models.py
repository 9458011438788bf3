"""`make test-models`: these download real models."""

import json
import os
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from threading import Event

import httpx
import pytest
from support import cli, missing, wait_until, write
from support.app import drive
from support.checklist import LABELS, rate, suite_file, verdicts
from support.cluster import Cluster

from runtally import InputError, Workbench
from runtally.evaluators.checklist import Suite

pytestmark = pytest.mark.models

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
READER = "hf:distilbert/distilbert-base-cased-distilled-squad"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def wordnet():
    if not Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet")).is_dir():
        missing("WordNet")


def words(rows):
    return [" ".join(row["words"]) for row in rows]


def test_distilbert_gives_the_authors_own_counts_and_again_without_torch(bench, shared_data):
    only = [f"sentiment-{number}" for number in ("01", "02", "03", "09", "10")]
    suite = shared_data / "checklist/sentiment"
    run = bench.run("checklist", suite=suite, model=f"hf:{SST2}", only=only)
    counts = [(rate(run, test)["fails"], rate(run, test)["counted"]) for test in only]
    assert counts == [(0, 34), (1, 35), (13, 13), (27, 500), (33, 500)]
    watched = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    again = cli("run", "checklist", suite, "--model", f"hf:{SST2}", "--only", *only, env=watched)
    assert bench.show(2).metrics == run.metrics
    assert " sqlite_utils\n" in again.stderr and " torch\n" not in again.stderr


def test_a_folder_s_model_is_known_by_its_content(bench):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    suite = suite_file({"data": ["I love it.", "Superb! " * 400], "label": "positive"})
    model = AutoModelForSequenceClassification.from_pretrained(SST2)
    AutoTokenizer.from_pretrained(SST2).save_pretrained("mine")
    for expected in ("PP", "FF"):
        model.save_pretrained("mine")
        run = bench.run("checklist", suite=suite, model="hf:mine")
        assert (verdicts(bench, run), run.warnings) == (
            expected,
            ["mine read only the start of some long texts"],
        )
        model.classifier.weight.data.neg_()


def test_a_pair_model_needs_its_label_named(bench):
    pairs = [["How do I cook rice?", "How can I cook rice?"], ["How do I cook rice?", "Who won?"]]
    labels = ["different", "duplicate"]
    suite = suite_file({"data": pairs, "label": "duplicate"}, task="pair", labels=labels)
    options = {"suite": suite, "model": "hf:cross-encoder/stsb-distilroberta-base"}
    with pytest.raises(InputError, match="has the labels LABEL_0"):
        bench.run("checklist", **options)
    assert verdicts(bench, bench.run("checklist", **options, label_map="LABEL_0=duplicate")) == "PF"


def test_a_reader_finds_answers_also_deep_in_a_long_passage(bench):
    filler = "The bridge has four lanes and a footpath. " * 120
    # After these 375 tokens, the first window ends between Anna and Lopez.
    to_the_edge = "The bridge has four lanes. " * 62 + "It opened. "
    befores = ("", filler, to_the_edge)
    asked = [[f"{before}Anna Lopez is a pilot.", "Who is a pilot?"] for before in befores]
    suite = suite_file({"data": asked, "label": "Anna Lopez"}, task="qa")
    assert verdicts(bench, bench.run("checklist", suite=suite, model=READER)) == "PPP"
    run = bench.run("checklist", suite="reading", model=READER, samples=8)
    assert rate(run, "change-names")["fails"] <= 1
    assert rate(run, "negation-in-the-question")["fails"] >= 6
    with pytest.raises(InputError, match="would be random"):
        bench.run("checklist", suite=suite, model=f"hf:{SST2}")


def test_masks_are_filled_with_whole_words(bench):
    found = bench.tool("checklist", "suggest", template="I really {mask} the flight.", top=5)
    assert words(found) == ["enjoyed", "liked", "loved", "appreciated", "missed"]
    suite = Suite("s", labels=LABELS)
    suite.add("a", template="It was {at30:mask} {x}.", fill={"x": ["flight", "meal"]})
    suite.add("two", template=["{t3:mask} is a {mask} city.", "{t2:mask1} is too."])
    texts = [case["inputs"][0] for case in suite.cases("a")]
    assert len(set(texts)) == 60
    assert {"It was an amazing meal.", "It was a great flight."} <= set(texts)
    assert len({tuple(case["inputs"]) for case in suite.cases("two")}) == 6


def test_wordnet_s_words_are_filtered_by_context(bench, wordnet):
    def suggested(template, word, relation):
        return words(
            bench.tool("checklist", "suggest", template=template, word=word, relation=relation)
        )

    assert "large" in suggested("They live in a big house.", "big", "synonyms")
    assert "adult" not in suggested("They live in a big house.", "big", "synonyms")
    assert "cold" in suggested("My tea is hot.", "hot", "antonyms")
    assert "puppy" in suggested("I have a dog at home.", "dog", "hyponyms")
    suite = Suite("s", labels=LABELS)
    for kind in ("synonyms", "neutral_words"):
        suite.add(kind, data=["We rented a big house near the sea."], perturb=kind)
    assert "We rented a large house near the sea." in next(suite.cases("synonyms"))["inputs"]
    assert "We rented a big house by the sea." in next(suite.cases("neutral_words"))["inputs"]


def test_the_picker_saves_words_that_a_suite_then_uses(bench):
    write("lexicons/words.txt", "adored")

    async def journey(app):
        await app.sees("No runs yet")
        await app.press("w")
        await app.sees("Words for a lexicon")
        await app.press(*"I really {mask} the flight.", "ctrl+r")
        await app.sees("[ ] enjoyed", patience=300)
        await app.press("space", "down", "space", "enter")
        await app.sees("Added 2 words")

    drive(bench, journey)
    cases = Suite("s", labels=LABELS).add("t", template="{words}").cases("t")
    assert [case["inputs"][0] for case in cases] == ["adored", "enjoyed", "loved"]


@pytest.fixture
def chat_server():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    command = [
        program,
        "serve",
        CHAT,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--device",
        "cpu",
    ]
    with (
        Path("server.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):

        def is_up():
            assert server.poll() is None, Path("server.log").read_text()
            try:
                return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
            except httpx.TransportError:
                return False

        try:
            wait_until(is_up)
            yield f"http://127.0.0.1:{port}/v1", server
        finally:
            server.kill()


def test_a_real_chat_server_is_asked_and_its_cache_does_not_stand_in_for_it(bench, chat_server):
    url, server = chat_server
    tests = [
        {"data": [country], "label": city}
        for country, city in (("France", "Paris"), ("Japan", "east"))
    ]
    suite = suite_file(*tests, labels=["Paris", "east"])
    entry = {
        "model": f"openai:{CHAT}",
        "base_url": url,
        "revision": "1",
        "max_tokens": 200,
        "timeout": 200,
    }
    entry |= {
        "prompt": "What is the capital of {text}?",
        "label_map": {"Tokyo": "east"},
        "concurrency": 2,
    }
    write("runtally.hjson", json.dumps({"models": {"chat": entry}}))
    assert verdicts(bench, bench.run("checklist", suite=suite, model="chat")) == "PP"
    server.kill()
    server.wait()
    assert verdicts(bench, bench.run("checklist", suite=suite, model="chat", retries=0)) == "EE"


def test_a_cluster_gives_a_real_model_s_local_verdicts(bench, tmp_path):
    # Three chunks of short texts: the first goes alone, and the others to both workers at once.
    fill = {"word": ["great", "awful", "plain"], "n": [str(n) for n in range(700)]}
    suite = suite_file({"template": "{n} {word}", "fill": fill, "label": "positive"})
    options = {"suite": suite, "model": f"hf:{SST2}"}
    with closing(Cluster(tmp_path).fill(2)) as cluster:
        spread = bench.run("checklist", scheduler=cluster.address, **options)
    alone = Workbench("alone.db")  # With no cache to answer for the model.
    local = alone.run("checklist", **options)
    assert (spread.metrics, verdicts(bench, spread)) == (local.metrics, verdicts(alone, local))
    assert set(verdicts(bench, spread)) == {"P", "F"}


@pytest.mark.parametrize("kind", ["distilbert", "bert", "roberta", "xlm-roberta", "electra"])
@pytest.mark.parametrize("multi_label", [False, True])
def test_each_architecture_answers_as_it_does_one_text_at_a_time(kind, multi_label):
    import torch
    import transformers

    from runtally.evaluators.checklist.models.hugging_face import HubModel

    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(SST2)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"vocab_size": len(tokenizer), "pad_token_id": 0, "initializer_range": 0.5}
    problem = "multi_label_classification" if multi_label else None
    config = transformers.AutoConfig.for_model(kind, num_labels=3, problem_type=problem, **sizes)
    plain = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    for part in (plain, tokenizer):
        part.save_pretrained("tiny")
    texts = ["Good.", *(f"It was {'very ' * n}late, and cold too." for n in range(6))]
    settings = {"device": None, "batch_size": None}
    model = HubModel("tiny", settings, Path.cwd(), "text", multi_label=multi_label)
    for text, answer in zip(texts, model.predict(texts, Event()), strict=True):
        logits = plain(tokenizer(text, return_tensors="pt").input_ids).logits[0]
        if multi_label:
            assert answer["label"] == [f"LABEL_{n}" for n in range(3) if logits[n].sigmoid() > 0.5]
        else:
            expected = pytest.approx(logits.softmax(0).tolist(), abs=1e-4)
            assert [*answer["probabilities"].values()] == expected
