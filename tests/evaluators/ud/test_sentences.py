"""Finding a sentence, and what its view shows first."""

import pytest
from rich.console import Console
from support import write
from support.conllu_pairs import conllu

from runtally import InputError
from runtally.browser import Browser
from runtally.evaluators.ud import EVALUATOR

SHORT = conllu("1 Dogs dog NOUN _ 2 nsubj\n2 bark bark VERB _ 0 root\n3 . . PUNCT _ 2 punct")
LONG = conllu(
    """1 Cats cat NOUN Number=Plur 2 nsubj
    2 go go VERB _ 0 root
    3-4 zum _ _ _ _ _
    3 zu zu ADP _ 5 case
    4 dem der DET _ 5 det
    5 barn barn NOUN _ 2 obl"""
)
GOLD = f"# sent_id = farm-1\n{SHORT}# sent_id = farm-2\n{LONG}"


def keys(results):
    return [result.case.key for result in results]


def drawn(bench, run, key, width):
    view = Browser(bench.path).case_view(list(bench.cases(run, case=key)), run)
    console = Console(width=width)
    with console.capture() as captured:
        console.print(EVALUATOR.render(view))
    return [" ".join(line.split()) for line in captured.get().splitlines()]


def test_sentences_are_found_by_id_or_text_and_the_worst_come_first(bench):
    output = GOLD.replace("PUNCT", "SYM").replace("5\tcase", "2\tmark").replace("obl", "obj")
    run = bench.run("ud", gold=write("g.conllu", GOLD), systems=write("x.conllu", output))
    assert [(r.case.key, r.severity) for r in bench.cases(run, worst_first=True)] == [
        ("g:2", 2),
        ("g:1", 1),
    ]
    assert keys(bench.cases(run, search="FARM-2")) == keys(bench.cases(run, case="farm-2"))
    assert keys(bench.cases(run, search="go zum barn")) == keys(bench.cases(run, case="farm-2"))
    assert keys(bench.cases(run, search="Dogs bark.")) == ["g:1"]
    assert keys(bench.cases(run, search="sbar")) == []
    with pytest.raises(InputError, match="none of these cases has the tag"):
        bench.breakdowns(run, by="@id")
    twice = bench.run("ud", gold=write("twice.conllu", GOLD * 2), systems="twice.conllu")
    with pytest.raises(InputError, match=r"(?s)several cases.*twice:2, twice:4"):
        bench.cases(twice, case="farm-2")


def test_a_sentence_opens_on_its_wrong_words(bench):
    wrong = GOLD.replace("5\tcase", "2\tmark").replace("Number=Plur", "Number=Sing")
    joined = conllu("1 Dogsbark _ VERB _ 2 dep\n2 . . PUNCT _ 0 punct") + LONG
    outputs = {"a": wrong, "b": wrong.replace("obl", "obj"), "c": joined}
    systems = [write(f"{name}.conllu", text) for name, text in outputs.items()]
    run = bench.run("ud", gold=write("g.conllu", GOLD), systems=systems)
    wide = drawn(bench, run, "g:2", 80)
    assert wide[:2] == ["Cats go zu dem barn", "a ✗ LAS 4/5 b ✗ LAS 3/5 c ✓ LAS 5/5"]
    assert wide[5:8] == [
        "1 Cats Number=Plur ✗ Number=Sing ✗ Number=Sing ·",
        "3 zu case → 5 ✗ mark → 2 ✗ mark → 2 ·",
        "5 barn obl → 2 · ✗ obj ·",
    ]
    assert "3 zu case → 5 ✗ mark → 2 (a, b)" in drawn(bench, run, "g:2", 46)
    other_tokens = drawn(bench, run, "g:1", 80)
    assert "1 Dogs nsubj → 2 · · ✗ unaligned" in other_tokens
    assert "+ Dogsbark no such word · · ✗ dep" in other_tokens


def test_a_sentence_that_fails_with_every_attachment_right_says_why(bench):
    output = write("a.conllu", GOLD.replace("Number=Plur", "Number=Sing"))
    run = bench.run("ud", gold=write("g.conllu", GOLD), systems=output)
    assert drawn(bench, run, "g:2", 80)[1] == "a ✗ LAS 5/5 (wrong: 1 features)"
