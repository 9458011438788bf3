"""A UD release as it lies, the names that people give their outputs, and a campaign's warnings."""

from pathlib import Path

import pytest
from support import value_of, write
from support.conllu_pairs import conllu

from runtally import InputError

TREEBANKS = {"aa_one": "UD_Aa-One", "aa_one2": "UD_Aa-One2", "bb_two": "UD_Bb-Two"}


def sentence(noun, verb="runs"):
    return conllu(f"1 {noun} _ NOUN _ 2 nsubj\n2 {verb} _ VERB _ 0 root")


@pytest.fixture(autouse=True)
def release(bench):
    """Every file has a text of its own, so that a wrong pairing is refused."""
    for code, folder in TREEBANKS.items():
        for split in ("train", "dev", "test"):
            write(f"ud/{folder}/{code}-ud-{split}.conllu", sentence(code, split))
        write(f"ud/{folder}/README.md", "")


def outputs(spelling, split="test", codes=TREEBANKS):
    for code in codes:
        name = spelling.format(code=code, dashed=code.replace("_", "-"), folder=TREEBANKS[code])
        write(f"pred/{name}.conllu", sentence(code, split))


@pytest.mark.parametrize(
    "spelling",
    [
        "{code}",
        "{code}-ud-test",
        "{code}-ud-test.pred",
        "epoch3_{dashed}.TEST",
        "{folder}",
        "{folder}/{code}-ud-test",
        "{code}/test",
    ],
)
def test_outputs_are_paired_under_their_usual_names(bench, spelling):
    outputs(spelling)
    run = bench.run("ud", gold="ud", systems="pred")
    assert (sorted(run.groups), value_of(run, "pred", name="LAS")) == (list(TREEBANKS), 1)
    assert run.warnings == []


def test_a_split_is_picked_on_both_sides(bench):
    outputs("{code}")
    outputs("{code}.dev", "dev")
    assert bench.run("ud", gold="ud", systems="pred", split="dev").done == 3
    run = bench.run("ud", gold="ud/UD_Bb-Two", systems="pred")
    assert (run.groups, run.warnings) == (["bb_two"], [])
    file = "ud/UD_Bb-Two/bb_two-ud-test.conllu"
    assert bench.run("ud", gold=file, systems="pred").groups == ["bb_two-ud-test"]
    with pytest.raises(InputError, match="is not the dev split"):
        bench.run("ud", gold=file, systems="pred", split="dev")
    outputs("{code}.out")
    with pytest.raises(InputError, match=r"two files for aa_one: aa_one\.conllu, aa_one\.out"):
        bench.run("ud", gold="ud", systems="pred")


@pytest.mark.parametrize("pattern", ["*/*-test.conllu", "UD_*"])
def test_a_glob_after_gold_is_all_gold(bench, pattern):
    outputs("{code}")
    first, *rest = sorted(Path("ud").glob(pattern))
    run = bench.run("ud", gold=first, systems=[*rest, "pred"])
    assert (sorted(run.groups), run.systems) == (list(TREEBANKS), ["pred"])
    assert len(bench.run("ud", gold=first, systems=[first, "pred"]).systems) == 2


def test_treebanks_that_no_system_has_are_left_out(bench):
    outputs("{code}", codes=["bb_two"])
    run = bench.run("ud", gold="ud", systems="pred")
    assert (run.groups, value_of(run, "pred", name="LAS")) == (["bb_two"], 1)
    assert run.warnings == ["left out 2 treebanks that no system has: aa_one, aa_one2"]


