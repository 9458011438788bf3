from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli
from support.brat import DEMO_RUN, corpus, counts_of, save, words_in, written

from runtally import InputError
from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.span_table import SpanTable
from runtally.evaluators.rover.formats.spans import share_characters, span_of
from runtally.evaluators.rover.scoring.matching import BITS, EXACT, OVERLAP, match
from runtally.evaluators.rover.voting.ballots import ballots_in_blocks
from runtally.evaluators.rover.voting.interface import load_method
from runtally.evaluators.rover.voting.region_table import RegionTable

TEXT = "Anna Maria Lopez Vega met Bank of Spain staff in Oslo.\n"


@st.composite
def spans(draw):
    bounds = sorted(draw(st.sets(st.integers(0, 24), min_size=4, max_size=4)))
    pieces = [bounds[:2], bounds[2:]] if draw(st.integers(0, 5)) == 0 else [bounds[1:3]]
    return span_of(draw(st.sampled_from("AB")), map(tuple, pieces))


BALLOT = st.lists(spans(), max_size=4)
BALLOTS = st.lists(BALLOT, min_size=1, max_size=5)


def find_regions(ballots):
    given = {str(n): SpanTable.of(sorted(ballot)) for n, ballot in enumerate(ballots)}
    return RegionTable(ballots_in_blocks(given))


def vote(ballots, method="region", omit=False):
    regions = find_regions(ballots)
    voters = [str(n) for n in range(len(ballots))]
    voting = load_method(method)({"ties": "omit" if omit else "first"}, [], voters)
    voting.learn({Document(0, None, TEXT, None, dict.fromkeys(voters), {}): regions})
    outcomes = list(zip(voting.decide(regions, TEXT), regions.kinds, strict=True))
    voted = sorted(span for outcome, _ in outcomes for span in outcome.spans)
    return voted, [(outcome.tied, kind) for outcome, kind in outcomes]


@given(BALLOTS, st.randoms(), st.sampled_from(["region", "char", "pooled", "crowd"]), st.booleans())
def test_the_order_of_systems_and_of_lines_never_matters(ballots, random, method, omit):
    shuffled = [
        random.sample(ballot, len(ballot)) for ballot in random.sample(ballots, len(ballots))
    ]
    assert vote(shuffled, method, omit) == vote(ballots, method, omit)


@given(BALLOTS, st.sampled_from(["region", "pooled", "crowd"]), st.integers(1, 4))
def test_the_size_of_the_blocks_never_matters(ballots, method, size):
    def readings():
        regions = find_regions(ballots)
        numbers = regions.numbers_on([(0, len(TEXT))])
        return [(regions[n].ranges, regions[n].readings) for n in numbers]

    whole = vote(ballots, method), readings()
    with patch("runtally.evaluators.rover.voting.ballots.BLOCK_SPANS", size):
        assert (vote(ballots, method), readings()) == whole


@given(BALLOTS)
def test_a_region_s_kind_is_the_gravest_difference_between_two_readings(ballots):
    def holds(outer, inner):
        return all(any(a <= c and d <= b for a, b in outer.ranges) for c, d in inner.ranges)

    for region in find_regions(ballots):
        marked = [reading.spans for reading in region.readings if reading.spans]
        pairs = [pair for two in combinations(marked, 2) for pair in zip(*two, strict=False)]
        kinds = {
            "identical": len(region.readings) == 1,
            "annotated by only some": len(marked) == 1,
            "different number of spans": len(set(map(len, marked))) > 1,
            "overlapping": any(not (holds(a, b) or holds(b, a)) for a, b in pairs),
            "nested": any(a.ranges != b.ranges for a, b in pairs),
            "different label": True,
        }
        assert region.kind == next(kind for kind, applies in kinds.items() if applies)


def test_more_voters_than_a_machine_word_has_bits_are_all_counted():
    few, many = span_of("A", [(0, 4)]), span_of("B", [(0, 4)])
    assert vote([[few]] * 64 + [[many]] * 65, "pooled") == ([many], [(False, "different label")])


@given(BALLOT, st.integers(1, 4), st.sampled_from(["region", "char", "pooled", "crowd"]))
def test_unanimous_input_comes_back_unchanged(ballot, voters, method):
    assert vote([ballot] * voters, method, omit=True)[0] == sorted(set(ballot))


