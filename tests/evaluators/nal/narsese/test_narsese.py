from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtally.evaluators.nal.narsese.matching import same_term
from runtally.evaluators.nal.narsese.parser import NarseseError, parse_sentence, parse_term
from runtally.evaluators.nal.narsese.syntax import Term, expand
from runtally.evaluators.nal.suite.expectation import Matcher, Output, parse_expectation

UNORDERED = ["{}", "[]", "&", "&&", "||"]
terms = st.recursive(
    st.sampled_from(["a", "b-c", "鸟", "0", "$x", "$y", "#x", "#y", "?z"]).map(Term),
    lambda inner: st.one_of(
        st.builds(
            Term, st.sampled_from(["-->", "<->", "=\\>", "{-]", "~"]), st.tuples(inner, inner)
        ),
        st.builds(
            Term,
            st.sampled_from([*UNORDERED, "*"]),
            st.lists(inner, min_size=1, max_size=3).map(tuple),
        ),
    ),
    max_leaves=12,
)


def meets(expected, kind, narsese, tolerance="0"):
    matcher = Matcher(parse_expectation(expected), expand, Decimal(tolerance))
    return matcher.matches(Output(kind, narsese, narsese))


@given(terms)
def test_a_term_is_read_back_as_it_was_written(term):
    assert parse_term(str(term)) == term


@given(terms, st.randoms())
def test_renaming_and_reordering_never_change_a_term(term, chance):
    def disguise(term):
        parts = [disguise(part) for part in term.parts]
        if term.head in (*UNORDERED, "<->"):
            chance.shuffle(parts)
        renamed = term.head.translate(str.maketrans("xy", "yx"))
        return Term(renamed if term.is_variable else term.head, tuple(parts))

    assert same_term(term, disguise(term))


@given(st.text(alphabet="<>(){}[],-=/\\|&*$#?^%;:.! a1_", max_size=30))
def test_any_text_is_parsed_to_something_stable_or_refused(text):
    sentence = None
    with suppress(NarseseError):
        sentence = parse_sentence(text)
    assert sentence is None or parse_sentence(str(sentence)) == sentence


def test_all_parts_of_a_sentence():
    sentence = parse_sentence("$0.8;0.5$ <a-->b>. :|: %1.00;.9%")
    assert (sentence.budget, sentence.tense, sentence.truth) == (
        ("0.8", "0.5"),
        ":|:",
        ("1.00", ".9"),
    )
    assert sentence.term == Term("-->", (Term("a"), Term("b")))


@pytest.mark.parametrize(
    ("infix", "standard"),
    [
        ("(a * b)", "(*,a,b)"),
        ("(! a)", "(--,a)"),
        ("(r /1 b)", "(/,r,_,b)"),
        ("(r \\2 a)", "(\\,r,a,_)"),
        ("{a b}", "{a,b}"),
        ("(a &/ ^go)", "(&/,a,^go)"),
    ],
)
def test_both_notations_give_one_tree(infix, standard):
    assert parse_term(infix) == parse_term(standard)


@pytest.mark.parametrize(
    "text",
    [
        *("<a --> b>", "<a --> b.", "<a -> b>.", "<a --> b>>.", "<a b --> c>.", "<a --> >.", "{}."),
        *(
            "(/,r,a).",
            "(*,big cat,dog).",
            "{a b,c}.",
            "(--,a,b).",
            "<a --> b>. %1.5%",
            "<a --> b>. %1,0.9%",
            "<a --> b>. x",
        ),
        *("<a → b>.", "（*，a，b）.", "{" * 10_000 + "a" + "}" * 10_000 + "."),
    ],
    ids=lambda text: text[:20],
)
def test_bad_narsese_is_refused(text):
    with pytest.raises(NarseseError):
        parse_sentence(text)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("(&&,<#1 --> a>,<#2 --> #1>,<#2 --> b>)", "(&&,<#1 --> #2>,<#1 --> b>,<#2 --> a>)", True),
        ("(&&,<#1 --> #2>,<#2 --> #3>)", "(&&,<#b --> #c>,<#a --> #b>)", True),
        ("(&&,<#1 --> #2>,<#2 --> #3>)", "(&&,<#a --> #b>,<#c --> #b>)", False),
        ("<$1 --> $2>", "<$1 --> $1>", False),
        ("<$1 --> $1>", "<$1 --> $2>", False),
        ("<$1 --> a>", "<#1 --> a>", False),
        ("(*,a,b)", "(*,b,a)", False),
        ("<a </> b>", "<b </> a>", False),
        ("(/,r,_,a)", "(/,r,a,_)", False),
        ("(&&,a,(&&,b,c))", "(&&,a,b,c)", False),
    ],
)
def test_same_term(one, other, same):
    assert same_term(parse_term(one), parse_term(other)) is same


@pytest.mark.parametrize(
    ("expected", "printed", "met"),
    [
        ("%0.87;0.91%", "%0.871429;0.913043%", True),
        ("%0.8714;0.9130%", "%0.871429;0.913043%", True),
        ("%0.8714286;0.9130435%", "%0.871429;0.913043%", True),
        ("%0.871429;0.913043%", "%0.87;0.91%", True),
        ("%0.872;0.913%", "%0.871429;0.913043%", False),
        ("%0.9;0.9%", "%0.87;0.91%", False),
        ("%0.86;0.91%", "%0.87;0.91%", False),
        ("%0.13%", "%0.125000;0.5%", True),
        ("%1;0.9%", "%1.00;0.90%", True),
        ("", "%0.00;0.10%", True),
    ],
)
def test_truth_is_compared_at_the_coarser_precision(expected, printed, met):
    assert meets(f"OUT a. {expected}", "OUT", f"a. {printed}") is met


def test_type_punctuation_tense_and_tolerance():
    assert not meets("OUT a.", "ANSWER", "a.")
    assert not meets("OUT a.", "OUT", "a?")
    assert not meets("OUT a.", "OUT", "a. :|:")
    assert meets("OUT a. :/:", "OUT", "a. :+5:")
    assert meets("OUT <a {-] b>.", "OUT", "<{a} --> [b]>.")
    assert meets("OUT a. %0.85%", "OUT", "a. %0.87%", tolerance="0.02")
    assert meets("ANTICIPATE <a --> b>", "ANTICIPATE", "<a --> b>")
    assert meets("OUT", "OUT", "anything")
