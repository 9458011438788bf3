import json
from pathlib import Path

import pytest
from support import cli, value_of
from support.brat import corpus, counts_of, save

from runtally import InputError

TEXT = "Anna Maria Lopez met Bank of Spain staff.\n\nNothing here.\nIn Oslo and Bergen.\n"
GOLD = ["PER Anna Maria Lopez", "ORG Bank of Spain", "LOC Oslo", "LOC Bergen"]
GUESS = ["PER Anna Maria Lope", "ORG Spain", "PER Oslo", "LOC Bergen", "LOC Bergen", "all staff"]


def test_each_mode_counts_by_label_and_by_line(bench):
    run = bench.run("rover", **corpus(TEXT, gold=GOLD, guess=GUESS, right=GOLD), gold="gold")
    expected = {
        "exact": [1, 5, 3],
        "approx": [2, 4, 2],
        "overlap": [3, 3, 1],
        "exact.unlabelled": [2, 4, 2],
        "overlap.unlabelled": [4, 2, 0],
    }
    assert {mode: counts_of(run, "guess", f"{mode}.F1") for mode in expected} == expected
    assert counts_of(run, "guess", "exact.F1", "LOC") == [1, 1, 1]
    assert value_of(run, "guess", name="exact.precision") == 1 / 6
    assert value_of(run, "guess", name="exact.recall") == 1 / 4
    assert sorted(run.groups) == ["LOC", "ORG", "PER", "all (label)"]
    lines = [(result.case.key, result.status) for result in bench.cases("1:guess")]
    assert lines == [("doc:1", "fail"), ("doc:3", "pass"), ("doc:4", "fail")]
    assert [result.case.key for result in bench.cases("1:right", group="LOC")] == ["doc:4"]
    shown = cli("cases", "1", "--case", "doc:4").stdout
    assert "In [Oslo]PER and" in shown and "LOC “Oslo” missed by guess" in shown
    deltas = bench.diff("1:guess", "1:right").to_json()["metrics"]
    assert {d["group"] for d in deltas} == {"all", *run.groups}
    assert next(d for d in deltas if (d["name"], d["group"]) == ("exact.F1", "all"))["delta"] == 0.8


def test_the_json_has_the_promised_names_and_counts():
    corpus(TEXT, gold=GOLD, a=GOLD, b=GOLD[1:])
    run = json.loads(cli("run", "rover", "texts", "a", "b", "--gold", "gold", "--json").stdout)
    rows = {(m["system"], m["name"]): m for m in run["metrics"] if m["group"] == "all"}
    assert rows["b", "vote.overlap.F1"]["counts"] == {"tp": 3, "fp": 0, "fn": 1}
    assert rows["rover", "exact.F1"]["value"] == 1
    assert ("rover", "vote.exact.F1") not in rows
    assert [m["counts"] for m in run["metrics"] if m["name"] == "ties"] == [{"open": 1, "total": 1}]
    assert "agreement with the vote" in cli("show", "1").stdout


def test_a_missing_file_is_no_vote_for_nothing_and_leaves_no_partial_score(bench):
    corpus(TEXT, "one", a=GOLD, b=GOLD, c=GOLD[:1])
    inputs = corpus(TEXT, "deep/two", a=["LOC Oslo"], b=None, c=None)
    run = bench.run("rover", **inputs)
    assert "b has no file for this text" in run.warnings[0]
    assert counts_of(run, "a", "vote.exact.F1") == [5, 0, 0]
    assert {score.value for score in run.metrics if score.system == "b"} == {None}
    assert next(bench.cases("1:b", status="error")).case.key == "deep/two:1"
    shared = bench.diff("1:b", "1:c").to_json()["metrics"]
    assert {"name": "vote.exact.F1", "group": "all", "after": 0.4}.items() <= next(
        d for d in shared if d["group"] == "all"
    ).items()
    emptied = bench.run("rover", **inputs, missing="empty", vote="region")
    assert counts_of(emptied, "a", "vote.exact.F1") == [4, 1, 0]


def test_gold_for_some_texts_scores_those_alone(bench):
    corpus(TEXT, "one", gold=GOLD, a=GOLD)
    run = bench.run("rover", **corpus(TEXT, "two", a=GUESS), gold="gold")
    assert counts_of(run, "a", "exact.F1") == [4, 0, 0]
    assert "no score against the gold includes this text" in run.warnings[0]
    assert len(list(bench.cases("1:a", status="skip"))) == 3


def test_losing_the_last_tie_fails_no_gate(bench):
    bench.run("rover", **corpus(TEXT, gold=GOLD, a=GOLD, b=GOLD[1:]), gold="gold")
    bench.run("rover", **corpus(TEXT, a=GOLD, b=GOLD), gold="gold")
    assert bench.diff(1, 2).gate_failures() == []
    bench.run("rover", **corpus(TEXT, a=GOLD, b=GOLD[:3]), gold="gold")
    assert bench.diff(2, 3).summary.regressed == 1


def test_score_prints_brateval_s_table_with_or_without_the_texts(bench):
    corpus(TEXT, gold=GOLD, guess=GUESS[:4])
    for texts in ([], ["--texts", "texts"]):
        done = cli("rover", "score", "--gold", "gold", "guess", "--match", "approx", *texts)
        assert ("not checked" in done.stderr) == (not texts)
        assert done.stdout.splitlines() == [
            "Summary:",
            "|tp|fp|fn|precision|recall|f1",
            "LOC|1|0|1|1.0000|0.5000|0.6667",
            "ORG|0|1|1|0.0000|0.0000|0.0000",
            "PER|1|1|0|0.5000|1.0000|0.6667",
            "all|2|2|2|0.5000|0.5000|0.5000",
        ]
    save("gold/more.ann", "")
    with pytest.raises(InputError, match="guess has no file for more"):
        bench.tool("rover", "score", gold="gold", systems=["guess"])


def test_pairwise_agreement_leads_to_the_lines_that_differ(bench):
    inputs = corpus(TEXT, a=GOLD, b=GOLD[:3], c=[])
    pairs = bench.tool("rover", "agree", **inputs)["pairs"]
    assert [pair["f1"] for pair in pairs] == [6 / 7, 0, 0]
    run = bench.run("rover", **inputs)
    closest = bench.breakdowns(run)["a"][0].findings[0]
    assert (closest.key, closest.values["F1"]) == ("b", 6 / 7)
    assert [result.case.key for result in bench.cases_behind(run, "a", closest)] == ["doc:4"]


def test_check_lists_every_file_that_has_no_text(bench):
    options = corpus("Paris", one=["LIEU Paris"])
    for number in range(40):
        Path(f"one/stray-{number}.ann").touch()
    assert len(bench.tool("rover", "check", **options)["findings"]) == 40
