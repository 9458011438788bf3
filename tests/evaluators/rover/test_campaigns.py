"""Campaigns: people who each did a part, what a ranking rests on, and the folder of a reference."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support import cli, value_of
from support.brat import DEMO_RUN, corpus, save

TEXT = "Mira met Jon in Oslo.\n"
GOLD = ["PER Mira", "PER Jon", "LOC Oslo"]


@pytest.fixture
def parts():
    corpus(TEXT, "one", gold=GOLD, ann=GOLD, bob=GOLD[:1], dan=GOLD, eve=GOLD)
    corpus(
        TEXT + "Two.", "two", gold=GOLD, ann=GOLD, bob=GOLD, cyd=GOLD[:2], dan=GOLD, eve=GOLD[:1]
    )
    corpus(TEXT + "Three.", "three", gold=GOLD, cyd=GOLD, dan=GOLD, eve=GOLD, idle=None)
    return {
        "texts": "texts",
        "gold": "gold",
        "systems": ["ann", "bob", "cyd", "dan", "eve", "idle"],
    }


@pytest.mark.slow
def test_each_is_scored_on_their_own_texts_and_ranked_only_against_like_coverage(bench, parts):
    assert "--missing partial" in bench.run("rover", **parts).warnings[0]
    run = bench.run("rover", **parts, missing="partial")
    assert [value_of(run, name) for name in ("ann", "bob", "cyd")] == [1, 0.8, 10 / 11]
    rows = {row.system: (row.rank, str(row.coverage)) for row in bench.table(run).standings}
    assert (rows["ann"], rows["eve"]) == ((None, "2 of 3 texts"), (3, "3 of 3 texts"))
    assert {score.system for score in bench.scores(run) if score.rank} == {"dan", "eve", "rover"}
    assert [row.rank for row in bench.table("2:ann", "2:bob").standings] == [1, 2]
    assert [row.rank for row in bench.table("2:ann", "2:cyd").standings] == [None, None]
    assert "share 2 of" in " ".join(bench.diff("2:ann", "2:cyd").warnings)
    assert bench.tie_status(run)["ranking"] == ["dan", "eve"]
    for command in (
        ["show"],
        ["table"],
        ["table", "--format", "latex"],
        ["table", "--format", "csv"],
    ):
        assert "2 of 3 texts" in " ".join(cli(*command, 2, "--db", bench.path).stdout.split())
    bench.export(run, format="html", out="page.html")
    assert "0 of 3 texts" in Path("page.html").read_text()
    bench.run("rover", **parts | {"systems": ["ann", "bob"]}, missing="partial")
    assert "ann 100.00% on 2 of 3 texts" in cli("runs", "--limit", 1).stdout


def test_the_tools_take_the_texts_that_each_has(bench, parts):
    pairs = bench.tool("rover", "agree", texts="texts", systems=["ann", "cyd"], missing="partial")
    assert pairs["pairs"] == [{"systems": ["ann", "cyd"], "f1": 0.8, "texts": 1}]
    scored = bench.tool("rover", "score", **parts, missing="partial")
    assert (scored["systems"]["bob"]["all"]["f1"], scored["texts"]["bob"]) == (0.8, 2)


def test_every_report_says_what_the_ranking_rests_on(bench):
    run = bench.run("rover", **DEMO_RUN)
    first, second, *_ = bench.ties(run)
    bench.decide(run, [first | {"choose": 1}, second | {"defer": True}])
    said = (
        "agreement with the pooled vote, not accuracy, with 8 of 8 ties open; 0 decisions applied."
    )
    said += " 1 decision made or undone since"
    for command in (["show"], ["table"], ["table", "--format", "csv"]):
        assert said in " ".join(cli(*command, 1, "--db", bench.path).stdout.split())
    for form in ("json", "csv", "junit", "markdown", "latex", "html"):
        bench.export(run, format=form, out=form)
        assert said in Path(form).read_text(encoding="utf-8"), form
    bench.export(run, format="parquet", out="parquet")
    assert said in pq.read_table("parquet")["basis"][0].as_py()
    bench.export(run, format="store", out="copy.db")
    assert said in json.loads(cli("show", "copy.db", "--json").stdout)["basis"]["statement"]
    again = bench.rescore(run)
    assert again.basis().facts["decisions_since"] == 0
    bench.decide(run, [first | {"choose": 2}])
    assert (again.basis().facts["decisions"], again.basis().facts["decisions_since"]) == (1, 1)


def test_with_gold_the_basis_follows_the_metric(bench, parts):
    run = bench.run("rover", **parts, missing="empty")
    bases = (bench.table(run, metric=name).basis["1"] for name in ("exact.F1", "vote.exact.F1"))
    assert [basis.facts["measure"] for basis in bases] == ["accuracy", "agreement"]


@pytest.mark.parametrize("by_export", [False, True])
def test_force_removes_a_document_that_is_gone_and_nothing_else(bench, by_export):
    corpus(TEXT, "deep/gone", a=GOLD)
    inputs = corpus(TEXT + "Stays.", "stays", a=GOLD)
    bench.export(bench.run("rover", **inputs), format="brat", out="out")
    save("out/mine.ann", "")
    Path("texts/deep/gone.txt").unlink()
    if by_export:
        warnings = bench.export(bench.run("rover", **inputs), format="brat", out="out", force=True)[
            "warnings"
        ]
    else:
        warnings = bench.run("rover", **inputs, out="out", force=True).warnings
    assert sorted(path.name for path in Path("out").rglob("*.*")) == [
        "mine.ann",
        "stays.ann",
        "stays.txt",
    ]
    assert [warning.rsplit(": ")[-1] for warning in warnings[-2:]] == ["deep/gone", "mine"]
    assert Path("a/deep/gone.ann").exists()
