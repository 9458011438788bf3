"""Data as it is kept, and predictions that are found by their ids."""

import json
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import value_of, write
from support.checklist import function_model, suite_file, verdicts

from runtally import InputError

DATA = "id,text,label,site\nr7,Lovely.,positive,b\nr3,Awful.,negative,a\nr5,Great.,positive,all\n"


def jsonl(path, rows):
    return write(path, "\n".join(map(json.dumps, rows)))


def parquet(columns, features=None):
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if features else None
    pq.write_table(pa.table(columns, metadata=metadata), "d.parquet")
    return "d.parquet"


def test_parquet_is_read_with_the_names_that_it_gives_its_classes(bench):
    columns = {"text": ["Lovely.", "Awful.", "Fine.", "Hm."], "label": [0, 1, 1, -1]}
    columns |= {"image": [b"\xff"] * 4, "stars": [5, None, 3, 3]}
    path = parquet(columns, {"label": {"_type": "ClassLabel", "names": ["pos", "neg"]}})
    run = bench.run("checklist", suite=path, model="vader")
    assert verdicts(bench, run) == "PPF"
    assert next(bench.cases(run)).case.tags.keys() == {"capability", "type", "stars"}
    suite = suite_file({"data": path}, labels=["negative", "positive"])
    assert verdicts(bench, bench.run("checklist", suite=suite, model="vader")) == "PPF"


def test_a_parquet_file_that_was_cut_short_is_refused(bench):
    path = Path(parquet({"text": ["a"], "label": [0]}))
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"d\.parquet: cannot be read as Parquet"):
        bench.run("checklist", suite=path, model="vader")


def test_sets_of_labels_have_a_micro_and_a_macro_f1_also_once_frozen(bench):
    gold = [["a", "b"], ["a"], ["c"], [], ["b", "c"]]
    said = [["b", "a"], ["a", "c"], [], [], ["a", "b", "c"]]
    data = jsonl("d.jsonl", ({"text": f"t{n}", "labels": one} for n, one in enumerate(gold)))
    answers = jsonl("p.jsonl", ({"id": n, "prediction": one} for n, one in enumerate(said)))
    bench.tool("checklist", "freeze", suite=data, out="frozen")
    declared = suite_file({"data": data}, labels=["c", "b", "a"], multi_label=True)
    for suite in (data, "frozen", declared):
        run = bench.run("checklist", suite=suite, predictions=answers)
        scores = [value_of(run, "p", name=name) for name in ("accuracy", "F1", "F1.micro")]
        # a: 2 right, 1 too many. b: 2 right. c: 1 right, 1 too many, 1 missed.
        assert scores == pytest.approx([2 / 5, (4 / 5 + 1 + 1 / 2) / 3, 10 / 13])


