"""The append-only log of people's decisions."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtally.records.decisions import Decision
from runtally.store.database import from_json, open_store, to_json
from runtally.store.texts import read_text


def decision_of(row: sqlite3.Row) -> Decision:
    """Read a row of the table `decisions`."""
    same = ("subject", "author", "note", "uuid", "made_at")
    return Decision(**{name: row[name] for name in same}, value=from_json(row["value"]))


@dataclass(frozen=True)
class StoredDecisions:
    """One evaluator's `DecisionLog` in the store at `path`.

    It opens the store for each call, so any thread may use it.
    """

    path: Path
    evaluator: str
    # For an exported store, which reading must not change.
    read_only: bool = False

    def read(self, subjects: Collection[str], after: int = 0) -> tuple[list[Decision], int]:
        """Read the decisions about these texts, and where the log ends. See `DecisionLog`."""
        with open_store(self.path, read_only=self.read_only) as store:
            rows = store.rows(
                "SELECT * FROM decisions WHERE id > ? AND evaluator = ? ORDER BY id",
                [after, self.evaluator],
            )
        found = [decision_of(row) for row in rows if row["subject"] in subjects]
        return found, rows[-1]["id"] if rows else after

    def subjects(self) -> set[str]:
        """Return the digest of every text that has a decision."""
        with open_store(self.path, read_only=self.read_only) as store:
            sql = "SELECT DISTINCT subject FROM decisions WHERE evaluator = ?"
            return {row["subject"] for row in store.rows(sql, [self.evaluator])}

    def read_subject(self, subject: str) -> bytes | None:
        """Return the text with this digest, or None if the store does not have it."""
        with open_store(self.path, read_only=self.read_only) as store:
            is_kept = store.rows("SELECT 1 FROM texts WHERE sha256 = ?", [subject])
            return read_text(store, subject) if is_kept else None

    def run_records(self, name: str) -> list[Any]:
        """Return the distinct records of this name among the runs that hold a decided text."""
        with open_store(self.path, read_only=self.read_only) as store:
            rows = store.rows(
                """SELECT DISTINCT value FROM records JOIN runs ON runs.id = run_id
                   WHERE name = ? AND evaluator = ? AND run_id IN (
                       SELECT run_id FROM run_texts
                       WHERE sha256 IN (SELECT subject FROM decisions))""",
                [name, self.evaluator],
            )
        return [from_json(row["value"]) for row in rows]

    def append(self, decisions: Sequence[Decision]) -> None:
        """Add decisions in one transaction, creating the store if need be."""
        rows = [
            (d.uuid, self.evaluator, d.subject, d.author, d.made_at, d.note, to_json(d.value))
            for d in decisions
        ]
        with open_store(self.path, create=True) as store, store.writing():
            store.insert("decisions (uuid, evaluator, subject, author, made_at, note, value)", rows)
