"""The log of decisions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from runtally.records.decisions import Decision
from runtally.store.database import from_json, open_store, to_json


@dataclass(frozen=True)
class StoredDecisions:
    """A `DecisionLog`. It opens the store for each call, so any thread may use it."""

    path: Path
    evaluator: str

    def read(self, subjects: Collection[str], after: int = 0) -> tuple[list[Decision], int]:
        with open_store(self.path) as store:
            rows = store.rows(
                "SELECT * FROM decisions WHERE id > ? AND evaluator = ? ORDER BY id",
                [after, self.evaluator],
            )
        found = [
            Decision(
                **{name: row[name] for name in ("subject", "author", "note", "uuid", "made_at")},
                value=from_json(row["value"]),
            )
            for row in rows
            if row["subject"] in subjects
        ]
        return found, rows[-1]["id"] if rows else after

    def append(self, decisions: Sequence[Decision]) -> None:
        rows = [
            (d.uuid, self.evaluator, d.subject, d.author, d.made_at, d.note, to_json(d.value))
            for d in decisions
        ]
        with open_store(self.path, create=True) as store, store.writing():
            store.insert("decisions (uuid, evaluator, subject, author, made_at, note, value)", rows)
