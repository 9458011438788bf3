"""What groups are, how bad a failure is, and models' cached answers. See docs/store.md."""

from sqlite_utils import Database

SCHEMA = """
ALTER TABLE runs ADD COLUMN groups TEXT NOT NULL DEFAULT '{}';
ALTER TABLE results ADD COLUMN severity REAL;

CREATE TABLE cache (
    owner TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (owner, key)
) WITHOUT ROWID;
"""


def m003_predictions(db: Database) -> None:
    db.executescript(SCHEMA)
