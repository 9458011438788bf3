"""Portable stores: export, import, and a file as a run."""

import itertools
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import cli, spelling_files, without_privileges

from runtally import InputError, StoreError, Workbench
from runtally.evaluators.rover import EVALUATOR as ROVER


def contents(bench):
    def whole(run):
        header = {key: value for key, value in run.to_json().items() if key != "run"}
        return header, list(bench.cases(run, logs=True)), bench.inputs(run)

    return {run.uuid: whole(run) for run in bench.runs()}


def test_imports_merge_to_the_same_store_in_any_order(bench):
    for wrong in ({}, {"a": "x"}, {"b": "!error"}):
        bench.run("spelling", **spelling_files(one=wrong))
    bench.export(1, 2, format="store", out="early.db")
    bench.export(3, 2, format="store", out="late.db")
    for number, order in enumerate(itertools.permutations(["early.db", "late.db", "early.db"])):
        other = Workbench(f"merged-{number}.db")
        for file in order:
            assert len(other.import_(file)) == 2
        assert len(other.runs()) == 3
        assert contents(other) == contents(bench)
        assert [point.value for point in other.trend("accuracy").points] == [1, 0.8, 0.8]


def test_two_people_resolve_ties_apart_and_merge(bench):
    run = bench.run("rover", **ROVER.demos[0])
    first, second, *rest = bench.ties(run)
    bench.export(run, format="store", out="vote.db")
    for name, tie in (("one", first), ("two", second)):
        laptop = Workbench(f"{name}.db")
        laptop.import_("vote.db")
        laptop.decide(1, [tie | {"choose": 1}], by=name)
        assert laptop.export(1, format="store", out=f"{name}-back.db")["decisions"] == 1
    for file in ("two-back.db", "one-back.db", "two-back.db"):
        bench.import_(file)
    assert (len(bench.runs()), len(bench.ties(run))) == (1, len(rest))


def test_an_exported_file_is_a_baseline_where_there_was_no_store(bench):
    bench.run("spelling", **spelling_files(one={}))
    bench.export(1, format="store", out="base.db")
    saved = Path("base.db").read_bytes()
    Workbench("ci.db").run("spelling", **spelling_files(one={"a": "x"}))
    done = cli("--db", "ci.db", "diff", "base.db", "last", "--fail-on-regression")
    assert (done.returncode, done.stdout[:20]) == (1, "base.db:one → 1:one:")
    assert "0 fixed, 1 regressed" in done.stdout
    both = cli("--db", "ci.db", "diff", "base.db:one", "last", "--case", "a").stdout
    assert "base.db:one wrote apple" in both
    assert "1:one wrote x" in both
    assert "not on a file" in cli("--db", "ci.db", "rm", "base.db").stderr
    assert (Path("base.db").read_bytes(), Path("base.db-work").exists()) == (saved, False)


def test_nothing_is_overwritten_or_half_imported(bench):
    bench.run("spelling", **spelling_files(one={}))
    for precious in ("runs.db", "gold.tsv"):
        with pytest.raises(InputError, match="never overwritten"):
            bench.export(1, format="store", out=precious, force=True)
    bench.export(1, format="store", out="torn.db")
    with pytest.raises(InputError, match="never overwritten"):
        Workbench("none.db").export("torn.db", format="csv", out="gold.tsv", force=True)
    with closing(sqlite3.connect("torn.db")) as connection, connection:
        connection.execute("UPDATE texts SET zstd = x'00'")
    other = Workbench("other.db")
    with pytest.raises(StoreError, match="damaged"):
        other.import_("torn.db")
    assert other.runs() == []


def test_a_store_alone_in_a_read_only_folder_shows_diffs_and_trends(bench):
    for wrong in ({}, {"a": "x"}):
        bench.run("spelling", **spelling_files(one=wrong))
    commands = [
        ["show", 2],
        ["diff", 1, 2],
        ["trend", "accuracy"],
        ["sql", "FROM results ORDER BY ALL"],
    ]
    expected = [cli(*command, "--json").stdout for command in commands]
    alone = Path("alone").absolute()
    alone.mkdir()
    shutil.copy(bench.path, alone)
    for file in Path().glob("*.tsv"):
        file.unlink()
    (alone / "runs.db").chmod(0o444)
    alone.chmod(0o555)
    before = without_privileges()
    found = [cli("--db", alone / "runs.db", *c, "--json", before=before).stdout for c in commands]
    assert found == expected
    assert json.loads(found[1])["summary"]["regressed"] == 1
    assert [file.name for file in alone.iterdir()] == ["runs.db"]
    alone.chmod(0o755)


def test_rm_gives_the_space_back(bench):
    bench.run("spelling", **spelling_files(one={}))
    small = bench.path.stat().st_size
    bench.run("spelling", **spelling_files({f"k{n}": f"g w{n}" for n in range(3000)}, one={}))
    assert bench.path.stat().st_size > 2 * small
    bench.remove(2)
    assert bench.path.stat().st_size <= small


@pytest.mark.parametrize("lost", [1, 100, 5000])
def test_a_store_that_was_cut_short_is_refused_however_it_is_named(bench, lost):
    bench.export(bench.run("spelling", **spelling_files(one={})), format="store", out="whole.db")
    Path("cut.db").write_bytes(Path("whole.db").read_bytes()[:-lost])
    other = Workbench("other.db")
    for reading in (other.import_, other.show, lambda file: Workbench(file).runs()):
        with pytest.raises(StoreError, match="cut short"):
            reading("cut.db")
    assert other.runs() == []


def test_a_label_means_the_run_that_began_last(bench):
    colleague = Workbench("colleague.db")
    colleague.run("spelling", label="best", **spelling_files(one={"a": "x"}))
    mine = bench.run("spelling", label="best", **spelling_files(one={}))
    bench.import_("colleague.db")
    assert bench.show("best").uuid == mine.uuid
