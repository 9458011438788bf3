"""An outside evaluator's items and tags, in SQL and in breakdowns."""

import json
import shutil
from dataclasses import replace

import pytest
import spelling
from support import GOLD, cli, spelling_files, write
from support.checklist import function_model

from runtally import InputError, StoreError


def rows(bench, query):
    return list(bench.sql(query).rows())


def test_items_are_a_view_whose_rows_lead_to_their_cases(bench):
    assert rows(bench, "FROM spelling_letters") == []
    bench.run("spelling", **spelling_files(one={}, two={"b": "peer"}))
    bench.run("spelling", **spelling_files(one={"c": "sew"}))
    query = "SELECT * EXCLUDE (position) FROM spelling_letters WHERE NOT is_right ORDER BY run"
    assert [json.loads(line) for line in cli("sql", query, "--json").stdout.splitlines()] == [
        {"run": 1, "system": "two", "key": "b", "grp": "fruit", "letter": "a", "is_right": False},
        {"run": 2, "system": "one", "key": "c", "grp": "tool", "letter": "a", "is_right": False},
    ]
    assert "spelling_letters" in cli("sql", "--help").stdout


def test_an_evaluator_s_query_is_a_breakdown(bench):
    wrong = {"b": "peer", "c": "sex", "a": "!absent"}
    run = bench.run("spelling", **spelling_files(one=wrong, two={"a": "!absent", "b": "!absent"}))
    tables = bench.breakdowns(run)
    (table,) = tables["one"]
    assert [(f.key, f.values) for f in table.findings] == [
        ("a", {"wrong": 2, "share": 2 / 13}),
        ("w", {"wrong": 1, "share": 1 / 13}),
    ]
    assert [r.case.key for r in bench.cases_behind(run, "one", table.findings[0])] == ["b", "c"]
    assert (table.left_out, tables["two"][0].left_out) == ([], ["fruit"])
    ((in_fruit,),) = bench.breakdowns("1:one", group="fruit").values()
    assert [(f.key, f.values["share"]) for f in in_fruit.findings] == [("a", 1 / 4)]


def test_items_are_cached_until_their_version_changes(bench, monkeypatch):
    bench.run("spelling", **spelling_files(one={}))
    query = "SELECT count(*) FROM spelling_letters"
    assert rows(bench, query) == [(18,)]
    monkeypatch.setattr(spelling.EVALUATOR, "read_items", lambda view: [{"system": ["one"]}])
    assert rows(bench, query) == [(18,)]
    monkeypatch.setattr(spelling.EVALUATOR, "items", replace(spelling.EVALUATOR.items, version=2))
    with pytest.raises(StoreError, match="the letters of run 1 cannot be read"):
        bench.sql(query)


def test_deleting_the_cache_changes_no_answer(bench):
    bench.run("spelling", **spelling_files(one={"b": "peer"}))
    query = "FROM spelling_letters JOIN results USING (run, system, key) ORDER BY ALL"
    before = rows(bench, query)
    shutil.rmtree(f"{bench.path}-work")
    assert rows(bench, query) == before != []


def test_each_count_and_tag_is_a_column_whatever_its_name(bench):
    write("d.csv", 'text,label,Doc,"it\'s ""x"""\ngood,positive,a,1\nbad,negative,b,2\n')
    bench.run("checklist", suite="d.csv", model=function_model("'positive'"))
    bench.run("spelling", **spelling_files(one={"b": "x"}))
    query = """SELECT run, "tag.Doc", "tag.it's ""x\"\"\", "tag.letters", "count.right"
               FROM results WHERE status = 'fail' ORDER BY run"""
    assert rows(bench, query) == [(1, "b", "2", None, None), (2, None, None, list("pear"), 0)]


def test_a_tag_of_nine_million_letters_is_compared_and_queried(bench):
    write("d.csv", f"text,label,doc\ngood,positive,{'я' * 9_000_000}\nbad,negative,x")
    models = [function_model("'positive'", "a"), "b=" + function_model("'negative'", "b")]
    run = bench.run("checklist", suite="d.csv", model=models)
    assert bench.diff(run).summary.regressed == 1
    assert rows(bench, 'SELECT max(length("tag.doc")) FROM results') == [(9_000_000,)]


def test_a_slice_counts_a_shared_case_with_its_group_s_share(bench):
    run = bench.run("spelling", **spelling_files(GOLD | {"f": "fruit+tool pp"}, one={"a": "x"}))

    def slice_of_p(group):
        (table,) = bench.breakdowns(run, by="letters", group=group)["one"]
        values = next(finding.values for finding in table.findings if finding.key == "p")
        return values["right"], values["words"]

    # "apple" and "pp" have the letter twice, and so count twice.
    assert [slice_of_p(group) for group in (None, "fruit", "tool")] == [(3, 5), (2, 4), (1, 1)]
    with pytest.raises(InputError, match="none of these cases has the tag 'colour'"):
        bench.breakdowns(run, by="colour")
