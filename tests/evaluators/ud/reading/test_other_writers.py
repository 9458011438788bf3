"""Files as other tools write them: CoNLL-U Plus, spaCy's white space, pasted rows, bare words."""

import io
import random
import re

import pytest
from rich.console import Console
from support import cli, value_of, write
from support.conllu_pairs import conllu, counts, random_pair, score_texts

from runtally import InputError
from runtally.evaluators.ud import EVALUATOR
from runtally.evaluators.ud.reading import sources
from runtally.evaluators.ud.scores import comparison

STANDARD = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
BOATS = conllu(
    "1 Boats boat NOUN Number=Plur 2 nsubj\n2 float float VERB _ 0 root",
    "1 Stones stone NOUN _ 2 nsubj\n2 sink sink VERB _ 0 root",
)
HARBOUR = conllu(
    """
    1 Wir wir PRON _ 2 nsubj
    2 gehen gehen VERB _ 0 root
    3-4 zum
    3 zu zu ADP _ 5 case
    4 dem der DET _ 5 det
    5 Hafen Hafen NOUN _ 2 obl
    """
)


@pytest.fixture(params=[5, 300, 1 << 20])
def any_pieces(request, monkeypatch):
    monkeypatch.setattr(sources, "PIECE_BYTES", request.param)
    monkeypatch.setattr(comparison, "STRETCH_ROWS", 9)


def figures(scores):
    return {name: scored.counts for name, scored in scores.metrics.items()}


def said(scores):
    return "\n".join(scores.warnings)


def plus(text, names):
    def row(line):
        cells = dict(zip(STANDARD.split(), line[0].split("\t"), strict=True))
        return "\t".join(cells.get(name.upper(), "O") for name in names.split())

    return f"# global.columns = {names}\n" + re.sub(r"(?m)^\d.*", row, text)


def without_ranges(text, most=0):
    return re.sub(r"(?m)^\d+-.*\n", "", text, count=most)


def with_white_tokens(text, white, chance):
    """As spaCy would write it: tokens of white space among the words, and as whole sentences."""
    written = ""
    for sentence in text.strip().split("\n\n"):
        rows = [line.split("\t") for line in sentence.split("\n")]
        size = sum(row[0].isdigit() for row in rows)
        after = chance.choice([0, size])

        def moved(value, by=int(after == 0)):
            numbers = r"(?<![.\d])[1-9]\d*"
            return re.sub(numbers, lambda number: str(int(number[0]) + by), value)

        rows = [[moved(c) if n in (0, 6, 8) else c for n, c in enumerate(row)] for row in rows]
        token = [str(after + 1), white, chance.choice([white, "_"]), "SPACE", "_SP", "_"]
        rows.insert(len(rows) if after else 0, [*token, moved("1"), "dep", "_", "_"])
        written += "".join("\t".join(row) + "\n" for row in rows) + "\n"
        if chance.random() < 0.3:
            written += f"1\t{white}\t{white}\tSPACE\t_SP\t_\t0\troot\t_\t_\n\n"
    return written


@pytest.mark.parametrize(
    "names",
    [
        "ID FORM LEMMA XPOS UPOS FEATS HEAD DEPREL DEPS MISC",
        f"{STANDARD} FARM:NE",
        "FARM:NE form id deps deprel head feats xpos upos lemma",
    ],
)
def test_plus_columns_are_read_by_their_names(names, any_pieces):
    gold, system = random_pair(random.Random(1), 60)
    clean = figures(score_texts(gold, system))
    assert figures(score_texts(gold, plus(system, names))) == clean
    assert figures(score_texts(plus(gold, names), system)) == clean


def test_joined_plus_files_may_each_have_their_own_columns():
    joined = plus(BOATS, "ID FORM UPOS HEAD DEPREL") + plus(BOATS, STANDARD)
    scores = score_texts(BOATS * 2, joined)
    assert [counts(scores, name)[0] for name in ("UPOS", "LAS", "Lemmas")] == [8, 8, 4]
    assert "global.columns has no LEMMA, XPOS, FEATS" in said(scores)


def test_a_header_that_a_parser_copied_above_its_ten_columns_is_ignored():
    scores = score_texts(BOATS, "# global.columns = ID FORM NE:TAG\n" + BOATS)
    assert (counts(scores, "MLAS"), scores.warnings) == ((4, 4, 4), [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (plus(BOATS, "ID UPOS"), ":1: global.columns has no FORM"),
        (plus(BOATS, "ID FORM UPOS UPOS"), ":1: global.columns names UPOS twice"),
        (
            plus(BOATS, f"{STANDARD} A:B").replace("sink\t", "", 1),
            ":6: has 10 columns instead of 11",
        ),
    ],
    ids=range(3),
)
def test_plus_columns_that_do_not_fit_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        score_texts(BOATS, text)


def test_a_folder_may_hold_plus_files_and_the_store_shows_them_as_scored(bench):
    names = "ID FORM LEMMA XPOS UPOS FEATS HEAD DEPREL DEPS MISC"
    for folder, text in (("gold", BOATS), ("x", BOATS.replace("VERB", "ADJ"))):
        write(f"{folder}/a.conllu", BOATS)
        write(f"{folder}/b.conllup", plus(text, names))
    run = bench.run("ud", gold="gold", systems="x")
    assert (run.groups, value_of(run, "x", name="UPOS")) == (["a", "b"], 6 / 8)
    assert [finding.key for finding in bench.breakdowns(run)["x"][0].findings] == ["VERB as ADJ"]
    assert "✗ ADJ" in cli("cases", run.id, "--case", "b:1").stdout


