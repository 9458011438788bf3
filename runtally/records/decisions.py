"""Decisions that people make about a text, such as resolved ties. They outlive any run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Protocol
from uuid import uuid4

from runtally.records.runs import Run


@dataclass(frozen=True)
class Decision:
    """One entry of the log of decisions.

    Attributes:
        subject: The digest of the text that it is about.
        author: Who made it.
        value: What was decided, as a JSON value that only the evaluator understands.
        note: The author's remark.
        uuid: Its identity, so that merging stores never repeats it.
        made_at: When it was made, as ISO 8601 in UTC.
    """

    subject: str
    author: str
    value: Any
    note: str = ""
    uuid: str = field(default_factory=lambda: str(uuid4()))
    made_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


@dataclass(frozen=True)
class Imported:
    """What an import brought.

    Attributes:
        runs: The file's runs, including any that the store had already.
        decisions: The entries of the file's log that the store did not have.
        conflicts: Those of them that contradict someone else's, so that neither applies.
    """

    runs: Sequence[Run]
    decisions: Sequence[Decision] = ()
    conflicts: Sequence[Decision] = ()


class DecisionLog(Protocol):
    """One evaluator's decisions. The log only grows: no entry is ever changed or removed."""

    def read(self, subjects: Collection[str], after: int = 0) -> tuple[list[Decision], int]:
        """Read the decisions about the texts with these digests.

        Returns:
            The decisions, oldest first, and a number to pass as `after` to get only later ones.
        """

    def subjects(self) -> set[str]:
        """Return the digest of every text that has a decision."""

    def read_subject(self, subject: str) -> bytes | None:
        """Return the text with this digest, or None if the store does not have it."""

    def run_records(self, name: str) -> list[Any]:
        """Return the distinct records of this name among the runs that hold a decided text."""

    def append(self, decisions: Sequence[Decision]) -> None:
        """Add decisions to the log, all or none. They are on disk when this returns."""
