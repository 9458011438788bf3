"""Stores that released versions wrote. All that each one holds must still come out of it."""

import json
import shutil
from pathlib import Path

import pytest
from support import cli, execute, without_privileges

from runtally import Workbench
from runtally.migrations import STEPS

FORMATS = Path(__file__).parent / "formats"
STORES = pytest.mark.parametrize("store", sorted(FORMATS.glob("*.db")), ids=lambda path: path.name)


def assert_holds(now, then, where):
    """Later versions may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, [*where, key])
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, [*where, number])
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), where


def recorded(store):
    lines = store.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def test_the_present_format_has_its_store():
    stores = [path.stem.partition("-")[0] for path in FORMATS.glob("*.db")]
    assert str(len(STEPS)) in stores, "record one with formats/record.py"


@STORES
def test_all_that_it_holds_is_printed_as_it_was_then(store, bench):
    shutil.copy(store, bench.path)
    for words, then in recorded(store):
        done = cli(*words, "--json")
        assert done.returncode == 0, done.stderr
        assert_holds([json.loads(line) for line in done.stdout.splitlines()], then, words)
    assert execute(bench.path, "SELECT count(*) FROM _sqlite_migrations") == [(len(STEPS),)]


@STORES
def test_its_cases_are_shown_and_it_takes_new_runs(store, bench):
    shutil.copy(store, bench.path)
    for run in bench.runs():
        key = next(bench.cases(run)).case.key
        done = cli("cases", run.id, "--case", key)
        assert done.returncode == 0, done.stderr
        assert next(iter(run.systems)) in done.stdout
    assert bench.run("checklist", suite="sentiment", model="vader", samples=1).status == "finished"


@STORES
def test_it_is_read_and_imported_without_being_changed(store):
    copy = Path(shutil.copy(store, "old.db"))
    other = Workbench("other.db")
    imported = other.import_(copy)
    assert len(imported) == execute(copy, "SELECT count(*) FROM runs")[0][0]
    copy.chmod(0o444)
    done = cli("--db", copy, "show", 3, "--json", before=without_privileges())
    assert json.loads(done.stdout)["metrics"] == imported[2].to_json()["metrics"]
    assert "readonly" in cli("--db", copy, "rm", 3, before=without_privileges()).stderr
    assert copy.read_bytes() == store.read_bytes()


def test_an_old_file_that_serves_as_a_run_is_only_read(bench):
    copy = Path(shutil.copy(FORMATS / "1.db", "old.db"))
    execute(copy, "DELETE FROM runs WHERE id != 1")
    before = copy.read_bytes()
    assert "<a --> c>" in cli("cases", copy, "--case", "1.0", "--logs").stdout
    assert copy.read_bytes() == before