@pytest.mark.parametrize("white", ["\n", " ", "\n\n  ", "\t", "\u00a0", "\r\n"])
def test_white_space_tokens_are_left_out(white, any_pieces):
    chance = random.Random(2)
    gold, system = random_pair(chance, 60)
    clean = figures(score_texts(gold, system))
    scores = score_texts(gold, with_white_tokens(system, white, chance))
    assert figures(scores) == clean
    assert "white-space tokens left out" in said(scores)
    assert "blank line" not in said(scores)


def test_lines_keep_their_numbers_after_a_line_break_token():
    system = BOATS.replace("\n\n", "\n3\t\n\t\n\tSPACE\t_SP\t_\t2\tdep\t_\t_\n\n", 1)
    scores = score_texts(BOATS, system)
    assert counts(scores, "LAS") == (4, 4, 4)
    assert "1 white-space token left out, and the other words renumbered (first at line 3)" in said(
        scores
    )
    with pytest.raises(InputError, match=r"system.conllu:8: the text differs"):
        score_texts(BOATS, system.replace("sink", "swim"))
    with pytest.raises(InputError, match=":3: the white-space token 3 is the head of word 1"):
        score_texts(BOATS, system.replace("2\tnsubj", "3\tnsubj", 1))


@pytest.mark.parametrize(
    "retyped",
    [
        lambda text: text.replace("\t", "    "),
        lambda text: text.replace("\t", " "),
        lambda text: text.expandtabs(),
        lambda text: text.replace("VERB\t", "VERB "),
        lambda text: text.replace("zu\tzu", "zu zu"),
    ],
)
def test_spaces_for_tabs_are_read_as_tabs(retyped, any_pieces):
    scores = score_texts(HARBOUR, retyped(HARBOUR))
    assert figures(scores) == figures(score_texts(HARBOUR, HARBOUR))
    assert "with spaces between columns" in said(scores)


def test_a_space_in_a_form_is_kept_where_the_row_has_one_reading_and_refused_elsewhere():
    gold = BOATS.replace("Boats\tboat", "Sail boats\tsail boat")
    for system in (gold.replace("\t", "   "), gold.replace("NOUN\t", "NOUN ")):
        assert counts(score_texts(gold, system), "BLEX") == (4, 4, 4)
    with pytest.raises(InputError, match=":1: a space may end a column or be part of the form"):
        score_texts(gold, gold.replace("\t", " "))
    # Ten fields, but only because the lemma has a space and a column is missing.
    with pytest.raises(InputError, match=r":1: has 9 columns.*If a space stands for a tab"):
        score_texts(BOATS, BOATS.replace("boat\tNOUN\t_", "sail boat\tNOUN"))


@pytest.mark.parametrize("most", [0, 1])
def test_the_golds_words_without_its_multiword_lines_score_as_with_them(most, any_pieces):
    gold = random_pair(random.Random(3), 80)[0]
    system = gold.replace("NOUN", "VERB").replace("\tobj", "\tdet")
    scores = score_texts(HARBOUR + gold, without_ranges(HARBOUR + system, most))
    assert figures(scores) == figures(score_texts(HARBOUR + gold, HARBOUR + system))
    assert re.search(r"multiword-token lines? missing \(first at \S*gold.conllu:3\)", said(scores))


def test_a_gold_without_multiword_lines_scores_a_system_that_has_them():
    scores = score_texts(without_ranges(HARBOUR), HARBOUR)
    assert counts(scores, "LAS") == counts(scores, "GramEval.LAS")[:1] * 3 == (5, 5, 5)
    assert "1 multiword-token line ignored" in said(scores)


def test_missing_multiword_lines_are_named_when_the_words_differ_too():
    with pytest.raises(InputError, match=r"\[zum\].*multiword-token line is missing.*from line 5"):
        score_texts(HARBOUR, without_ranges(HARBOUR).replace("Hafen", "Haus"))


def test_words_that_spell_their_token_lose_it_as_in_udeval():
    gold = HARBOUR.replace("zum", "zudem")
    assert counts(score_texts(gold, without_ranges(gold)), "Tokens") == (3, 4, 5)


def test_mended_files_can_be_shown_and_broken_down(bench):
    system = without_ranges(HARBOUR).replace("DET", "PRON") * 3
    system = with_white_tokens(system, "\n", random.Random(4)).replace("VERB\t", "VERB ")
    run = bench.run("ud", gold=write("g.conllu", HARBOUR * 3), systems=write("s.conllu", system))
    assert value_of(run, "s", name="LAS") == 1
    (finding,) = bench.breakdowns(run)["s"][0].findings
    assert (finding.key, finding.values) == ("DET as PRON", {"words": 3})
    console = Console(file=io.StringIO(), width=200)
    for result in bench.cases(run):
        console.print(EVALUATOR.render(bench.case_view([result], run)))
    assert console.file.getvalue().count("✗ PRON") == 3


def test_capital_labels_in_both_files_are_not_said_to_be_wrong():
    scores = score_texts(BOATS.upper(), BOATS.upper())
    assert counts(scores, "LAS") == (4, 4, 4)
    assert "wrong" not in said(scores)


@pytest.mark.parametrize(
    ("form", "named"), [("\ufeffBoats", r"U\+FEFF"), ("B\u043eats", "CYRILLIC SMALL LETTER O")]
)
def test_a_difference_that_cannot_be_seen_is_named(form, named):
    with pytest.raises(InputError, match=named):
        score_texts(BOATS.replace("Boats", form), BOATS)
