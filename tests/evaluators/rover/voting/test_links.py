"""Relations, events, attributes, normalisations, equivalences and notes in the vote."""

from pathlib import Path

import pytest
from support.brat import ann, corpus

TEXT = "Mira Holt saw Oslo and left Bergen.\n"
ENTITIES = ["PER Mira", "See saw", "LOC Oslo", "Leave left", "LOC Bergen"]
VISITS = "R1\tVisits Arg1:T1 Arg2:T3"
EVERY_KIND = [
    VISITS,
    "E1\tSee:T2 Agent:T1 Theme:T3",
    "E2\tLeave:T4 Cause:E1 Origin:T5",
    "*\tEquiv T1 T3 T5",
    "A1\tCapital T3",
    "A2\tConfidence E2 High",
    "N1\tReference T3 Wikidata:Q585\tOslo, Norway",
    "#1\tAnnotatorNotes T1\tcheck  this",
]


def file(*links, entities=ENTITIES):
    return ann(TEXT, entities) + "".join(f"{link}\n" for link in links)


def links_in(path="out/doc.ann"):
    return [line for line in Path(path).read_text().splitlines() if not line.startswith("T")]


def vote(bench, *files, **options):
    systems = {f"s{number}": content for number, content in enumerate(files)}
    return bench.run("rover", **corpus(TEXT, **systems), out="out", **options)


def test_what_everyone_gives_is_written_as_it_was(bench):
    run = vote(bench, file(*EVERY_KIND), file(*EVERY_KIND))
    assert (Path("out/doc.ann").read_text(), run.warnings) == (file(*EVERY_KIND), [])


def test_ids_and_the_order_of_lines_and_roles_do_not_split_a_vote(bench):
    other = file(
        "M7\tNegated E9",
        "E9\tSee:T4 Theme:T3 Agent:T5\t",
        "R4 Visits Arg2:T3 Arg1:T5",
        "*\tEquiv T1 T3",
        "*\tEquiv T5 T3",
        entities=ENTITIES[::-1],
    ).replace("\n", "\r\n")
    links = [VISITS, "E1\tSee:T2 Agent:T1 Theme:T3", "*\tEquiv T1 T3 T5", "A1\tNegated E1"]
    vote(bench, file(*links), other, file(), ties="omit")
    assert links_in() == links


@pytest.mark.parametrize(
    ("ballots", "expected"),
    [
        ([[VISITS], [], []], []),
        ([[VISITS], [VISITS], ["R1\tVisits Arg1:T3 Arg2:T1"]], [VISITS]),
        ([[VISITS], [VISITS], [], ["R1\tA Arg1:T1 Arg2:T3"], ["R1\tB Arg1:T1 Arg2:T3"]], [VISITS]),
        ([[VISITS, "R2\tLikes Arg1:T1 Arg2:T3"], [VISITS], []], [VISITS]),
        (
            [["A1\tSize T3 Big"], ["A1\tSize T3 Small"], ["A5\tSize T3 Small"]],
            ["A1\tSize T3 Small"],
        ),
        (
            [["N1\tRef T3 W:1\tOslo"], ["N1\tRef T3 W:1\toslo"], ["N1\tRef T3 W:2\tOslo"]],
            ["N1\tRef T3 W:1\tOslo"],
        ),
        ([["*\tEquiv T1 T3 T5"], ["*\tEquiv T5 T3"], []], ["*\tEquiv T3 T5"]),
        ([["E1\tSee:T2 Agent:T1", "A1\tNegated E1", "#1\tNote E1\tx"], [], []], []),
    ],
)
def test_the_most_frequent_link_wins(bench, ballots, expected):
    run = vote(bench, *(file(*links) for links in ballots))
    assert links_in() == expected
    assert "that lost the vote" in run.warnings[0]


@pytest.mark.parametrize(("ties", "expected"), [("first", [VISITS]), ("omit", [])])
def test_a_tie_follows_the_option_and_is_reported(bench, ties, expected):
    run = vote(bench, file(), file(VISITS), ties=ties)
    assert links_in() == expected
    assert "1 tie over relations" in run.warnings[0]


def test_a_voter_who_missed_an_entity_has_no_say_on_its_links(bench):
    vote(bench, file(VISITS), file(VISITS), file(), *[file(entities=ENTITIES[1:])] * 2)
    assert links_in() == [VISITS]


def decide(bench, run, words, spans):
    (region,) = (one for one in bench.ties(run, queue="all") if one["text"] == words)
    spans = [{"label": label, "start": start, "end": end} for label, start, end in spans]
    bench.decide(run, [region | {"spans": spans}])
    return bench.export(run, format="brat", out="out", force=True)


def test_links_follow_an_entity_to_its_new_label_and_bounds(bench):
    run = vote(bench, file(*EVERY_KIND), file(*EVERY_KIND))
    decide(bench, run, "Mira", [("SHIP", 0, 9)])
    assert links_in() == EVERY_KIND
    decide(bench, run, "saw", [("Meet", 10, 13)])
    assert links_in() == [link.replace("See:", "Meet:") for link in EVERY_KIND]


def test_links_go_with_an_entity_that_is_decided_away(bench):
    run = vote(bench, file(*EVERY_KIND), file(*EVERY_KIND))
    report = decide(bench, run, "Mira", [])
    assert links_in() == [
        "E1\tSee:T1 Theme:T2",
        "E2\tLeave:T3 Cause:E1 Origin:T4",
        "*\tEquiv T2 T4",
        "A1\tCapital T2",
        "A2\tConfidence E2 High",
        "N1\tReference T2 Wikidata:Q585\tOslo, Norway",
    ]
    assert "6 whose target it does not have" in report["warnings"][0]


def test_choosing_a_lone_voter_s_entity_brings_its_links(bench):
    run = vote(bench, file(VISITS), *[file(entities=ENTITIES[1:])] * 2)
    assert links_in() == []
    decide(bench, run, "Mira", [("PER", 0, 4)])
    assert links_in() == [VISITS]


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        (["R1\tVisits Arg1:T1 Arg2:T9"], "doc.ann:6: R1 points at T9, which is not in the file"),
        (["T3\tPER 5 9\tHolt", VISITS], "R1 points at T3, which is the id of several lines"),
        (["E1\tSee:T2 Theme:E1"], "E1 points at E1, which cannot be voted on"),
        (["R1\tVisits T1"], "is not a BRAT line"),
    ],
)
def test_a_broken_link_is_reported_and_not_written(bench, lines, warning):
    run = vote(bench, file(*lines), file(*lines))
    assert (links_in(), warning in run.warnings[0]) == ([], True)


def test_work_on_entities_alone_says_that_it_skips_links(bench):
    run = vote(bench, file(VISITS), file(VISITS), vote="legacy")
    assert "2 non-entity lines" in run.warnings[-1]
    scored = bench.tool("rover", "score", gold="s0", systems=["s1"], texts="texts")
    assert "only entities are scored" in scored["warnings"][0]
    assert bench.tool("rover", "check", texts="texts", systems=["s0"])["findings"] == []
