"""The view `rover_entities`, and the breakdowns that are queries on it."""

import random
import shutil
from collections import Counter
from itertools import permutations

import pytest
from support import ROOT
from support.brat import corpus

TEXT = "Anna Maria Lopez\nmet Bank \n\nof Spain staff.\nIn Oslo.\n"
MODES = ("exact", "overlap", "approx", "exact.unlabelled", "overlap.unlabelled")


def entities(bench, run, columns="*", where="true"):
    sql = f"SELECT {columns} FROM rover_entities WHERE run = {run.id} AND {where}"
    return list(bench.sql(f"{sql} ORDER BY system, position, start_offset, end_offset").rows())


def assert_items_add_up(bench, run):
    """Every count of every system, line and label."""
    stored = Counter()
    for result in bench.cases(run):
        for group, counts in (result.group_counts or {}).items():
            for name, count in zip(run.layout.counts, counts, strict=True):
                if count and not name.startswith("ties."):
                    stored[result.system, result.case.key, group, name] = count
    summed = Counter()
    for reference, prefix in (("gold", ""), ("vote", "vote.")):
        columns = f"system, key, label, in_{reference}, {reference}_matches"
        for *place, in_reference, matches in entities(
            bench, run, columns, f"{reference}_matches IS NOT NULL"
        ):
            for mode in MODES:
                if in_reference:
                    summed[*place, f"{prefix}{mode}.{'tp' if mode in matches else 'fn'}"] += 1
                elif mode not in matches:
                    summed[*place, f"{prefix}{mode}.fp"] += 1
    assert summed == stored != Counter()
    main = "exact." if "exact.tp" in run.layout.counts else "vote.exact."
    outcomes = entities(bench, run, f"system, key, label, '{main}' || outcome", "outcome NOT NULL")
    exact = {key: n for key, n in stored.items() if key[3][:-2] == main}
    assert Counter(map(tuple, outcomes)) == exact


def random_corpus(draw, systems):
    """Repeated, discontinuous, empty and outlying spans, line breaks, and missing files."""

    def entity():
        start = draw.choice([0, 5, 11, 16, 21, 25, 26, 31, 47])
        pieces = [(start, start + draw.choice([0, 1, 1, 2, 4, 5, 9, 10]))]
        pieces += [(37, 42)] * (start < 25 and draw.random() < 0.2)
        return f"{draw.choice('AB')} {';'.join(f'{a} {b}' for a, b in pieces)}"

    for name in range(8):
        common = [entity() for _ in range(8)]
        given = {system: draw.choices(common, k=draw.randrange(9)) for system in systems}
        given |= {system: None for system in systems if name and draw.random() < 0.25}
        options = corpus(TEXT, f"d:{name}", **given)
    return options


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (1, {"gold": "gold"}),
        (2, {"vote": "char", "threshold": 0.4}),
        (3, {"gold": "gold", "vote": "legacy"}),
        (4, {"gold": "gold", "voters": ["a"]}),
        (5, {"ties": "omit", "missing": "empty"}),
    ],
)
def test_items_add_up_to_the_stored_counts(bench, seed, options):
    inputs = random_corpus(random.Random(seed), ["gold", "c", "a", "b"])
    run = bench.run("rover", **inputs, **options)
    assert_items_add_up(bench, run)
    identities = entities(bench, run, "system, key, label, line_offsets, occurrence")
    assert len(set(map(tuple, identities))) == len(identities)


def test_the_items_of_old_stores_add_up(bench):
    shutil.copy(ROOT / "tests" / "store" / "formats" / "5.db", bench.path)
    runs = [run for run in bench.runs() if run.evaluator == "rover"]
    assert runs
    for run in runs:
        assert_items_add_up(bench, run)


def test_a_row_says_who_has_the_entity_and_how_it_was_matched(bench):
    inputs = corpus(TEXT, gold=["ORG 21 25;31 36", "LOC Oslo"], a=["PER Oslo"], b=["PER Oslo"])
    run = bench.run("rover", **inputs, gold="gold")
    columns = "key, label, text, line_offsets, in_system, in_vote, outcome, gold_matches"
    loose = ["exact.unlabelled", "overlap.unlabelled"]
    assert sorted(map(tuple, entities(bench, run, columns, "system = 'a'"))) == [
        ("doc:2", "ORG", "Bank Spain", "4 8;14 19", False, False, "fn", []),
        ("doc:5", "LOC", "Oslo", "3 7", False, False, "fn", loose),
        ("doc:5", "PER", "Oslo", "3 7", True, True, "fp", loose),
    ]


def test_a_later_decision_does_not_change_a_run_s_items(bench):
    run = bench.run("rover", **corpus(TEXT, a=["LOC Oslo"], b=["PER Oslo"]))
    (tie,) = bench.ties(run)
    bench.decide(run, [tie | {"choose": 2}], by="anna")
    for scored, label in ((run, "LOC"), (bench.rescore(run), "PER")):
        assert {row[0] for row in entities(bench, scored, "label", "in_vote")} == {label}


def test_the_breakdown_has_the_agreement_of_the_agree_tool(bench):
    inputs = random_corpus(random.Random(6), ["c", "a", "b"])
    pairs = bench.tool("rover", "agree", **inputs)["pairs"]
    expected = {order: pair["f1"] for pair in pairs for order in permutations(pair["systems"])}
    tables = bench.breakdowns(bench.run("rover", **inputs))
    rows = {(name, row.key): row for name, (table, *_) in tables.items() for row in table.findings}
    assert {pair: row.values["F1"] for pair, row in rows.items()} == expected


def test_systems_that_agree_equally_stay_in_the_order_given(bench):
    run = bench.run("rover", **corpus(TEXT, a=[], z=[], m=["LOC Oslo"], b=[]))
    rows = [(row.key, *row.values.values()) for row in bench.breakdowns(run)["a"][0].findings]
    assert rows == [("z", 0, None), ("m", 0, 0), ("b", 0, None)]


def test_missed_spurious_and_confused_entities_are_counted_against_the_gold(bench):
    text = "Mira met Jon in Oslo.\n"
    gold = ["PER Mira", "PER Jon", "LOC Oslo"]
    corpus(text, "one", gold=gold, a=["LOC Mira", "ORG Mira", "LOC in Oslo"])
    inputs = corpus(text + "Two.", "two", gold=gold, a=["LOC Mira", "all met", "LOC Oslo"])
    run = bench.run("rover", **inputs, gold="gold")

    def rows(name, **options):
        (table,) = bench.breakdowns(run, of=name, **options)["a"]
        return [(row.key, *row.values.values()) for row in table.findings]

    assert rows("label") == rows("label", group="LOC") == [("PER as LOC", 2)]
    assert rows("missed") == [("PER Jon", 2, 0), ("PER Mira", 2, 2), ("LOC Oslo", 1, 1)]
    assert [row[0] for row in rows("spurious")] == [
        "LOC Mira",
        "LOC in Oslo",
        "ORG Mira",
        "all met",
    ]
    assert rows("missed", group="LOC") == [("LOC Oslo", 1, 1)]
    assert rows("spurious", group="all (label)") == [("all met", 1, 0)]
