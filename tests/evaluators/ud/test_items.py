"""The view `ud_words`, and the breakdowns that are queries on it."""

import random
import shutil
from pathlib import Path

import pytest
from support import write
from support.conllu_pairs import conllu, random_pair

from runtally import Interrupted
from runtally.evaluators.ud.reading import sources
from runtally.evaluators.ud.scores import comparison

OLD_STORES = sorted((Path(__file__).parents[2] / "store" / "formats").glob("*.db"))
# Each stored count, and how the words add up to it.
SUMS = {
    "words.gold": "aligned IS NOT NULL OR NULL",
    "Words": "aligned",
    "UPOS": "upos_correct",
    "XPOS": "xpos_correct",
    "UFeats": "ufeats_correct",
    "Lemmas": "lemma_correct",
    "UAS": "head_correct",
    "LAS": "las_correct",
    "CLAS": "las_correct::int * is_content::int",
    "MLAS": "mlas_correct",
    "BLEX": "las_correct::int * (is_content AND lemma_correct)::int",
}
GOLD = conllu(
    """1 New new ADJ Degree=Pos|Typo=Yes 3 amod
    2 - - PUNCT _ 1 punct
    3 cars car NOUN Number=Plur 4 nsubj:pass
    4 go go VERB _ 0 root"""
)
PARSED = conllu(
    """1 New- new ADJ _ 2 compound
    2 cars cars VERB Case=Nom|Number=Sing 3 nsubj
    3 go go VERB _ 0 root"""
)


def rows(bench, query):
    return list(bench.sql(query).rows())


def assert_words_add_up(bench):
    """Check every sentence of every run, and return how many results that was."""
    counts = ", ".join(f'"count.{name}"' for name in SUMS)
    sums = ", ".join(f"sum(({value})::int)" for value in SUMS.values())
    stored = rows(
        bench,
        f"SELECT run, system, key, {counts} FROM results JOIN runs USING (run)"
        " WHERE evaluator = 'ud' ORDER BY ALL",
    )
    summed = rows(bench, f"SELECT run, system, key, {sums} FROM ud_words GROUP BY ALL ORDER BY ALL")
    assert summed == stored
    return len(stored)


@pytest.fixture
def random_files(monkeypatch):
    """Two gold files and their outputs, with other tokens and sentences, read in small parts."""
    monkeypatch.setattr(comparison, "STRETCH_ROWS", 40)
    monkeypatch.setattr(sources, "PIECE_BYTES", 4000)
    chance = random.Random(13)
    for genre in "ab":
        golds, outputs = zip(*(random_pair(chance, 40) for _ in range(20)), strict=True)
        write(f"gold/{genre}.conllu", "".join(golds))
        write(f"parser/{genre}.conllu", "".join(outputs))


def test_words_add_up_to_the_stored_counts(bench, random_files):
    untreed = [line.split("\t") for line in Path("parser/a.conllu").read_text().split("\n")]
    tagged = ["\t".join([*row[:6], *"____"]) if row[0] else "" for row in untreed]
    write("tagger/a.conllu", "\n".join(tagged))
    run = bench.run("ud", gold="gold", systems=["parser", "tagger", "gold"])
    assert assert_words_add_up(bench) == run.done > 500
    # The tagger lacks a file, and has its words all the same.
    sizes = "SELECT count(*), count(DISTINCT (key, id)) FROM ud_words GROUP BY system"
    ((words, distinct),) = set(rows(bench, sizes))
    assert words == distinct
    # The system's words add up by file: beside a multiword token, one may be aligned with a word
    # of the sentence next to the one that counts it.
    by_file = "SELECT system, grp, {} FROM {} WHERE system <> 'tagger' GROUP BY ALL ORDER BY ALL"
    stored = rows(bench, by_file.format('sum("count.words.system")', "results"))
    for parts in ("aligned::int + len(extra_forms)", "las_correct::int + len(spurious_relations)"):
        assert rows(bench, by_file.format(f"sum({parts})", "ud_words")) == stored


def test_an_interrupted_run_has_the_words_of_its_stored_sentences(bench, random_files):
    def interrupt(run_id, done, total):
        if done >= 50:
            raise KeyboardInterrupt

    files = {"gold": "gold/a.conllu", "systems": "parser/a.conllu"}
    with pytest.raises(Interrupted):
        bench.run("ud", **files, on_progress=interrupt)
    stored = assert_words_add_up(bench)
    assert 50 <= stored < bench.run("ud", **files).done
    words = "SELECT * EXCLUDE (run) FROM ud_words WHERE run = {} AND position < {} ORDER BY key, id"
    assert rows(bench, words.format(1, stored)) == rows(bench, words.format(2, stored))


@pytest.mark.parametrize("store", OLD_STORES, ids=lambda path: path.name)
def test_the_words_of_old_stores_add_up(bench, store):
    shutil.copy(store, bench.path)
    assert assert_words_add_up(bench) > 0


def test_a_system_with_other_tokens_is_read_in_the_golds_numbering(bench):
    run = bench.run("ud", gold=write("g.conllu", GOLD), systems=write("x.conllu", PARSED))
    columns = """id, form, head, deprel, arc_length, system_head, system_deprel, las_correct,
        extra_forms, spurious_relations"""
    assert rows(bench, f"SELECT {columns} FROM ud_words ORDER BY id") == [
        (1, "New", 3, "amod", 2, None, None, False, ["New-"], ["compound"]),
        (2, "-", 1, "punct", 1, None, None, False, [], []),
        (3, "cars", 4, "nsubj:pass", 1, 4, "nsubj", True, [], []),
        (4, "go", 0, "root", None, 0, "root", True, [], []),
    ]
    tables = {table.name: table.findings for table in bench.breakdowns(run)["x"]}
    assert [found.key for found in tables["feature"]] == [
        "Number=Plur as Number=Sing",
        "no Case as Case=Nom",
    ]
    extra = tables["las"][-1]
    assert (extra.key, extra.positions) == ("compound", [0])
    assert extra.values == {
        "gold": 0,
        "system": 1,
        "correct": 0,
        "UAS": None,
        "precision": 0,
        "recall": None,
        "F1": 0,
    }


def test_a_gold_file_that_could_not_be_read_has_no_words(bench):
    bench.run("ud", gold=write("g.conllu", "1 a"), systems=write("x.conllu", GOLD), keep_going=True)
    assert rows(bench, "SELECT count(*) FROM ud_words") == [(0,)]
