"""Generated pairs, scored by udtools and by us."""

import io
import random

import pytest
from rich.console import Console
from support import write
from support.conllu_pairs import counts, random_pair, score_texts
from udtools import udeval

from runtally.evaluators.ud import EVALUATOR
from runtally.evaluators.ud.reading import sources
from runtally.evaluators.ud.scores import comparison

pytestmark = pytest.mark.slow


def reference(gold, system):
    loaded = (udeval.load_conllu(io.StringIO(text), "", {}) for text in (gold, system))
    return udeval.evaluate(*loaded)


@pytest.mark.parametrize("seed", range(6))
def test_every_count_is_udevals(seed, monkeypatch):
    chance = random.Random(seed)
    if seed % 2:  # Many seams between blocks and between stretches.
        monkeypatch.setattr(sources, "PIECE_BYTES", 700)
        monkeypatch.setattr(comparison, "STRETCH_ROWS", 9)
    seen = dict.fromkeys(["MLAS", "ELAS", "BLEX"], 0)
    for _ in range(50):
        gold, system = random_pair(chance, chance.choice([4, 20, 120]))
        ours = score_texts(gold, system)
        for name, wanted in reference(gold, system).items():
            assert counts(ours, name) == (wanted.correct, wanted.gold_total, wanted.system_total)
            if wanted.aligned_total is not None:
                assert counts(ours, f"{name}.aligned_accuracy")[1] == wanted.aligned_total
            seen[name] = seen.get(name, 0) + wanted.correct
    assert min(seen.values()) > 50


def test_a_recorded_run_adds_up_to_the_same_and_every_sentence_can_be_shown(bench, monkeypatch):
    pairs = [random_pair(random.Random(seed), 60) for seed in range(12)]
    gold, system = ("".join(texts) for texts in zip(*pairs, strict=True))
    whole = score_texts(gold, system)
    monkeypatch.setattr(sources, "PIECE_BYTES", 700)
    monkeypatch.setattr(comparison, "STRETCH_ROWS", 9)
    run = bench.run(
        "ud", gold=write("g.conllu", gold), systems=[write("s.conllu", system), "g.conllu"]
    )
    recorded = {s.name: s.counts for s in run.metrics if (s.system, s.group) == ("s", "all")}
    assert recorded == {name: pytest.approx(s.counts) for name, s in whole.metrics.items()}
    assert {result.status for result in bench.cases("1:g")} == {"pass"}
    console = Console(file=io.StringIO(), width=200)
    for result in bench.cases("1:s"):
        console.print(EVALUATOR.render(bench.case_view([result], bench.show(1))))
    aligned, gold_words, _ = counts(whole, "Words")
    assert console.file.getvalue().count("✗ unaligned") == gold_words - aligned > 0
