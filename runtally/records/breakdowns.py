"""The tables of `runtally breakdown`: where one system goes wrong, and on which cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One row of a breakdown.

    Attributes:
        key: What the row is about, such as a tag's value.
        values: Its cells, by column. An int is shown as a count, and a float as a percentage.
        positions: The positions of the cases behind it.
    """

    key: str
    values: Mapping[str, int | float | None]
    positions: Sequence[int]


@dataclass(frozen=True)
class Breakdown:
    """One table about one system.

    Attributes:
        name: What `--of` calls it.
        title: What it shows.
        heading: The heading of the column of keys.
        findings: Its rows, in the order to show them.
        left_out: The groups on which the system could not be measured for this table.
        is_share: False if its floats are plain numbers, such as mean errors, and not percentages.
    """

    name: str
    title: str
    heading: str
    findings: Sequence[Finding]
    left_out: Sequence[str] = ()
    is_share: bool = True

    @property
    def caption(self) -> str:
        """The title, with the groups that were left out."""
        return self.title + (
            f", not measured on {', '.join(self.left_out)}" if self.left_out else ""
        )
