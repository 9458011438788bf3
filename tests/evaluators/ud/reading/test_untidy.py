import gzip
import unicodedata
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import write
from support.conllu_pairs import conllu, counts, score_texts

from runtally import InputError
from runtally.evaluators.ud import score
from runtally.evaluators.ud.reading import sources

FIRST = """
1 Новый новый ADJ Case=Nom 2 amod
2 ёж ёж NOUN Case=Nom 3 nsubj
3 спит спать VERB _ 0 root
"""
SECOND = "1-2 du\n1 de de ADP _ 3 case\n2 le le DET _ 3 det\n3 pain pain NOUN _ 0 root"
GOLD = conllu(FIRST, SECOND)
SYSTEM = GOLD.replace("VERB", "NOUN")


def figures(scores):
    return {name: (scored.value, scored.counts) for name, scored in scores.metrics.items()}


@pytest.mark.parametrize("piece_bytes", [5, 1 << 20])
@pytest.mark.parametrize(
    ("saved", "warning"),
    [
        (("\ufeff# text = x\n" + SYSTEM).encode(), None),
        (SYSTEM.replace("\n\n", "\n\n\ufeff").encode(), None),
        (SYSTEM.replace("\n", "\r\n").encode(), None),
        (SYSTEM.replace("\n", "\r").encode(), None),
        (SYSTEM.replace("\n", " \t \n").encode(), None),
        (("\n\n" + SYSTEM.replace("\n\n", "\n\n\n\n") + "# end").encode(), None),
        (SYSTEM.rstrip().encode(), None),
        (gzip.compress(SYSTEM.encode()), None),
        (SYSTEM.replace("\n\n", "\n").encode(), "1 sentence with no blank line before"),
        (SYSTEM.replace("\n", "\n\n").encode(), "5 blank lines inside a sentence"),
        (unicodedata.normalize("NFD", SYSTEM).encode(), "4 values in decomposed Unicode"),
    ],
    ids=range(11),
)
def test_files_as_people_save_them(saved, warning, piece_bytes, monkeypatch):
    clean = score_texts(GOLD, SYSTEM)
    monkeypatch.setattr(sources, "PIECE_BYTES", piece_bytes)
    Path("saved").write_bytes(saved)
    scores = score("gold.conllu", "saved")
    assert figures(scores) == figures(clean)
    assert [warning in said for said in scores.warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("3\tnsubj", "1\tnsubj", "1 sentence with a cycle (first at line 1)"),
        ("3\tdet", "0\tdet", "1 sentence with several roots (first at line 6)"),
        ("3\tdet", "9\tdet", "1 word with a head outside the sentence (first at line 7)"),
        ("3\tdet", "_\tdet", "1 word with no head (first at line 7)"),
        ("VERB\t_\t_\t0", "VERB\t_\t_\t3", "1 sentence with no root (first at line 1)"),
    ],
)
def test_what_is_no_tree_is_scored_with_a_warning_or_strictly_refused(old, new, warning):
    scores = score_texts(GOLD, GOLD.replace(old, new))
    assert counts(scores, "UAS") == (5, 6, 6)
    assert warning in " ".join(scores.warnings)
    with pytest.raises(InputError, match=r"system.conllu:\d+: --strict refuses"):
        score_texts(GOLD, GOLD.replace(old, new), strict=True)


@pytest.mark.parametrize(
    ("old", "new", "metric", "right", "warning"),
    [
        ("root", "ROOT", "LAS", 4, "2 labels in capitals"),
        ("VERB", "VERB ", "UPOS", 5, "1 value with a space around it"),
        ("\tспать", "\tспать ", "Lemmas", 5, "1 value with a space around it"),
        ("VERB\t_", "VERB\te\u0301", "XPOS", 5, "1 value in decomposed Unicode"),
        ("Case=Nom\t2", "Case\t2", "UFeats", 5, "a feature that has no value"),
        ("amod\t_", "amod\tamod", "ELAS", 0, "malformed DEPS"),
    ],
)
def test_likely_slips_count_as_wrong_and_are_pointed_out(old, new, metric, right, warning):
    scores = score_texts(GOLD, GOLD.replace(old, new))
    assert counts(scores, metric)[0] == right
    assert warning in scores.warnings[0]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (
            GOLD.replace("\tспит", "\tест").encode(),
            r"s:3: the text differs.*\[ест\].*:3 .*\[спит\]",
        ),
        (conllu(FIRST).encode(), r"s:3: the file ends before.*gold.conllu:5 has .*\[du\]"),
        (conllu(FIRST, SECOND, FIRST).encode(), "s:10: the file goes on after"),
        (GOLD[:-12].encode(), "s:8: has 7 columns instead of 10"),
        (GOLD.replace("amod", "amod\tx").encode(), "s:1: has 11 columns"),
        (("text = x\n" + GOLD).encode(), "s:1: .*begin comments with #"),
        (GOLD.encode("cp1251"), "s:1: is not valid UTF-8"),
        (GOLD.encode("utf-16"), "is UTF-16"),
        (conllu(SECOND).encode("utf-16-le"), "holds NUL bytes"),
        (gzip.compress(GOLD.encode())[:-9], "truncated or damaged gzip"),
        (GOLD.replace("2\tёж", "x\tёж").encode(), "s:2: 'x' is no id"),
        (GOLD.replace("2\tёж", "4\tёж").encode(), "s:2: the id is 4 where 2 should come"),
        (GOLD.replace("1-2", "1-5").encode(), "s:5: the multiword token lacks"),
        (GOLD.replace("2\tamod", "amod\t2").encode(), "s:1: the head is 'amod'"),
        (b"# nothing\n", "has no sentences"),
    ],
    ids=range(15),
)
def test_what_cannot_be_scored_is_refused_with_its_place(saved, message):
    Path("s").write_bytes(saved)
    with pytest.raises(InputError, match=message):
        score(write("gold.conllu", GOLD), "s")


@pytest.mark.parametrize("odd", ["0.1 x", "1-2 bc"])
def test_an_id_that_looks_like_an_opening_does_not_split_a_sentence(odd):
    text = conllu(f"1 a a X _ 0 root\n{odd}\n2 b b X _ 1 dep\n3 c c X _ 1 dep")
    scores = score_texts(text, text)
    assert (counts(scores, "Sentences"), counts(scores, "LAS")) == ((1, 1, 1), (3, 3, 3))


def test_a_very_deep_tree_is_no_trouble():
    chain = conllu("\n".join(f"{n} w w X _ {n - 1} dep" for n in range(1, 5001)))
    scores = score_texts(chain, chain)
    assert (counts(scores, "LAS"), scores.warnings) == ((5000, 5000, 5000), [])


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.integers(0, len(GOLD)),
    st.integers(0, 12),
    st.text("\t\n 0129-._#|=:,ж\x01\u0301", max_size=4),
)
def test_any_damage_gives_sane_scores_or_a_refusal(start, length, inserted):
    damaged = GOLD[:start] + inserted + GOLD[start + length :]
    for pair in ((GOLD, damaged), (damaged, damaged)):
        with suppress(InputError):
            values = [scored.value for scored in score_texts(*pair).metrics.values()]
            assert all(value is None or 0 <= value <= 1 for value in values)
