"""What people decide about a text. It outlives any run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Protocol
from uuid import uuid4


@dataclass(frozen=True)
class Decision:
    """`subject` is the digest of a text. Only the evaluator knows what `value` means."""

    subject: str
    author: str
    value: Any
    note: str = ""
    uuid: str = field(default_factory=lambda: str(uuid4()))
    made_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


class DecisionLog(Protocol):
    """One evaluator's decisions. None is ever changed or removed."""

    def read(self, subjects: Collection[str], after: int = 0) -> tuple[list[Decision], int]:
        """Oldest first, with the number to give as `after` to get only later ones."""

    def subjects(self) -> set[str]:
        """Return the digest of every text that has a decision."""

    def read_subject(self, subject: str) -> bytes | None:
        """Return the text with this digest, or None if the store does not have it."""

    def run_records(self, name: str) -> list[Any]:
        """Return the distinct records of this name among the runs that hold a decided text."""

    def append(self, decisions: Sequence[Decision]) -> None:
        """All are on disk when this returns, or none is."""
