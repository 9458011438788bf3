"""What a diff concludes of stored runs: by group, over units, and where."""

import json
import random

import pytest
from scipy import stats
from support import cli, spelling_files, write
from support.checklist import function_model, suite_file

from runtally import InputError
from runtally.views.ranking import legend
from runtally.views.significance import conclusion, delta_cells, scope_note
from runtally.views.trends import point_cells


def run_with_mistakes(bench, sizes, **wrong):
    """Each system is given as the numbers of the cases that it fails, by group."""
    gold = {f"{group}{n}": f"{group} word" for group, size in sizes.items() for n in range(size)}
    systems = {
        name: {f"{group}{n}": "wxyz" for group, numbers in mistakes.items() for n in numbers}
        for name, mistakes in wrong.items()
    }
    return bench.run("spelling", **spelling_files(gold, **systems))


def test_a_diff_tests_each_group_with_holm_and_says_where(bench):
    new = {"neg": range(20), "rest": range(1, 8), "few": [0]}
    run_with_mistakes(bench, {"neg": 30, "rest": 100, "few": 9}, old={"rest": [0]}, new=new)
    diff = bench.diff(1)
    deltas = {delta.group: delta for delta in diff.pairs[0].main_deltas}
    raw = {"all": (1, 29), "neg": (0, 20), "rest": (1, 8), "few": (0, 1)}
    for group, factor in {"all": 1, "neg": 3, "rest": 2, "few": 1}.items():
        p = stats.binomtest(*raw[group]).pvalue
        assert (deltas[group].p, deltas[group].p_adjusted) == pytest.approx((p, p * factor))
    assert [group for group, delta in deltas.items() if delta.verdict] == ["neg", "all"]
    assert deltas["all"].low < deltas["all"].delta < deltas["all"].high < 0
    assert (deltas["few"].cases, deltas["few"].low, deltas["few"].high) == (9, None, None)
    spot = diff.to_json()["where"][0]
    assert [spot[n] for n in ("value", "count", "total", "cases", "compared")] == [
        "neg",
        20,
        28,
        30,
        139,
    ]
    diff.select(1, group="neg")
    assert {difference.group for difference in diff.differences()} == {"neg"}
    diff.select(1, tag=("letters", "w"))
    assert diff.listed == 29
    diff.select(1, tag=("letters", "q"))
    assert diff.listed == 0


