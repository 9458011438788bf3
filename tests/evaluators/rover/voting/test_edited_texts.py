"""Decisions follow their words when a text is edited."""

import json

import pytest
from support import cli, execute
from support.brat import corpus, counts_of, save, words_in, written

from runtally import Workbench
from runtally.browser import Browser

TEXT = "We boarded the Aurora.\nIt was raning.\n"


def vote(bench, text, name="Aurora", **options):
    inputs = corpus(text, a=[f"PER {name}"], b=[f"SHIP {name}"])
    return bench.run("rover", **(inputs | options), out="out", force=True)


def choose(bench, run, number, by="anna", queue="all"):
    return bench.decide(run, [bench.ties(run, queue=queue)[0] | {"choose": number}], by=by)


@pytest.fixture
def decided(bench):
    run = vote(bench, TEXT)
    choose(bench, run, 2)
    return run


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("raning", "raining"),
        "A title\n\n" + TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        "It was raning.\nAnd cold.\n  We boarded the Aurora.",
    ],
)
def test_a_decision_on_an_unchanged_line_still_applies(bench, decided, text):
    run = vote(bench, text)
    assert (words_in("out/doc.ann"), run.warnings) == (["SHIP Aurora"], [])
    assert counts_of(run, "rover", "ties") == [0, 1]
    assert bench.ties(run, queue="decided")[0]["decisions"][0]["by"] == "anna"


def test_a_decision_whose_line_was_edited_applies_and_is_flagged(bench, decided):
    run = vote(bench, TEXT.replace("We", "Then we all"))
    assert written("out/doc.ann") == ["SHIP 24 30"]
    assert "the line around 1 decided region was edited" in run.warnings[0]
    choose(bench, run, 2, queue="changed")
    assert bench.rescore(run).warnings == []


@pytest.mark.parametrize("name", ["Borealis", "Auroras"])
def test_a_decision_whose_words_were_edited_is_counted_and_open_again(bench, decided, name):
    run = vote(bench, TEXT.replace("Aurora", name), name)
    assert words_in("out/doc.ann") == [f"PER {name}"]
    assert "the vote stands in place of 1 decision, in doc" in run.warnings[0]
    choose(bench, run, 2, queue="ties")
    assert bench.rescore(run).warnings == []


def test_edited_words_return_to_a_queue_even_if_the_voters_agree(bench, decided):
    text = TEXT.replace("Aurora", "Borealis")
    run = bench.run("rover", **corpus(text, a=["PER Borealis"], b=["PER Borealis"]))
    assert [region["text"] for region in bench.ties(run, queue="changed")] == ["Borealis"]


def test_a_decision_does_not_slide_onto_the_same_word_elsewhere(bench, decided):
    run = vote(bench, "It was raning.\nAurora sang.\n")
    assert words_in("out/doc.ann") == ["PER Aurora"]
    assert "in place of 1 decision" in run.warnings[0]


def test_a_carried_decision_can_be_replaced_contradicted_and_undone(bench, decided):
    second = vote(bench, "One.\n" + TEXT)
    assert choose(bench, second, 0)["conflicts"] == 0
    third = vote(bench, "One.\nTwo.\n" + TEXT)
    assert written("out/doc.ann") == []
    session = Browser(bench.path).review(third, "anna").session
    session.undo()
    vote(bench, "Three.\n" + TEXT)
    assert words_in("out/doc.ann") == ["SHIP Aurora"]
    assert choose(bench, third, 1, by="bob")["conflicts"] == 1


def test_decisions_carry_over_after_their_run_was_removed(bench, decided):
    bench.remove(decided)
    vote(bench, "A title\n" + TEXT)
    assert words_in("out/doc.ann") == ["SHIP Aurora"]


def forget_document_names(bench):
    """Leave the log as a store has it whose decisions do not name their documents."""
    sql = "SELECT uuid, evaluator, subject, author, made_at, note, value FROM decisions"
    rows = execute(bench.path, sql)
    execute(bench.path, "DELETE FROM decisions")
    for *fields, value in rows:
        choices = json.dumps({"says": json.loads(value)["says"], "replaces": []})
        execute(bench.path, "INSERT INTO decisions VALUES (NULL,?,?,?,?,?,?,?)", *fields, choices)


def test_an_exported_store_has_the_decisions_that_its_run_carried_over(bench, decided):
    forget_document_names(bench)
    run = vote(bench, "A title\n" + TEXT)
    assert cli("export", run.id, "--format", "store", "--out", "one.db").returncode == 0
    Workbench("one.db").export("last", format="brat", out="there")
    assert words_in("there/doc.ann") == ["SHIP Aurora"]


def test_versions_that_were_decided_apart_keep_their_own_decisions(bench, decided):
    second = vote(bench, "A title\n" + TEXT)
    choose(bench, second, 0, by="bob")
    forget_document_names(bench)
    for run, expected in ((decided, ["SHIP Aurora"]), (second, [])):
        assert bench.export(run, format="brat", out="out", force=True)["warnings"] == []
        assert words_in("out/doc.ann") == expected


def test_another_corpus_with_the_same_file_name_takes_nothing(bench, decided):
    text = "Aurora woke early, and sang to her seven sisters until noon.\n"
    save("other/doc.txt", text)
    run = vote(bench, text, texts="other")
    assert (words_in("out/doc.ann"), run.warnings) == (["PER Aurora"], [])
