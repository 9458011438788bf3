import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import cli, value_of, write
from support.app import drive
from support.conllu_pairs import conllu

from runtally import InputError, Interrupted
from runtally.evaluators.ud import EVALUATOR
from runtally.evaluators.ud.scores import comparison

SENTENCE = conllu("1 a a ADJ Case=Nom 2 amod\n2 b b NOUN Case=Nom 0 root")
WRONG = SENTENCE.replace("ADJ", "DET")


@pytest.fixture
def demo(bench):
    """The bundled example, whose files are gone once it is recorded."""
    shutil.copytree(EVALUATOR.demos[0]["gold"].parent, "demo")
    run = bench.run("ud", gold="demo/gold", systems=["demo/careful", "demo/hasty"])
    shutil.rmtree("demo")
    return run


def folders(**files):
    for name, text in files.items():
        write(f"{name.replace('_', '/')}.conllu", text)


def test_ud_pools_genres_and_grameval_averages_them(bench):
    folders(gold_big=SENTENCE * 3, gold_all=SENTENCE, x_big=SENTENCE * 3, x_all=WRONG, x_odd="")
    run = bench.run("ud", gold="gold", systems="x")
    assert run.groups == ["all.conllu", "big"]
    assert value_of(run, "x", name="UPOS") == 7 / 8
    assert value_of(run, "x", name="GramEval.POS") == (1 + 0.5) / 2
    assert run.warnings == [f"{Path('x').absolute()}: not scored, having no gold file: odd"]
    (failed,) = bench.cases(run, status="fail", tag=("relation", "amod"))
    assert (failed.case.key, failed.message) == ("all.conllu:1", "wrong: 1 UPOS")
    assert failed.case.tags == {"length": "1-10", "relation": ["amod", "root"]}


def test_a_system_that_lacks_a_genre_has_no_overall_score(bench):
    folders(gold_a=SENTENCE, gold_b=SENTENCE, x_a=WRONG, y_a=SENTENCE, y_b=SENTENCE)
    run = bench.run("ud", gold="gold", systems=["x", "y"])
    assert {s.value for s in run.metrics if (s.system, s.group) == ("x", "all")} == {None}
    assert value_of(run, "x", "a", "UPOS") == 0.5
    assert "has no file for b" in run.warnings[0]
    assert "UPOS confusions, not measured on b" in cli("breakdown", "1:x").stdout
    row = json.loads(cli("breakdown", "1:x", "--of", "las", "--limit", 1, "--json").stdout)
    assert (row["system"], row["values"]["system"], row["left_out"]) == ("x", 1, ["b"])
    diff = bench.diff(run)
    assert {delta.group for delta in diff.pairs[0].deltas} == {"a", "all"}
    assert "share 1 of 2 cases" in diff.warnings[0]


def test_bad_files_are_reported_together_and_leave_no_run_unless_told_to_keep_going(bench):
    folders(gold_a=SENTENCE, gold_b=SENTENCE, x_a="1 a", x_b=SENTENCE * 2, y_a=WRONG, y_b=WRONG)
    with pytest.raises(InputError, match=r"(?s)2 faults.*(x/a.*x/b|x/b.*x/a)"):
        bench.run("ud", gold="gold", systems=["x", "y"])
    assert bench.runs() == []
    run = bench.run("ud", gold="gold", systems=["x", "y", "gone"], keep_going=True)
    assert [r.status for r in bench.cases(run, group="a")] == ["error", "fail", "error"]
    assert [value_of(run, name, name="UPOS") for name in run.systems] == [None, 0.5, None]
    run = bench.run("ud", gold="x", systems="gold", keep_going=True)
    assert value_of(run, "gold") is None
    assert "columns instead of 10" in cli("cases", run.id, "--case", "a").stdout


