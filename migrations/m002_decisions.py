"""People's decisions: an append-only log that belongs to no run. See docs/store.md."""

from sqlite_utils import Database

SCHEMA = """
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    evaluator TEXT NOT NULL,
    subject TEXT NOT NULL,
    author TEXT NOT NULL,
    made_at TEXT NOT NULL,
    note TEXT NOT NULL,
    value TEXT NOT NULL
);
"""


def m002_decisions(db: Database) -> None:
    db.executescript(SCHEMA)