@given(BALLOTS, BALLOT, st.sampled_from(["pooled", "crowd"]), st.booleans())
def test_scored_votes_invent_nothing_and_keep_what_all_voters_gave(ballots, shared, method, omit):
    ballots = [[*ballot, *shared] for ballot in ballots]
    voted, _ = vote(ballots, method, omit)
    assert set(shared) <= set(voted) <= {span for ballot in ballots for span in ballot}
    for one, other in combinations(voted, 2):
        if share_characters(one.ranges, other.ranges):
            assert any(one in ballot and other in ballot for ballot in ballots)


@given(BALLOTS, st.booleans())
def test_the_region_vote_invents_nothing_and_its_regions_are_apart(ballots, omit):
    proposed = {span for ballot in ballots for span in ballot}
    assert set(vote(ballots, omit=omit)[0]) <= proposed
    regions = find_regions(ballots)
    assert {s for r in regions for reading in r.readings for s in reading.spans} == proposed
    for one in regions:
        assert [r for r in regions if share_characters(r.ranges, one.ranges)] == [one]


@given(st.lists(spans(), max_size=6), st.lists(spans(), max_size=6))
def test_each_matching_is_as_large_as_a_full_search_finds(gold, answer):
    def largest(left, right, pairs):
        options = [
            1 + largest(left[1:], right[:n] + right[n + 1 :], pairs)
            for n, other in enumerate(right if left else ())
            if pairs(left[0], other)
        ]
        return max([*options, largest(left[1:], right, pairs)]) if left else 0

    gold, answer = sorted(gold), sorted(answer)
    found, offered = match(
        SpanTable.of(gold), SpanTable.of(answer), lambda span: span.words(TEXT), 0.8
    )
    for bit, pairs in (
        (EXACT, lambda a, b: a == b),
        (OVERLAP, lambda a, b: a.label == b.label and share_characters(a.ranges, b.ranges)),
        (BITS[3], lambda a, b: a.ranges == b.ranges),
        (BITS[4], lambda a, b: share_characters(a.ranges, b.ranges)),
    ):
        sizes = [sum(bool(modes & bit) for modes in side) for side in (found, offered)]
        assert sizes == [largest(gold, answer, pairs)] * 2


@pytest.mark.parametrize(
    ("a", "b", "first"),
    [
        ([], ["PER Anna"], ["PER Anna"]),
        (["PER Anna"], ["LOC Anna Maria"], ["LOC Anna Maria"]),
        (["PER Maria Lopez"], ["PER Anna Maria"], ["PER Anna Maria"]),
    ],
)
def test_an_open_tie_takes_its_first_reading_or_is_left_out(bench, a, b, first):
    inputs = corpus(TEXT, a=a, b=b)
    for ties, expected in (("first", first), ("omit", [])):
        run = bench.run("rover", **inputs, ties=ties, out=ties)
        assert words_in(f"{ties}/doc.ann") == expected
        assert counts_of(run, "rover", "ties") == [1, 1]


def test_the_character_vote_keeps_touching_and_nested_spans_and_may_invent_one(bench):
    inputs = corpus(
        TEXT,
        a=["PER Anna Maria", "ORG Bank of Spain", "LOC Spain", "X 49 51", "X 51 53"],
        b=["PER Maria Lopez", "ORG Bank of Spain staff", "LOC Spain", "X 49 51", "X 51 54"],
        c=["PER Lopez Vega", "ORG Bank of Spain", "X 49 53"],
    )
    bench.run("rover", **inputs, vote="char", out="out")
    expected = ["PER Maria", "PER Lopez", "ORG Bank of Spain", "LOC Spain", "X Os", "X lo"]
    assert words_in("out/doc.ann") == expected
    offered = bench.ties("last", queue="all")[0]["readings"][-1]
    assert [span["text"] for span in offered["spans"]] == ["Maria", "Lopez"]


def test_legacy_loses_what_the_scripts_lose_and_says_so(bench):
    text = "take 20mg by AIRLINE to Oslo"
    given = ["N 5 7", "U mg", "ORG AIRLINE", "LOC Oslo"]
    run = bench.run("rover", **corpus(text, a=given, b=given), vote="legacy", out="out")
    assert Path("out/doc.ann").read_text() == "T1\tU 7 9\tmg\nT2\tORG 13 20\tAIR \n"
    assert "lost 2 spans on which most voters agree" in run.warnings[0]
    with pytest.raises(InputError, match="takes no decisions"):
        bench.ties(run)
    with pytest.raises(InputError, match="belongs to --vote legacy"):
        bench.run("rover", **corpus(text, a=given), divisor=3)


