"""Whose a run is, so that nobody resumes a stranger's commands unawares. See docs/store.md."""

from sqlite_utils import Database


def m005_seals(db: Database) -> None:
    db.executescript("ALTER TABLE runs ADD COLUMN seal TEXT")