def test_a_word_is_seen_only_in_its_own_treebanks_training_data(bench):
    outputs("{code}")
    write("ud/UD_Aa-One/aa_one-ud-train-b.conllu", sentence("Test", "test"))
    Path("ud/UD_Bb-Two/bb_two-ud-train.conllu").unlink()
    run = bench.run("ud", gold="ud", systems="pred", train="ud")
    query = "SELECT grp, list(seen ORDER BY id) FROM ud_words WHERE run = {} GROUP BY 1 ORDER BY 1"
    assert dict(bench.sql(query.format(1)).rows()) == {
        "aa_one": [True, True],
        "aa_one2": [True, False],
        "bb_two": [None, None],
    }
    assert "--train has no file for bb_two" in run.warnings[0]
    assert bench.breakdowns(run, by="seen")["pred"][0].left_out == ["bb_two"]
    bench.run(
        "ud", gold="ud", systems="pred", train=write("all.conllu", sentence("Test", "bb_two"))
    )
    assert dict(bench.sql(query.format(2)).rows())["bb_two"] == [True, False]
    with pytest.raises(InputError, match="needs a run that was given --train"):
        bench.breakdowns(bench.run("ud", gold="ud", systems="pred"), by="seen")
    with pytest.raises(InputError, match=r"empty\.conllu: has no sentences"):
        bench.run("ud", gold="ud", systems="pred", train=write("empty.conllu", ""))


def test_each_kind_of_warning_comes_once_and_the_gravest_first(bench):
    right = sentence("Dogs")
    texts = [right.replace("root", "ROOT") * 2] * 3 + [conllu("1 Dogsruns _ X _ 0 root") * 2]
    texts += [right + right.replace("2\tnsubj", "1\tnsubj")]
    systems = [write(f"t{number}.conllu", text) for number, text in enumerate(texts)]
    run = bench.run("ud", gold=write("gold.conllu", right * 2), systems=systems)
    cycle, capitals = run.warnings
    assert "t4.conllu: not all trees, scored as they stand: 1 sentence with a cycle" in cycle
    assert "t0.conllu: 2 labels in capitals" in capitals
    assert capitals.endswith("; likewise for 2 more files, of t1, t2 (6 in all)")
    undefined = [value_of(run, name, name="GramEval.Overall") is None for name in run.systems]
    assert undefined == [False, False, False, True, False]


@pytest.mark.parametrize(
    ("gold", "train", "seen"),
    [
        ("ud/UD_Aa-One", ["ud/UD_Aa-One"], [True, False]),
        ("ud/UD_Aa-One", ["ud/UD_Aa-One", "extra.conllu"], [True, True]),
        ("ud/UD_Bb-Two", ["ud/UD_Bb-Two"], [True, True]),
        ("bb_two.conllu", ["ud"], [True, True]),
        ("plain/test.conllu", ["plain"], [True, False]),
        ("genres/news-test.conllu", ["genres"], [True, False]),
    ],
)
def test_all_training_data_counts_and_the_test_data_does_not(bench, gold, train, seen):
    code = "bb_two" if "two" in gold.lower() else "aa_one"
    for name in ("out", "bb_two", "plain/test", "genres/news-test"):
        write(f"{name}.conllu", sentence(code, "test"))
    for name in ("plain/train", "genres/news-train"):
        write(f"{name}.conllu", sentence(code, "train"))
    for name in ("extra", "genres/wiki-train", "ud/UD_Bb-Two/bb_two-ud-train-a-1"):
        write(f"{name}.conllu", sentence("Other", "test"))
    run = bench.run("ud", gold=gold, systems="out.conllu", train=train)
    assert [flag for (flag,) in bench.sql("SELECT seen FROM ud_words ORDER BY id").rows()] == seen
    spare = "--train leaves out what is named like no gold file: wiki-train.conllu"
    assert run.warnings == [spare] * ("genres" in gold)


def test_seeds_that_were_measured_on_other_treebanks_have_no_mean(bench):
    outputs("a/seed1/{code}")
    outputs("a/seed2/{code}", codes=["bb_two"])
    run = bench.run("ud", gold="ud", systems=["a/seed1=pred/a/seed1", "a/seed2=pred/a/seed2"])
    (compared,) = bench.side_by_side(run, by="direction")
    assert compared.value("a", "root").mean is None
