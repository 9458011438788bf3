"""A diff across two versions of a file, and the items that it finds fixed and broken."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from unicodedata import normalize

import pytest
from support import cli, spelling_files, write
from support.app import drive
from support.conllu_pairs import conllu

OLD_STORE = Path(__file__).parents[1] / "store" / "formats" / "5.db"


def treebank(*sentences):
    """Each sentence is `ID NOUN`, with `-` for no id, and perhaps a label in place of nsubj."""
    text = ""
    for sentence in sentences:
        name, noun, label, *_ = *sentence.split(), "nsubj"
        text += f"# sent_id = {name}\n" * (name != "-")
        text += conllu(f"1 {noun} _ NOUN _ 2 {label}\n2 go _ VERB _ 0 root")
    return text


def record(bench, name, gold, output=None):
    systems = f"p={write('out.conllu', treebank(*(output or gold)))}"
    return bench.run("ud", gold=write(f"{name}.conllu", treebank(*gold)), systems=systems)


def changes(diff):
    return sorted((one.case, one.change) for one in diff.differences())


def counts(diff):
    return {heading: count for heading, count in asdict(diff.summary).items() if count}


@pytest.mark.parametrize("name", ["test", "renamed"])
@pytest.mark.parametrize("ids", [("a", "b", "c", "b", "c"), "-----", "12312", "---bc"])
def test_a_release_that_drops_a_sentence_is_paired_on_the_rest(bench, name, ids):
    a, b, c, d, e = ids
    record(bench, "v1/test", [f"{a} Dogs", f"{b} Cats", f"{c} Owls"])
    record(bench, f"v2/{name}", [f"{d} Cats", f"{e} Owls"], [f"{d} Cats obj", f"{e} Owls"])
    diff = bench.diff(1, 2)
    removed = "test:1@1" if name == "test" else "test:1"
    assert changes(diff) == sorted([(f"{name}:1", "regressed"), (removed, "removed")])
    moved = {d.group: (d.before, d.after) for d in diff.pairs[0].deltas if d.name == "LAS"}
    assert moved == {name: (1, 0.75), "all": (1, 0.75)}
    if ids == "-----":
        for key, text in ((f"{name}:1", ["Cats go"] * 2), (removed, ["Dogs go"])):
            (view,) = bench.case_versions(key, [(side.run, side.system) for side in diff.sides])
            assert [result.case.name for result in view.results] == text
        assert [one.item["form"] for one in bench.changed_items(f"{name}:1", 1, 2)] == ["Cats"]


def test_an_id_follows_a_corrected_text_and_tells_equal_sentences_apart(bench):
    gold = ["a Hi", "b Hi", "c Dgos", "d Cats", "e Owls"]
    record(bench, "v1/t", gold, ["a Hi obj", *gold[1:]])
    record(bench, "v2/t", ["b Hi", "d Cats obj", "c Dogs", "a Hi", "f Ants"])
    assert changes(bench.diff(1, 2)) == [
        ("t:2", "edited"),
        ("t:3", "edited"),
        ("t:4", "fixed"),
        ("t:5", "added"),
        ("t:5@1", "removed"),
    ]
    assert (
        json.loads(cli("diff", 1, 2, "--case", "a", "--json").stdout.split("\n")[0])["case"]
        == "t:1"
    )


def test_other_files_are_not_paired_for_their_ids_or_one_common_sentence(bench):
    record(bench, "news", ["1 Hi", "2 Dogs", "3 Cats"])
    record(bench, "tales", ["1 Hi", "2 Owls", "3 Ants"])
    assert counts(bench.diff(1, 2)) == {"added": 3, "removed": 3}


def test_a_case_that_the_last_of_three_versions_lacks_is_still_paired(bench):
    for number, gold in enumerate([["- Hi", "- Dogs", "- Cats"], ["- Dogs", "- Cats"], ["- Cats"]]):
        record(bench, f"v{number}/t", gold)
    first, second = bench.diff(1, 2, 3).pairs
    assert (first.summary.same, first.summary.removed, second.summary.same) == (2, 1, 1)


def test_a_run_of_an_earlier_release_pairs_with_a_renamed_and_shifted_gold(bench):
    shutil.copy(OLD_STORE, bench.path)
    old = next(run for run in bench.runs() if run.evaluator == "ud")
    system, group = old.systems[0], old.groups[0]
    results = list(bench.cases(f"{old.id}:{system}", group=group))
    read = bench.case_view(results[:1], old).read_text
    texts = [
        read(digest)[start:end].decode() for digest, start, end in (r.case.detail for r in results)
    ]
    gold = write("next.conllu", treebank("new Hi") + "\n".join(reversed(texts)) + "\n")
    new = bench.run("ud", gold=gold, systems=f"{system}={gold}")
    summary = bench.diff(f"{old.id}:{system}", new).summary
    assert (summary.added, summary.edited) == (1, 0)
    assert summary.fixed == sum(result.status == "fail" for result in results)
    assert summary.fixed + summary.same + summary.changed == len(results) > 1


def test_a_renamed_table_of_labelled_data_keeps_its_rows(bench):
    rows = ["I love it,positive", "I hate it,negative", "Not great,positive", "Lovely,positive"]
    old = write("reviews.csv", "\n".join(["text,label", *rows]))
    rows[2] = "Not great,negative"
    new = write("reviews-v2.csv", "\n".join(["text,label", *rows[::-1], "Awful,negative"]))
    for suite in (old, new):
        bench.run("checklist", suite=suite, model="vader")
    for order, extra in (((1, 2), "added"), ((2, 1), "removed")):
        diff = bench.diff(*order)
        assert counts(diff) == {"same": 3, "edited": 1, extra: 1}
        accuracy = [d for d in diff.pairs[0].deltas if d.name == "accuracy"]
        assert {(d.before, d.after, d.cases) for d in accuracy} == {(1, 1, 3)}


def test_a_diff_names_the_attachments_that_were_fixed_and_broken(bench):
    gold = ["a Dogs", "b Cats", "c Owls", "d Ants"]
    record(bench, "t", gold, ["a Dogs obj", "b Cats obj", "c Owls", "d Ants obl"])
    output = treebank(*gold[:2]) + treebank(gold[2]).replace("2\tnsubj", "0\tnsubj")
    write("new.conllu", output + treebank("d Ants iobj"))
    bench.run("ud", gold="t.conllu", systems="p=new.conllu")
    # The base is read from an exported store, and is no longer in the user's own.
    bench.export(1, format="store", out="base.db")
    bench.remove(1)
    (summary,) = bench.diff("base.db", 2).to_json()["items"]
    assert (summary["compared"], summary["fixed"], summary["broken"]) == (8, 2, 1)
    assert summary["commonest_fixed"] == {"nsubj as obj": 2}
    report = " ".join(cli("diff", "base.db", 2).stdout.split())
    assert "2 fixed and 1 broken of 8" in report
    assert "2 nsubj as obj 1 nsubj, wrong head" in report
    listed = cli("diff", "base.db", 2, "--mistake", "nsubj, wrong head", "--json").stdout
    moved = json.loads(listed)
    assert (moved["case"], moved["item"]["form"], moved["change"]) == ("t:3", "Owls", "broken")
    run = bench.run("spelling", **spelling_files(one={}, two={}))
    assert "does not grade its items" in cli("diff", run.id, "--items").stderr


def test_the_app_shows_a_removed_sentence_and_the_broken_attachments(bench):
    record(bench, "v1/t", ["a Dogs", "b Cats"])
    record(bench, "v2/t", ["b Cats"], ["b Cats obj"])

    async def journey(user):
        await user.sees("2 runs")
        await user.do("space space d", "2 cases", "nsubj → 2 · ✗ obj")
        await user.do("down", "t:1@1", "1 Dogs nsubj → 2")
        await user.do("i", "0 fixed and 1 broken of 2", "1 nsubj as obj")

    drive(bench, journey, size=(140, 60))


def test_renumbered_ids_do_not_cross_two_analyses_of_one_text(bench):
    record(bench, "v1/t", ["1 Dogs", "2 Hi", "3 Hi obj"])
    record(
        bench,
        "v2/t",
        ["1 New", "2 Dogs", "3 Hi", "4 Hi obj"],
        ["1 New", "2 Dogs", "3 Hi obl", "4 Hi obj"],
    )
    assert counts(bench.diff(1, 2)) == {"added": 1, "same": 2, "regressed": 1}


def test_a_table_does_not_add_up_one_file_under_two_names(bench):
    record(bench, "t", ["a Dogs", "b Cats"], ["a Dogs obj", "b Cats"])
    record(bench, "renamed", ["a Dogs", "b Cats"])
    record(bench, "other", ["a Owls", "b Ants"])
    assert [row.value for row in bench.table(1, 2).standings] == [1, 0.75]
    assert [row.value for row in bench.table(1, 2, join=True).standings] == [0.875]
    assert [row.value for row in bench.table(1, 3).standings] == [0.875]


@pytest.mark.parametrize("name", ["t", "renamed"])
def test_a_table_tests_two_versions_of_a_file_as_a_diff_does(bench, name):
    gold = [f"s{number} Noun{number}" for number in range(12)]
    record(bench, "v1/t", ["gone Dogs", *gold])
    record(bench, f"v2/{name}", gold, [f"{sentence} obj" for sentence in gold])
    _, second = bench.table(1, 2).standings
    assert (second.rank, second.verdict) == (2, "worse")
    assert second.p == bench.diff(1, 2).pairs[0].overall.p


def test_a_release_that_drops_the_hard_sentence_wins_no_rank(bench):
    record(bench, "v1/t", ["a Dogs", "b Cats", "c Owls"], ["a Dogs obj", "b Cats", "c Owls"])
    record(bench, "v2/t", ["b Cats", "c Owls"])
    table = bench.table(1, 2)
    assert [(row.run, row.rank, row.verdict) for row in table.standings] == [
        (2, None, None),
        (1, None, None),
    ]
    assert "the 2 that they share give another order" in table.warnings[-1]


def test_the_output_that_an_earlier_release_scored_has_not_changed(bench):
    shutil.copy(OLD_STORE, bench.path)
    old = next(run for run in bench.runs() if run.evaluator == "ud")
    system = old.systems[0]
    for group in old.groups:
        results = list(bench.cases(f"{old.id}:{system}", group=group))
        read = bench.case_view(results[:1], old).read_text
        gold, output = [r.case.detail for r in results], [r.detail["sentences"][0] for r in results]
        for folder, places in (("gold", gold), ("out", output)):
            texts = [read(digest)[start:end].decode() for digest, start, end in places]
            write(f"{folder}/{group}.conllu", "\n".join(texts) + "\n")
    new = bench.run("ud", gold="gold", systems=f"{system}=out")
    assert old.layout.counts != new.layout.counts
    diff = bench.diff(f"{old.id}:{system}", new)
    assert (diff.gate_failures(change=True), changes(diff)) == ([], [])


def test_other_sentence_ends_fail_only_the_gates_on_grameval(bench):
    gold = write("t.conllu", conllu("1 Go _ X _ 0 root\n2 on _ X _ 1 obj"))
    texts = [conllu("1 Go _ X _ 2 obj\n2 on _ X _ 0 root")]
    texts += [conllu("1 Go _ X _ 0 root") + conllu("1 on _ X _ 0 root")]
    for text in texts:
        bench.run("ud", gold=gold, systems=write("p.conllu", text))
    diff = bench.diff(1, 2)
    assert diff.gate_failures(max_drop="LAS=0") == []
    assert "no value for GramEval.LAS" in diff.gate_failures(max_drop="GramEval.LAS=100")[0]
    assert (
        "no value for GramEval.LAS"
        in bench.diff(1, 2, metrics=["GramEval.LAS", "LAS"]).gate_failures()[0]
    )


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_search_finds_an_accent_however_it_is_encoded(bench, stored, typed):
    word, search = normalize(stored, "Phở"), normalize(typed, "PHỞ")
    record(bench, "t", [f"a {word}", "b Pho"])
    bench.edit(
        record(bench, "t", [f"a {word}", "b Pho"], [f"a {word} obj", "b Pho obj"]), note=word
    )
    assert [result.case.key for result in bench.cases(1, search=search)] == ["t:1"]
    assert [run.id for run in bench.runs(search)] == [2]
    diff = bench.diff(1, 2)
    diff.select(2, search)
    assert changes(diff) == [("t:1", "regressed")]
