"""What a run's scores rest on, as its evaluator describes that for `table`, `show` and exports."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# Keys of `System.info`: a `Coverage` as a dictionary, and texts about the system by their headings.
COVERAGE = "coverage"
PROFILE = "profile"


@dataclass(frozen=True)
class Basis:
    """What a reader must know of the reference behind one metric.

    Attributes:
        statement: A few sentences, which are printed with the scores. Empty if there is nothing to
            say.
        facts: The same as JSON values by name.
    """

    statement: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any] | None:
        """Return the facts with the statement, or None if there is none."""
        return {**self.facts, "statement": self.statement} if self.statement else None


@dataclass(frozen=True)
class Coverage:
    """The part of the data that a system was given, and is scored on.

    Attributes:
        part: How many units it was given.
        whole: How many there are.
        unit: What they are, in the plural.
        key: Equal for two systems exactly if they were given the same ones.
    """

    part: int
    whole: int
    unit: str
    key: str

    def __str__(self) -> str:
        return f"{self.part} of {self.whole} {self.unit}"


def comparable(coverages: Sequence[Coverage | None]) -> Collection[int]:
    """Choose the systems that may be ranked against each other, and return their indexes.

    They are all the systems if all were given the same data. Otherwise they are those that were
    given the whole of it, if there are at least two. None stands for the whole.
    """
    keys = [one.key if one and one.part < one.whole else None for one in coverages]
    if len(set(keys)) == 1:
        return range(len(keys))
    whole = {index for index, key in enumerate(keys) if key is None}
    return whole if len(whole) > 1 else ()
