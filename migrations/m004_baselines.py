"""Which run is its evaluator's baseline. See docs/store.md."""

from sqlite_utils import Database


def m004_baselines(db: Database) -> None:
    db.executescript("ALTER TABLE runs ADD COLUMN baseline INTEGER NOT NULL DEFAULT 0")