def test_a_file_that_cannot_be_opened_is_one_more_bad_file(bench):
    folders(gold_a=SENTENCE, gold_b=SENTENCE, x_a=SENTENCE)
    Path("x/b.conllu").symlink_to("nowhere")
    with pytest.raises(InputError, match="cannot be read"):
        bench.run("ud", gold="gold", systems="x")
    run = bench.run("ud", gold="gold", systems="x", keep_going=True)
    assert [result.status for result in bench.cases(run)] == ["pass", "error"]


def test_a_run_that_stopped_inside_a_file_resumes_to_the_same_results(bench, monkeypatch):
    monkeypatch.setattr(comparison, "STRETCH_ROWS", 10)
    folders(gold=SENTENCE * 300, x=(SENTENCE + WRONG + WRONG) * 100)

    def interrupt(run_id, done, total):
        if done >= 50:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted):
        bench.run("ud", gold="gold.conllu", systems="x.conllu", on_progress=interrupt)
    assert 50 <= bench.show(1).done < 300
    unbroken = bench.run("ud", gold="gold.conllu", systems="x.conllu")
    assert bench.resume(1).metrics == unbroken.metrics
    assert list(bench.cases(1)) == list(bench.cases(2))
    assert bench.breakdowns(1) == bench.breakdowns(2)


def test_a_tagger_has_tag_metrics_and_no_syntax(bench):
    tagged = SENTENCE.replace("2\tamod", "_\t_").replace("0\troot", "_\t_")
    folders(gold=SENTENCE, tagger=tagged)
    run = bench.run("ud", gold="gold.conllu", systems="tagger.conllu")
    names = ("UPOS", "Agreement", "UAS", "LAS", "MLAS", "LAS.recall")
    assert [value_of(run, "tagger", name=name) for name in names] == [1, 1, None, None, None, None]
    assert next(bench.cases(run)).status == "pass"
    assert "has no heads" in run.warnings[0]
    assert "LAS F1 Score: n/a" in cli("ud", "eval", "gold.conllu", "tagger.conllu").stdout
    assert bench.diff(run, run).gate_failures() == []


def test_the_same_gold_saved_another_way_compares_as_the_same(bench):
    folders(a_g=SENTENCE, b_g=SENTENCE.replace("\n", " \n"), c_g=WRONG, x=SENTENCE)
    Path("g.conllu.gz").write_bytes(gzip.compress(SENTENCE.replace("\n", "\r\n").encode()))
    for gold in ("a", "g.conllu.gz", "b", "c"):
        bench.run("ud", gold=gold, systems="x.conllu")
    assert bench.diff(1, 2).warnings == []
    assert [bench.diff(1, other).summary.edited for other in (2, 3, 4)] == [0, 0, 1]


def test_eval_warns_of_bad_trees_but_not_of_figures_that_it_does_not_print():
    folders(gold=SENTENCE, GramEval2020_x=conllu("1 ab a X _ 1 dep"))
    said = cli("ud", "eval", "gold.conllu", "GramEval2020/x.conllu").stderr
    assert "a cycle" in said
    assert "mean nothing" not in said


def test_standard_input_and_names(bench):
    folders(gold=SENTENCE, a_out=SENTENCE, b_out=SENTENCE)
    systems = ["-", "a/out.conllu", "b/out.conllu", "mine=gold.conllu"]
    done = cli("run", "ud", "--gold", "gold.conllu", *systems, "--json", input=WRONG)
    found = {
        m["system"]: m["counts"] for m in json.loads(done.stdout)["metrics"] if m["name"] == "UPOS"
    }
    assert list(found) == ["stdin", "a", "b", "mine"]
    assert found["stdin"] == {"correct": 1, "gold": 2, "system": 2}


def test_diff_finds_two_parsers_erring_differently_and_names_changed_patterns(bench):
    folders(gold=SENTENCE * 2, x=WRONG * 2, y=WRONG + SENTENCE.replace("ADJ", "NUM"))
    bench.run("ud", gold="gold.conllu", systems="x.conllu")
    rules = write("rules.hjson", "require_head: true")
    bench.run("ud", gold="gold.conllu", systems="y.conllu", agreement=rules)
    diff = bench.diff(1, 2)
    assert [(found.case, found.change) for found in diff.differences()] == [("gold:2", "output")]
    assert "agreement patterns (default against custom" in diff.warnings[0]


