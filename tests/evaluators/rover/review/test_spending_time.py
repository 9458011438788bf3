"""The priority queue, copies of a decision, shares, and the outlook of the ranking."""

import random
from itertools import product

import pytest
from support import cli
from support.brat import DEMO_RUN, corpus, words_in

from runtally import InputError

TEXT = "Oslo Rome Rome Rome ROME Rome\n"


def marks(label, *numbers):
    return [f"{label} {5 * n} {5 * n + 4}" for n in numbers]


@pytest.fixture
def run(bench):
    a, b = marks("LOC", *range(6)), [*marks("ORG", *range(5)), *marks("PER", 5)]
    return bench.run("rover", **corpus(TEXT, a=a, b=b), vote="region")


def starts(regions):
    return [region["start"] for region in regions]


def test_a_repeated_string_comes_first_and_one_undo_takes_their_copies_back(bench, run):
    queue = bench.ties(run, queue="priority")
    assert starts(queue) == [5, 0, 10, 15, 20, 25]
    report = bench.decide(run, [queue[0] | {"choose": 2, "identical": True}], by="ann")
    assert (report["recorded"], starts(report["copies"])) == (3, [10, 15])
    assert starts(bench.ties(run, queue="priority")) == [0, 20, 25]
    session = bench.review(run, "ann").session
    assert (len(session.undo()), session.open_ties, len(session.redo())) == (3, 6, 3)
    assert (len(bench.review(run, "ann").session.undo()), len(bench.ties(run))) == (3, 6)


def test_a_copy_never_overrules_a_place_s_own_decision(bench, run):
    regions = bench.ties(run)
    bench.decide(run, [regions[2] | {"choose": 0}], by="bob")
    choices = [regions[1] | {"choose": 2, "identical": "string"}, regions[3] | {"choose": 1}]
    report = bench.decide(run, choices, by="ann")
    assert (starts(report["copies"]), report["conflicts"]) == ([20, 25], 0)
    bench.export(run, format="brat", out="out")
    assert words_in("out/doc.ann") == ["LOC Oslo", "ORG Rome", "LOC Rome", "ORG ROME", "ORG Rome"]
    for faulty in ({"choose": 1, "identical": "yes"}, {"defer": True, "identical": True}):
        with pytest.raises(InputError, match="'identical'"):
            bench.decide(run, [regions[0] | faulty])


def test_a_widened_span_is_copied_only_where_the_same_words_surround_it(bench):
    text = "New York, old York, New York\n"
    run = bench.run("rover", **corpus(text, a=["X 4 8", "X 14 18", "X 24 28"], b=[]))
    wide = {"spans": [{"label": "LOC", "start": 0, "end": 8}], "identical": True}
    assert starts(bench.decide(run, [bench.ties(run)[0] | wide])["copies"]) == [24]


def test_shares_divide_the_work_evenly_and_do_not_move_as_it_is_done(bench):
    run = bench.run("rover", **DEMO_RUN)

    def shares(queue):
        listed = (bench.ties(run, queue=queue, share=f"{k}/3") for k in (1, 2, 3))
        return [{(region["document"], region["start"]) for region in part} for part in listed]

    before, sizes = shares("all"), [len(part) for part in shares("ties")]
    assert sum(map(len, before)) == len(set().union(*before)) == len(bench.ties(run, queue="all"))
    assert max(sizes) - min(sizes) <= 1
    bench.decide(run, [region | {"choose": 1} for region in bench.ties(run, share="1/3")])
    assert (shares("all"), shares("ties")[0]) == (before, set())
    for share in ("0/3", "4/3", "half"):
        with pytest.raises(InputError, match="Give K/N"):
            bench.ties(run, share=share)