def test_a_mean_of_groups_varies_group_by_group(bench):
    chance = random.Random(3)
    sizes = {"big": 200, "small": 12}
    old, new = (
        {group: chance.sample(range(size), size // part) for group, size in sizes.items()}
        for part in (4, 2)
    )
    run_with_mistakes(bench, sizes, old=old, new=new)
    ours = next(
        d for d in bench.diff(1).pairs[0].deltas if (d.name, d.group) == ("likeness", "all")
    )
    gaps = [
        [0.75 * ((n in old[group]) - (n in new[group])) for n in range(size)]
        for group, size in sizes.items()
    ]
    expected = stats.bootstrap(
        gaps, lambda a, b, axis: (a.mean(axis) + b.mean(axis)) / 2, method="percentile", rng=1
    )
    assert (ours.low, ours.high) == pytest.approx(tuple(expected.confidence_interval), abs=0.035)


def test_a_case_in_two_groups_is_one_case(bench):
    run_with_mistakes(bench, {"g+h": 12}, old={}, new={"g+h": range(5)})
    deltas = {(d.name, d.group): d for d in bench.diff(1).pairs[0].deltas}
    whole = deltas["accuracy", "all"]
    assert (whole.cases, whole.p, deltas["accuracy", "h"].cases) == (12, pytest.approx(2 / 32), 12)
    assert deltas["likeness", "all"].p == pytest.approx(2 / 32)


WORDS = ["good", "fine", "nice", "neat", "super", "grand", "lovely", "swell", "ace", "fab"]
PRAISE = {
    "template": "The {noun} was {adjective}.",
    "fill": {"adjective": WORDS, "noun": [f"thing{n}" for n in range(18)]},
    "label": "positive",
}


def missing_words(bench, count):
    missed = f"'negative' if any(word in text for word in {WORDS[:count]}) else 'positive'"
    models = [
        "old=" + function_model("'positive'", "a"),
        "new=" + function_model(missed, f"b{count}"),
    ]
    return bench.run("checklist", suite=suite_file(PRAISE), model=models)


def test_one_word_of_ten_is_no_evidence_however_many_cases_it_is_in(bench):
    run = missing_words(bench, 1)
    done = cli("diff", 1, "--fail-on-significant-drop")
    assert done.returncode == 0
    assert "over 10 adjectives: this could be chance (p = 0.343)" in done.stdout.split("\n")[0]
    assert "cases with adjective=good hold +10.00 of the +10.00 pts" in done.stdout
    assert cli("diff", 1, "--fail-on-significant-drop", "--unit", "case").returncode == 1
    units = [
        bench.diff(1, unit=unit).to_json()["metrics"][-1]["unit"] for unit in ((), "noun", "case")
    ]
    assert units == ["adjective", "noun", "case"]
    assert [row.verdict for row in bench.table(1).standings] == ["best", "tied"]
    assert [row.verdict for row in bench.table(1, unit="case").standings] == ["best", "worse"]
    # By case, 18 of 180 would be 6% to 15%, and 0 of 180 at most 2%.
    old, new = run.to_json()["matrix"]
    assert (new["unit"], new["low"] < 0.03, new["high"] > 0.35, old["high"] > 0.2) == (
        "adjective",
        True,
        True,
        True,
    )
    assert bench.show("1:new").to_json()["matrix"] == [new]
    by_noun = bench.breakdowns("1:new", by="noun")["new"][0].findings[0].values
    assert (by_noun["fail_rate"], by_noun["high"] > 0.35) == (0.1, True)
    with pytest.raises(InputError, match="no case has the tag 'adjectiv'"):
        bench.diff(1, unit="adjectiv")


def test_the_change_that_is_called_detectable_is_detected(bench):
    missing_words(bench, 1)
    least = bench.diff(1).pairs[0].overall.detectable
    assert "would detect a change of" in cli("diff", 1).stdout
    missing_words(bench, round(10 * least))
    assert bench.diff(2).pairs[0].overall.verdict == "worse"


def test_the_columns_of_labelled_data_hold_nothing_together(bench):
    rows = "".join(f"text {n} {n % 6},positive,shop{n % 6}\n" for n in range(120))
    write("data.csv", f"text,label,shop\n{rows}bad,negative,shop0\n")
    wrong = function_model("'negative' if text.endswith(' 1') else 'positive'", "b")
    cli(
        "run",
        "checklist",
        "data.csv",
        "--model",
        "old=" + function_model("'positive'"),
        f"new={wrong}",
    )
    by_row, by_shop = (bench.diff(1, unit=unit).pairs[0].overall for unit in ((), "shop"))
    assert (by_row.test, by_row.verdict) == ("mcnemar", "worse")
    assert (by_shop.test, by_shop.verdict, by_shop.units) == ("clustered", None, {"shop": 6})


def treebank(lengths, wrong, documents=0):
    """Chains of words. `wrong` says how many of each sentence's words get another relation."""
    text = ""
    for number, length in enumerate(lengths):
        text += f"# newdoc id = d{number}\n" if documents and number % documents == 0 else ""
        for word in range(1, length + 1):
            relation = "root" if word == 1 else "obj" if word <= 1 + wrong[number] else "nmod"
            text += f"{word}\tw{number}x{word}\t_\tX\t_\t_\t{word - 1}\t{relation}\t_\t_\n"
        text += "\n"
    return text


def run_parsers(bench, lengths, old, new, documents=0):
    gold = write("gold.conllu", treebank(lengths, [0] * len(lengths), documents))
    systems = [write(f"{n}.conllu", treebank(lengths, w)) for n, w in (("old", old), ("new", new))]
    return bench.run("ud", gold=gold, systems=systems)


def test_the_sentences_of_a_document_are_one_unit(bench):
    run_parsers(bench, [5] * 160, [0] * 160, [1] * 20 + [0] * 140, documents=20)
    assert "over 8 documents: this could be chance" in cli("diff", 1).stdout
    assert bench.diff(1, unit="case").pairs[0].overall.verdict == "worse"


def test_where_follows_the_metric_and_not_the_cases_that_stopped_passing(bench):
    run_parsers(bench, [5] * 6 + [15] * 10, [0] * 6 + [1] * 10, [1] * 6 + [9] * 10)
    found = json.loads(cli("diff", 1, "--json").stdout)
    losses = [(loss["tag"], loss["value"], loss["contribution"]) for loss in found["losses"]]
    assert losses == [
        ("length", "11-20", pytest.approx(-80 / 180)),
        ("length", "1-10", pytest.approx(-6 / 180)),
    ]
    printed = cli("diff", 1).stdout
    assert (
        "with length=11-20 hold -44.44 of the -47.78 pts (LAS 93.33% → 40.00% on 10 cases)"
        in printed
    )
    assert "length=1-10" not in printed


@pytest.mark.parametrize("metric", ["accuracy", "likeness"])
def test_the_groups_contributions_add_up_to_the_change(bench, metric):
    run_with_mistakes(
        bench, {"a": 30, "b": 7, "a+b": 5}, old={"b": [1]}, new={"a": range(9), "a+b": [0]}
    )
    pair = bench.diff(1, metrics=metric).pairs[0]
    by_group = {loss.value: loss.contribution for loss in pair.findings.losses if loss.tag is None}
    assert list(by_group) == ["a", "b"]
    assert sum(by_group.values()) == pytest.approx(pair.overall.delta)
    assert {delta.name for delta in pair.deltas} == {metric}


def test_a_case_s_diff_begins_with_the_items_that_changed(bench):
    run_parsers(bench, [5], [1], [2])
    (change,) = bench.changed_items("gold:1", 1)
    assert (change.item["id"], change.item["form"]) == (3, "w0x3")
    assert [said["system_deprel"] for said in change.outcomes.values()] == ["nmod", "obj"]
    printed = " ".join(cli("diff", 1, "--case", "gold:1").stdout.split())
    assert "1 item changed In old new" in printed
    assert "3 w0x3 2 nmod system_deprel nmod obj" in printed
    rows = map(json.loads, cli("diff", 1, "--case", "gold:1", "--json").stdout.splitlines())
    assert [row["changed_items"][0]["outcome"]["system_deprel"] for row in rows] == ["nmod", "obj"]


def test_the_report_leads_with_its_conclusion_and_keeps_the_rest_an_option_away(bench):
    run_with_mistakes(bench, {"a": 90, "b": 10}, old={}, new={"a": range(40)})
    short, full = (cli("diff", 1, *more).stdout for more in ((), ["--full"]))
    assert short.startswith("old → new: accuracy -40.00 pts (")
    assert "over 100 cases: worse, beyond chance (p < 0.001), for these two outputs." in short
    assert (short.count("partial"), full.count("partial")) == (10, 40)
    assert ("90/90" in short, "90/90" in full) == (False, True)


def two_models(bench, test, new):
    models = ["old=" + function_model("'positive'", "a"), "new=" + function_model(new, "b")]
    return bench.run("checklist", suite=suite_file(test), model=models)


def test_a_word_is_one_unit_in_whichever_slot_it_stands(bench):
    test = {"template": "{adj1} and {adj2}", "fill": {"adj": WORDS}, "label": "positive"}
    two_models(bench, test, "'negative' if 'good' in text or 'fine' in text else 'positive'")
    found = bench.diff(1).pairs[0].overall
    assert (found.units, found.verdict) == ({"adj": 10}, None)


def test_the_columns_of_perturbed_data_hold_nothing_together_even_when_frozen(bench):
    write("d.csv", "text,stars\n" + "".join(f"text {n} {n % 5},{n % 5}\n" for n in range(100)))
    test = {"data": "d.csv", "type": "INV", "perturb": {"kind": "append", "phrases": ["!"]}}
    run = two_models(
        bench, test, "'negative' if '!' in text and text.split()[2][0] < '2' else 'positive'"
    )
    assert cli("checklist", "freeze", "suite.hjson", "--out", "frozen").returncode == 0
    bench.run("checklist", suite="frozen", model=run.options["model"])
    assert [bench.diff(n).pairs[0].overall.verdict for n in (1, 2)] == ["worse", "worse"]


def test_a_verdict_on_too_few_documents_says_that_it_holds_for_just_those(bench):
    run_parsers(bench, [5] * 80, [0] * 80, [1] * 20 + [0] * 60, documents=20)
    printed = cli("diff", 1).stdout
    assert "over 80 cases with just these 4 documents: worse" in printed
    assert "worse†" in printed and "† Holds only for" in printed
    assert bench.diff(1, unit="document").pairs[0].overall.verdict is None
    run_parsers(bench, [5] * 20, [0] * 20, [1] * 20, documents=20)
    assert "over 1 document: this could be chance" in cli("diff", 2, "--unit", "document").stdout


def test_every_report_limits_such_a_verdict_to_those_documents(bench):
    right, wrong = [0] * 80, [1] * 20 + [0] * 60
    for new in (right, wrong):
        run_parsers(bench, [5] * 80, right, new, documents=20)
    scope, diff = "for just these 4 documents", bench.diff("2:old", "2:new")
    assert conclusion(diff.pairs[0], brief=True).plain.endswith(f"worse {scope}")
    assert delta_cells(diff.pairs[0].overall)[-1].plain == "worse†"
    assert scope_note(diff.pairs[0].main_deltas).endswith("that were tested of: document.")
    assert {reason.endswith(scope) for reason in diff.gate_failures(significant=True)} == {True}
    assert f"The tests hold {scope}" in legend([bench.table(2)])
    assert scope not in legend([bench.table(2, unit="document")])
    trend = bench.trend("LAS", systems=["new"])
    assert f"worse {scope}" in point_cells(trend, trend.points[-1])[-1].plain


def test_ten_words_that_all_change_leave_room_for_others(bench):
    missing_words(bench, 10)
    found = bench.diff(1).pairs[0].overall
    assert (found.low, found.high) == pytest.approx(
        (stats.binomtest(10, 10).proportion_ci(method="wilson").low, 1)
    )