@pytest.mark.parametrize("flags", [[], ["-v"], ["-c"], ["-v", "-c"]])
def test_eval_prints_what_udeval_prints(bench, flags):
    folder = EVALUATOR.demos[0]["gold"].parent
    files = [folder / name / "news.conllu" for name in ("gold", "hasty")]
    udeval = Path(sys.executable).with_name("udeval")
    wanted = subprocess.check_output([udeval, *flags, *files], text=True)
    assert cli("ud", "eval", *files, *flags).stdout == wanted
    assert not bench.path.exists()


def test_grameval_keeps_the_mislabelled_line_and_adds_the_true_ones():
    folders(gold=SENTENCE, test=WRONG.replace("amod", "det"))
    lines = cli("ud", "grameval", "test.conllu", "gold.conllu").stdout.splitlines()
    assert "UAS: 0.5" in lines
    assert lines[-6:] == [
        "{'Syntax': [], 'POS': [('DET', 1)], 'Morphology': [], 'Lemmas': []}",
        "",
        "MLAS: 0.0",
        "AgreementScore: 1.0",
        "True UAS (head only): 1.0",
        "True LAS (head and label; the figure labelled UAS above): 0.5",
    ]


def test_the_printed_patterns_are_the_default_ones(bench):
    folders(gold=SENTENCE)
    rules = write("rules.hjson", cli("ud", "patterns").stdout)
    run = bench.run("ud", gold="gold.conllu", systems="gold.conllu", agreement=rules)
    assert run.layout.settings["agreement patterns"] == "default"


def test_breakdowns_agree_with_the_scores_and_lead_to_sentences(bench, demo):
    tables = {table.name: table.findings for table in bench.breakdowns(demo)["hasty"]}
    scores = {s.name: s.counts for s in demo.metrics if (s.system, s.group) == ("hasty", "all")}
    for table, metric in (("upos", "UPOS"), ("lemma", "Lemmas")):
        wrong = scores[metric]["gold"] - scores[metric]["correct"]
        assert sum(finding.values["words"] for finding in tables[table]) == wrong > 0
    assert sum(finding.values["correct"] for finding in tables["las"]) == scores["LAS"]["correct"]
    assert tables["feature"][0].key == "Case=Nom as Case=Acc"
    listed = cli("breakdown", "1:hasty", "--row", "Case=Nom as Case=Acc", "--json").stdout
    assert [json.loads(line)["case"] for line in listed.splitlines()] == [
        "news:1",
        "tales:2",
        "tales:3",
    ]
    in_tales = cli("breakdown", "1:hasty", "--of", "upos", "--group", "tales").stdout
    assert "VERB as ADJ" in in_tales
    assert "NOUN as VERB" not in in_tales


def test_show_takes_a_metric_or_a_group(demo):
    assert "GramEval.Overall" in cli("show", 1).stdout
    assert "UPOS.recall" not in cli("show", 1, "--group", "news").stdout
    assert "tales" in cli("show", 1, "--metric", "UPOS.recall").stdout
    assert "Did you mean 'MLAS'" in cli("show", 1, "--metric", "mlas").stderr


def test_from_a_confusion_to_its_sentence_in_the_app(bench, demo):
    async def journey(user):
        await user.sees("careful")
        await user.press("enter")
        await user.sees("careful hasty", "in tales")
        await user.do("b", "UPOS confusions", "ADJ as ADV")
        await user.do("s s b b", "Feature confusions", "›Case=Nom as Case=Acc")
        await user.do("enter", "3 cases · hasty: Case=Nom as Case=Acc", "news:1")
        await user.do("o o o enter", "› news:1", "✗ Animacy=Inan Case=Acc", "h History")
        await user.sees("├ люди nsubj", "Новые + люди (amod)", "✗ Case Acc + Nom, not Nom")

    drive(bench, journey, size=(80, 40))
