"""An evaluator's own analysis of one system, in rows that each lead to their cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A whole number among `values` is a count, and a float is a fraction."""

    key: str
    values: Mapping[str, int | float | None]
    positions: Sequence[int]


@dataclass(frozen=True)
class Breakdown:
    """`left_out` has the groups on which the system could not be measured for this table."""

    name: str
    title: str
    heading: str
    findings: Sequence[Finding]
    left_out: Sequence[str] = ()

    @property
    def caption(self) -> str:
        return self.title + (
            f", not measured on {', '.join(self.left_out)}" if self.left_out else ""
        )
