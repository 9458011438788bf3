"""Which files a run scores, and that they are the ones that it records."""

import gzip
import hashlib
import json
import os
from pathlib import Path

import pytest
from support import cli, value_of, write
from support.conllu_pairs import conllu

from runtally import InputError

RIGHT = conllu("1 feed feed VERB _ 0 root\n2 goats goat NOUN _ 1 obj")
WRONG = RIGHT.replace("obj", "obl")


@pytest.fixture
def genres():
    for name, text in (("news", RIGHT), ("wiki", RIGHT), ("x/news", WRONG), ("x/wiki", RIGHT)):
        write(f"{name}.conllu", text)


def test_every_gold_that_is_given_is_scored_as_if_they_were_one_folder(bench, genres):
    cli("run", "ud", "--gold", "wiki.conllu", "--gold", "news.conllu", "x")
    run = bench.show(1)
    assert (run.groups, value_of(run, "x", name="LAS")) == (["news", "wiki"], 3 / 4)
    assert bench.run("ud", gold=".", systems="x").layout.signature == run.layout.signature


def test_gold_takes_one_word_and_leaves_the_rest_to_the_systems(bench, genres):
    cli("run", "ud", "a=x/news.conllu", "--gold", "news.conllu", "b=news.conllu", "x")
    run = bench.show(1)
    assert (run.groups, list(run.systems)) == (["news"], ["a", "b", "x"])


def test_two_golds_of_one_name_are_refused(bench, genres):
    with pytest.raises(InputError, match=r"x/news\.conllu: would be the group 'news'"):
        bench.run("ud", gold=["news.conllu", "x"], systems="x")


def at_the_start(action):
    """A progress callback that acts once the run is recorded, before any file is scored."""
    waiting = [action]
    return lambda *progress: waiting and waiting.pop()()


@pytest.mark.parametrize("name", ["gold", "x"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("text", [RIGHT, RIGHT[:-9]], ids=["whole", "half written"])
def test_a_file_that_changes_during_the_run_is_refused(bench, name, pack, text):
    for file in ("gold", "x"):
        Path(file).write_bytes(pack(WRONG.encode()))
    edit = at_the_start(lambda: Path(name).write_bytes(pack(text.encode())))
    with pytest.raises(InputError, match=f"{name}: changed after the run began"):
        bench.run("ud", gold="gold", systems="x", on_progress=edit)
    assert bench.runs() == []


def test_keep_going_scores_only_the_files_that_are_as_recorded(bench):
    for name in ("gold/a", "same/a", "edited/a"):
        write(f"{name}.conllu", WRONG)
    Path("late").mkdir()
    Path("late/a.conllu").symlink_to("../target")

    def edit():
        for name, text in (("same/a.conllu", WRONG), ("edited/a.conllu", RIGHT), ("target", RIGHT)):
            write(name, text)

    systems = ["same", "edited", "late"]
    run = bench.run(
        "ud", gold="gold", systems=systems, keep_going=True, on_progress=at_the_start(edit)
    )
    assert [value_of(run, name, name="LAS") for name in systems] == [1, None, None]


def test_the_recorded_patterns_are_those_that_were_used(bench):
    rules = b"require_head: true\n"
    reading, writing = os.pipe()
    os.write(writing, rules)
    os.close(writing)
    gold = write("gold.conllu", RIGHT)
    run = bench.run("ud", gold=gold, systems=gold, agreement=f"/dev/fd/{reading}")
    os.close(reading)
    recorded = json.loads(cli("show", run.id, "--json").stdout)["inputs"]
    assert hashlib.sha256(rules).hexdigest() in [file["sha256"] for file in recorded]