def test_only_voters_vote_but_all_are_scored_and_twins_are_pointed_out(bench):
    text = "x " * 12
    many = [f"A {n} {n + 1}" for n in range(0, 24, 2)]
    inputs = corpus(text, team1=many, team2=many, other=many[:1], third=many[:1])
    assert "team1 and team2 are near-identical" in bench.run("rover", **inputs).warnings[0]
    run = bench.run("rover", **inputs, voters=["team1", "other", "third"], vote="region", out="out")
    assert (run.warnings, written("out/doc.ann")) == ([], ["A 0 1"])
    assert counts_of(run, "team2", "vote.exact.F1") == [1, 11, 0]
    with pytest.raises(InputError, match="Did you mean 'team"):
        bench.run("rover", **inputs, voters=["team"])


def test_the_demo_has_every_kind_of_disagreement(bench):
    run = bench.run("rover", **DEMO_RUN)
    kinds = {region["text"]: region["kind"] for region in bench.ties(run, queue="all")}
    assert {
        "Cherbourg": "identical",
        "mairie": "annotated by only some",
        "Belle Étoile": "different label",
        "Mardi matin": "nested",
        "Vingt Mille Lieues sous les mers": "overlapping",
        "Brest-Bilbao": "different number of spans",
    }.items() <= kinds.items()
    overlapping = bench.cases("1:rover", tag=("disagreement", "overlapping"))
    assert [result.case.key for result in overlapping] == ["musee:2"]


def test_one_system_gets_proposals_where_it_disagrees_with_itself(bench):
    corpus(
        "Marseille, Anna Maria and Orange. Us.\n",
        "a",
        one=["LOC Marseille", "PER Anna Maria", "ORG Orange", "X Us"],
    )
    text = "Marseille or MARSEILE? Anna Maria, Orange, Marseillaise, Orange County, us.\n"
    inputs = corpus(text, "b", one=["PER Maria", "LOC Orange", "LOC Orange County"])
    run = bench.run("rover", **inputs)
    assert "5 proposals" in run.warnings[0]
    proposals = bench.ties(run)
    assert {(p["document"], p["text"], p["kind"]) for p in proposals} == {
        ("b", "Marseille", "missed"),
        ("b", "MARSEILE", "missed"),
        ("b", "Anna Maria", "longer elsewhere"),
        ("a", "Orange", "labelled otherwise elsewhere"),
        ("b", "Orange", "labelled otherwise elsewhere"),
    }
    assert proposals[-1]["text"] == "MARSEILE"
    bench.decide(run, [p | {"choose": 1} for p in proposals if p["document"] == "b"])
    bench.export(run, format="brat", out="out")
    assert words_in("out/b.ann") == [
        *("LOC Marseille", "LOC MARSEILE", "PER Anna Maria", "ORG Orange", "LOC Orange County")
    ]


def test_out_never_overwrites_an_input_and_replaces_only_with_force(bench):
    inputs = corpus(TEXT, a=["PER Anna"], b=["PER Anna"])
    save("texts/doc.ann", "T1\tPER 0 4\tAnna\n")
    Path("linked").mkdir()
    Path("linked/doc.ann").symlink_to("../a/doc.ann")
    for out in ("a", "linked", "texts"):
        with pytest.raises(InputError, match="is an input"):
            bench.run("rover", **inputs, gold="texts", out=out, force=True)
    save("out/doc.ann", "mine")
    with pytest.raises(InputError, match="--force"):
        bench.run("rover", **inputs, out="out")
    assert (Path("out/doc.ann").read_text(), bench.runs()) == ("mine", [])
    bench.run("rover", **inputs, out="out", force=True)
    assert (written("out/doc.ann"), Path("out/doc.txt").read_text()) == (["PER 0 4"], TEXT)


def test_align_prints_a_row_for_each_character():
    corpus("a b\n", x=["P 0 3"], y=["P 0 1", "Q 0 1"], z=["P 0 3"])
    done = cli(
        "rover", "align", "texts/doc.txt", "x/doc.ann", "y/doc.ann", "z/doc.ann", "--vote", "region"
    )
    assert done.stdout.splitlines() == [
        "0\ta\tB-P\tB-P|B-Q\tB-P\tB-P",
        "1\tSPACE\tI-P\tO\tI-P\tI-P",
        "2\tb\tI-P\tO\tI-P\tI-P",
        "3\tLINE\tO\tO\tO\tO",
    ]