def test_the_outlook_never_calls_a_ranking_settled_that_some_choice_would_change(bench):
    draw, verdicts = random.Random(3), set()
    text = " ".join(f"w{n:03}" for n in range(14))
    for _ in range(12):
        given = {
            name: [
                m
                for n in range(14)
                if draw.random() < skill
                for m in marks(draw.choice("AAAAAB"), n)
            ]
            for name, skill in (("a", 0.95), ("b", 0.9), ("c", 0.4))
        }
        session = bench.review(bench.run("rover", **corpus(text, **given), vote="region")).session
        spans = {
            name: set(answer.spans) for name, answer in session.vote.documents[0].answers.items()
        }
        options = [
            {(), *(r.spans for r in entry.region.readings)}
            if entry.is_open
            else [entry.region.voted]
            for entry in session.entries
        ]
        signs = {pair: set() for pair in product(spans, spans)}
        for choice in product(*options):
            reference = {span for reading in choice for span in reading}
            f1 = {n: len(own & reference) / (len(own) + len(reference)) for n, own in spans.items()}
            for one, other in signs:
                signs[one, other].add((f1[one] > f1[other]) - (f1[one] < f1[other]))
        order = [system for system, _ in session.live_scores.ranking]
        for pair in (tuple(order[:2]), tuple(order[1:])):
            verdicts.add((pair in session.unsettled(), len(signs[pair]) > 1))
    assert (
        {(True, True), (False, False)} <= verdicts <= {(True, True), (False, False), (True, False)}
    )


@pytest.mark.slow
def test_the_commands_say_who_decided_what_and_what_an_import_added(bench, run):
    assert (
        "may change the ranking by agreement: a vs b"
        in cli("ties", 1, "--status", "--db", bench.path).stdout
    )
    bench.export(run, format="store", out="two.db")
    first, second, *_ = bench.ties(run)
    bench.decide(run, [first | {"choose": 1}], by="ann")
    type(bench)("two.db").decide(1, [first | {"choose": 2}, second | {"choose": 1}], by="bob")
    said = cli("import", "two.db", "--db", bench.path).stderr
    assert "Added 2 decisions by bob. 1 conflicts with" in said
    assert bench.merge("two.db").decisions == []
    listed = " ".join(cli("ties", 1, "--list", "--db", bench.path).stdout.split())
    assert "ann decided LOC “Oslo” bob decided ORG “Oslo”" in listed
    assert bench.tie_status(run)["conflicts"] == 1


@pytest.mark.parametrize("gold", [None, "gold"])
def test_the_status_says_that_ties_cannot_change_scores_against_a_gold(bench, gold):
    inputs = corpus(TEXT, a=["LOC Oslo"], b=["PER Oslo"], gold=["LOC Oslo"])
    status = bench.review(bench.run("rover", **inputs, gold=gold)).status()
    said = " ".join(line.plain for line in status.display.renderables)
    assert "may change the ranking by agreement" in said
    assert ("cannot change the systems' scores against the gold" in said) == bool(gold)


@pytest.mark.parametrize("typed", ["S\u00c8TE", "se\u0300te"])
def test_the_filter_finds_accents_whether_they_are_composed_or_not(bench, typed):
    text = "S\u00e8te Se\u0300te Oslo\n"
    run = bench.run("rover", **corpus(text, a=["X 0 4", "X 5 10", "X 11 15"], b=[]))
    session = bench.review(run).session
    session.filter(typed)
    assert [session.entries[n].region.start for n in session.queues["ties"]] == [0, 5]


def test_decisions_in_conflict_are_not_counted_as_applied(bench, run):
    first, second, *_ = bench.ties(run)
    bench.decide(run, [first | {"choose": 1}], by="ann")
    bench.decide(run, [first | {"choose": 2}, second | {"choose": 1}], by="bob")
    again = bench.rescore(run)
    assert again.basis().statement.endswith("5 of 6 ties open; 1 decision applied.")
    assert bench.export(again, format="brat", out="out")["decisions"] == 1


def test_the_status_says_when_there_is_no_ranking(bench):
    corpus("Oslo.\n", "one", a=["LOC Oslo"], b=["PER Oslo"])
    run = bench.run("rover", **corpus("Rome.\n", "two", a=[], b=None), missing="partial")
    assert "There is no ranking" in bench.review(run).status().display.renderables[1].plain
