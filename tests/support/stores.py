"""Checks on a store's file that go behind runtally's own reading of it."""

from support import execute


def orphans(path):
    """List the rows that belong to no run, and those that refer to something that is gone."""
    queries = [
        "PRAGMA foreign_key_check",
        """SELECT sha256 FROM texts EXCEPT SELECT sha256 FROM run_texts
           EXCEPT SELECT subject FROM decisions""",
        "SELECT sha256 FROM run_texts EXCEPT SELECT sha256 FROM texts",
        "SELECT run_id, position FROM results EXCEPT SELECT run_id, position FROM cases",
        "SELECT id FROM runs WHERE done != (SELECT count(*) FROM results WHERE run_id = id)",
    ]
    return [row for query in queries for row in execute(path, query)]
