"""What `runtally prune` is asked to delete, and what it finds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from runtally.records.errors import InputError
from runtally.records.runs import Run

# Why a run stays although it is old enough to go.
Reason = Literal["running", "baseline", "decisions", "labelled"]

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def read_age(age: str | float | timedelta) -> timedelta:
    """Read an age such as `12h`, `90d` or `8w`, or raise `InputError`. A bare number is days."""
    if isinstance(age, timedelta) and age >= timedelta(0):
        return age
    if not (found := re.fullmatch(r"(\d{1,5}(?:\.\d+)?)([hdw]?)", str(age).strip())):
        hint = "Give hours, days or weeks, as in 12h, 90d or 8w."
        raise InputError(f"'{age}' is not an age", hint=hint)
    return timedelta(**{_UNITS[found[2] or "d"]: float(found[1])})


@dataclass(frozen=True)
class PruneRule:
    """Which runs are old enough to go. A run must meet every condition that is given.

    Attributes:
        older_than: It began at least this long ago.
        keep: It is not among this many of its evaluator's newest finished runs, nor newer.
        evaluator: It is this evaluator's.
        label: It has this label, which then does not spare it, unless it is the newest that does.
        cache: Delete the models' cached answers and the cache for analysis as well.
    """

    older_than: timedelta | None = None
    keep: int | None = None
    evaluator: str | None = None
    label: str | None = None
    cache: bool = False

    def __post_init__(self) -> None:
        if self.keep is not None and not (isinstance(self.keep, int) and self.keep >= 0):
            raise InputError(f"the number of runs to keep must be 0 or more, not {self.keep!r}")
        if (self.evaluator or self.label) and not self.chooses_runs:
            hint = "Add --older-than or --keep."
            raise InputError("nothing says which of those runs should go", hint=hint)

    @property
    def chooses_runs(self) -> bool:
        """Whether it has an age or a count. Without either, no run goes."""
        return self.older_than is not None or self.keep is not None


@dataclass(frozen=True)
class Pruning:
    """What a rule would delete, or has deleted.

    Attributes:
        rule: The rule.
        runs: The runs that go, newest first.
        spared: The ids of the runs that are old enough to go but stay, by the reason.
        answers: How many cached answers go.
        freed: The bytes given back to the disk, or None if nothing has been deleted yet.
    """

    rule: PruneRule
    runs: Sequence[Run]
    spared: Mapping[Reason, Sequence[int]]
    answers: int
    freed: int | None = None

    @property
    def loses_data(self) -> bool:
        """Whether it deletes anything that cannot simply be made again from the store."""
        return bool(self.runs or self.answers)

    def to_json(self) -> dict[str, Any]:
        """Return the object that `runtally prune --json` prints."""
        ids = [run.id for run in self.runs]
        return {
            "chosen": ids,
            "removed": [] if self.freed is None else ids,
            "spared": self.spared,
            "answers": self.answers,
            "freed": self.freed,
        }
