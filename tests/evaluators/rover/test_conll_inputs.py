"""Runs on CoNLL files as taggers write them."""

from pathlib import Path

import pytest
from support.brat import corpus, counts_of, save, words_in

from runtally import InputError

WORDS = ["Mira", "Holt", "left", "Oslo"]
RIGHT, WRONG = "B-PER I-PER O B-LOC", "B-PER O O B-LOC"


def columns(path, *tags, words=WORDS):
    rows = zip(words, *(column.split() for column in tags), strict=True)
    save(path, "".join(" ".join(row) + "\n" for row in rows))
    return path


def test_systems_and_gold_are_conll_files_and_the_store_alone_rescores_them(bench):
    files = [
        columns("a.conll", RIGHT),
        columns("b.txt", WRONG),
        columns("c.tsv", "I-PER I-PER O I-LOC"),
    ]
    run = bench.run(
        "rover", texts=files[0], systems=files[1:], gold=columns("gold.conll", RIGHT), out="out"
    )
    assert run.systems == ["a", "b", "c", "rover"]
    assert counts_of(run, "b", "exact.F1") == [1, 1, 1]
    assert (words_in("out/a.ann"), Path("out/a.txt").read_text()) == (
        ["PER Mira Holt", "LOC Oslo"],
        "Mira Holt left Oslo\n",
    )
    assert {Path(file.path).name for file in bench.inputs(run)} == {*files, "gold.conll"}
    with pytest.raises(InputError, match="is an input"):
        bench.export(run, format="json", out="b.txt", force=True)
    assert bench.run("rover", texts="gold.conll", systems=files[:1], gold="gold.conll").systems == [
        "a",
        "rover",
    ]
    for file in files:
        Path(file).unlink()
    assert bench.rescore(run).metrics == run.metrics


def test_conll_and_brat_are_mixed_and_a_file_may_have_only_some_texts(bench):
    corpus("Nothing here.\n", "another", brat=[])
    corpus("Mira  Holt\nleft Oslo", brat=["LOC Oslo"])
    columns("folder/doc.conll", WRONG)
    save("folder/scores.tsv", "0.5")
    systems = ["brat", "folder", columns("file.conll", WRONG)]
    run = bench.run("rover", texts="texts", systems=systems, missing="partial", out="out")
    assert words_in("out/doc.ann") == ["PER Mira", "LOC Oslo"]
    assert [run.coverage(name).part for name in run.systems] == [2, 1, 1, 2]
    assert "scores.tsv: has no text, and was ignored" in run.warnings[0]


def test_a_column_of_gold_before_the_prediction_is_passed_over_only_on_evidence(bench):
    a, b, gold = (
        columns("a.conll", RIGHT, WRONG),
        columns("b.conll", RIGHT, RIGHT),
        columns("g.conll", RIGHT),
    )
    for options in ({"gold": gold}, {"gold": a, "gold_column": 2}, {"gold": gold, "column": 3}):
        run = bench.run("rover", texts=gold, systems=[a, b], **options)
        assert [counts_of(run, name, "exact.F1") for name in "ab"] == [[1, 1, 1], [2, 0, 0]]
    with pytest.raises(InputError, match="Choose one with --gold-column"):
        bench.run("rover", texts=a, systems=[b], gold=a)
    with pytest.raises(InputError, match=r"a\.conll: has tags in columns 2 and 3.*--column"):
        bench.run("rover", texts=a, systems=[columns("c.conll", WRONG)])


def test_a_file_with_other_tokens_is_refused_or_passed_over(bench):
    inputs = {
        "texts": columns("a.conll", RIGHT),
        "systems": [columns("b.conll", RIGHT), columns("bad.conll", "O O", words=["Mira", "ran"])],
    }
    with pytest.raises(InputError, match=r"bad\.conll:2: has 'ran' where a\.txt goes on"):
        bench.run("rover", **inputs)
    assert (
        counts_of(bench.run("rover", **inputs, keep_going=True), "bad", "vote.exact.F1")
        == [None] * 3
    )


@pytest.mark.parametrize("numbers", ["1E+00 2E+00 3E+00 4E+00", "1 #NUM! 3 4", "#REF! 2 3 #N/A"])
def test_token_numbers_that_a_spreadsheet_has_spoilt_lose_no_token(bench, numbers):
    columns("in.conll", " ".join(WORDS), RIGHT, words=numbers.split())
    bench.tool("rover", "convert", source="in.conll", out="out")
    assert words_in("out/in.ann") == ["PER Mira Holt", "LOC Oslo"]