def test_split_by_makes_a_test_of_each_value_and_lines_still_follow_the_file(bench):
    lines = write("p.txt", "positive\nnegative\nnegative\n")
    options = {"predictions": lines, "prediction_format": "pred_only"}
    run = bench.run("checklist", suite=write("d.csv", DATA), split_by="Site", **options)
    by_test = {group: value_of(run, "p", group, "accuracy") for group in run.groups}
    assert by_test == {"a": 1, "b": 1, "site='all'": 0}
    with pytest.raises(InputError, match="has no column 'sight'"):
        bench.run("checklist", suite="d.csv", split_by="sight", **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "ID,Prediction\nr5,negative\nr3,negative\nr7,positive"),
        ("p.csv", "label,pred,id\npositive,0,r5\nnegative,0,r3\npositive,1,r7"),
        ("p.tsv", "id\tlabel\tscore\nr5\tneg\t0.9\nr3\tneg\t1\nr7\tpos\t0.6"),
        ("p.csv", "id,label,p_positive,p_negative\nr5,pos,.2,.8\nr3,neg,0,1\nr7,pos,0.7,0.3"),
        ("p.csv", "id;probability\nr5;0.2\nr3;0\nr7;1"),
        ("p.csv", 'id,probs\nr5,"[0.8, 0.2]"\nr3,"[1, 0]"\nr7,"[0.1, 0.9]"'),
        ("p.jsonl", '{"id": "r5", "label": 0}\n{"id": "r3", "label": 0}\n{"id": "r7", "label": 1}'),
    ],
)
def test_predictions_are_found_by_id_in_any_order(bench, name, text):
    run = bench.run("checklist", suite=write("d.csv", DATA), predictions=write(name, text))
    assert verdicts(bench, run) == "PPF"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,pred\nr7,pos\nr9,pos", r"lacks 2 ids: 'r3', 'r5'.*1 id that no example has: 'r9'"),
        ("id,pred\nr7,pos\nr3,pos\nr7,neg", r"p\.csv:4: the id 'r7' is repeated from line 2"),
        ("id,pred\nr7,pos\nr3,\nr5,neg", r"p\.csv:3: 'pred' is empty"),
        ("id,pred\nr7,pos\nr3,bad\nr5,neg", r"p\.csv:3: the label 'bad'"),
        ("id,label,bert\nr7,pos,1\nr3,neg,1\nr5,pos,1", "'label' may hold the right answers"),
        ("id,label,score\nr7,pos,.9\nr3,neg,.8\nr5,pos,.1", "so 'score' may be the model's"),
        (DATA, "'label' equals the right answers, so 'site' may be the model's"),
        (re.sub(r",\w+\n", "\n", DATA), "this may be a copy of the data"),
        ("id,label\nr7,pos\nr3,neg\nr5,pos", "this may be a copy of the data"),
        ("id,pred,score\nr7,pos,.1\nr3,neg,.8\nr5,neg,.7", "'score' is too low in some rows"),
        ("id,text,pred\nr7,Awful.,1\nr3,Lovely.,1\nr5,Great.,1", "is not that example's"),
    ],
)
def test_a_table_that_does_not_fit_the_data_is_refused(bench, text, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        bench.run("checklist", suite=write("d.csv", DATA), predictions=write("p.csv", text))


def test_a_model_that_is_always_right_may_call_its_columns_label_and_score(bench):
    answers = write("p.csv", "id,label,score\nr7,pos,.9\nr3,neg,.8\nr5,pos,.5")
    run = bench.run("checklist", suite=write("d.csv", DATA), predictions=answers)
    assert verdicts(bench, run) == "PPP"


@pytest.mark.parametrize(
    ("column", "scores", "confidences"),
    [
        ("score", (0.75, 0.125, 0.25), [0.75, 0.875, 0.75]),
        ("score", (0.75, 0.875, 0.5), [0.75, 0.875, 0.5]),
        ("confidence", (0.75, 0.125, 0.25), [0.75, 0.125, 0.25]),
    ],
)
def test_a_score_too_low_for_a_confidence_is_the_second_label_s(bench, column, scores, confidences):
    answers = "id,pred,{}\nr7,pos,{}\nr3,neg,{}\nr5,neg,{}".format(column, *scores)
    run = bench.run("checklist", suite=write("d.csv", DATA), predictions=write("p.csv", answers))
    assert verdicts(bench, run) == "PPF"
    found = bench.sql("SELECT confidence FROM checklist_examples ORDER BY position")
    assert [row[0] for row in found.rows()] == confidences


def test_ids_are_matched_with_the_data_s_column_of_the_same_name(bench):
    data = write("d.csv", "id,idx,text,label\n2,0,a,yes\n0,1,b,no\n1,2,c,no")
    rows = ",pred\n0,yes\n1,no\n2,no"
    run = bench.run("checklist", suite=data, predictions=write("p.csv", f"idx{rows}"))
    assert verdicts(bench, run) == "PPP"
    with pytest.raises(InputError, match="'index' may number the data's rows, or may be its 'id'"):
        bench.run("checklist", suite=data, predictions=write("p.csv", f"index{rows}"))


def test_without_ids_of_its_own_a_file_s_rows_count_from_0_with_the_unlabelled_ones(bench):
    data = write("d.csv", "text,label\na,\nb,yes\nc,no\n")
    run = bench.run("checklist", suite=data, predictions=write("p.csv", "id,pred\n2,no\n1,yes"))
    assert verdicts(bench, run) == "PP"
    with pytest.raises(InputError, match="1 id that no example has: '3'"):
        bench.run("checklist", suite=data, predictions=write("p.csv", "id,pred\n1,no\n2,yes\n3,no"))


def test_a_frozen_suite_s_examples_go_out_and_come_back_by_id(bench):
    suite = suite_file({"data": ["Good film.", "Bad film."], "perturb": "case"})
    bench.tool("checklist", "freeze", suite=suite, out="frozen", format="ids")
    rows = map(json.loads, Path("frozen/examples_with_ids.jsonl").read_text().splitlines())
    said = [row | {"prediction": int("BAD" in row["text"])} for row in rows]
    run = bench.run("checklist", suite="frozen", predictions=jsonl("p.jsonl", said[::-1]))
    assert verdicts(bench, run) == "PF"


def test_scores_are_no_set_of_labels(bench):
    data = jsonl("d.jsonl", [{"text": "x", "label": ["a", "b"]}])
    with pytest.raises(InputError, match="scores do not say which labels apply"):
        bench.run("checklist", suite=data, model=function_model("{'a': 0.9, 'b': 0.1}"))
