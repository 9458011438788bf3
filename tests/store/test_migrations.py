import sqlite3
from contextlib import closing

import pytest
from support import spelling_files, value_of

from runtally import StoreError
from runtally.migrations import STEPS
from runtally.store import database


@pytest.fixture
def first_format(bench):
    """A store with a run, as it was before any later migration."""
    bench.run("spelling", **spelling_files(one={"a": "appel"}))
    with closing(sqlite3.connect(bench.path)) as connection, connection:
        connection.executescript(
            """DROP TABLE decisions; DROP TABLE cache;
               ALTER TABLE runs DROP COLUMN groups;
               ALTER TABLE runs DROP COLUMN baseline; ALTER TABLE results DROP COLUMN severity"""
        )
        connection.execute("DELETE FROM _sqlite_migrations WHERE name != 'm001_runs'")


def test_the_first_format_is_migrated_with_its_runs(bench, first_format):
    assert value_of(bench.show(1), "one") == 0.8
    with closing(sqlite3.connect(bench.path)) as connection:
        assert connection.execute("SELECT count(*) FROM _sqlite_migrations").fetchone() == (
            len(STEPS),
        )


def test_an_old_store_that_is_read_only_is_still_read(bench, first_format, monkeypatch):
    # File modes do not bind root, so SQLite is told.
    connect = database._connect
    monkeypatch.setattr(database, "_connect", lambda path, mode: connect(path, "ro"))
    before = bench.path.read_bytes()
    assert value_of(bench.show(1), "one") == 0.8
    with pytest.raises(StoreError, match="readonly"):
        bench.remove(1)
    assert bench.path.read_bytes() == before
