import shutil
from pathlib import Path

import pytest
from support import cli, execute, spelling_files, write

from runtally import InputError, StoreError, Workbench


def newer_store(bench):
    bench.run("spelling", **spelling_files(one={}))
    execute(bench.path, "INSERT INTO _sqlite_migrations VALUES (99, 'runtally', 'm099_later', '')")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (newer_store, "newer runtally"),
        (lambda bench: write(bench.path, "my thesis\n" * 50), "not a runtally store"),
        (lambda bench: write(bench.path, "x"), "not a runtally store"),
        (lambda bench: execute(bench.path, "CREATE TABLE runs (id)"), "not a runtally store"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_and_untouched(bench, make, message):
    make(bench)
    before = bench.path.read_bytes()
    for action in (bench.runs, lambda: bench.run("spelling", **spelling_files(one={}))):
        with pytest.raises(StoreError, match=message):
            action()
    assert bench.path.read_bytes() == before


def test_reading_creates_nothing(monkeypatch):
    monkeypatch.delenv("RUNTALLY_DB")
    assert cli("runs").returncode == 0
    assert "no runs yet" in cli("show", "last").stderr
    assert list(Path().iterdir()) == []


def test_the_store_is_given_or_in_the_environment_or_up_the_tree(tmp_path, monkeypatch):
    assert Workbench("given.db").path == tmp_path / "given.db"
    assert Workbench().path == tmp_path / "runs.db"
    monkeypatch.delenv("RUNTALLY_DB")
    Workbench().run("spelling", **spelling_files(one={}))
    Path("deep/down").mkdir(parents=True)
    monkeypatch.chdir("deep/down")
    assert Workbench().path == tmp_path / ".runtally" / "runs.db"


def test_the_file_alone_is_enough_even_at_an_awkward_path(bench):
    files = spelling_files(one={}, two={"a": "appel"})
    bench.run("spelling", **files)
    copy = Path("[ж] a=b?#%20*'") / "copy.db"
    copy.parent.mkdir()
    shutil.copy(bench.path, copy)
    for path in (files["gold"], *files["systems"], bench.path):
        Path(path).unlink()
    moved = Workbench(copy)
    for _ in ("built", "cached"):
        assert moved.diff(1).summary.regressed == 1
    assert next(moved.cases("1:two", logs=True)).logs == {"answer": "appel"}


def test_texts_are_kept_once_and_go_with_their_last_run(bench):
    bench.run("spelling", **spelling_files(one={"a": "only-here"}))
    bench.run("spelling", **spelling_files(one={}, two={}))
    assert execute(bench.path, "SELECT count(*) FROM texts") == [(6,)]
    bench.remove(1)
    assert execute(bench.path, "SELECT count(*) FROM texts") == [(5,)]
    assert next(bench.cases(2, logs=True)).logs == {"answer": "apple"}
    bench.remove(2)
    tables = execute(bench.path, "SELECT name FROM sqlite_master WHERE type = 'table'")
    left = [name for (name,) in tables if execute(bench.path, f"SELECT 1 FROM {name}")]
    assert sorted(left) == ["_sqlite_migrations", "sqlite_sequence"]


def test_a_damaged_text_is_reported(bench):
    bench.run("spelling", **spelling_files(one={}))
    execute(bench.path, "UPDATE texts SET zstd = (SELECT max(zstd) FROM texts)")
    with pytest.raises(StoreError, match="damaged"):
        list(bench.cases(1, logs=True))


def test_the_id_of_a_removed_run_is_never_given_again(bench):
    files = spelling_files(one={})
    bench.remove(bench.run("spelling", **files))
    assert bench.run("spelling", **files).id == 2
    with pytest.raises(InputError, match="no run '1'"):
        bench.show(1)
