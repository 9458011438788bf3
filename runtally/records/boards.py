"""A ranking of systems by one metric."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

Average = Literal["micro", "macro"]


@dataclass(frozen=True)
class Standing:
    """`values` are by group. `p` is against the best, with Holm's correction across the systems."""

    rank: int | None
    label: str
    run: int
    system: str
    value: float | None
    values: Mapping[str, float | None]
    p: float | None = None
    verdict: Literal["best", "tied", "worse"] | None = None


@dataclass(frozen=True)
class Board:
    metric: str
    higher_is_better: bool
    average: Average
    groups: Sequence[str]
    standings: Sequence[Standing]
    warnings: Sequence[str]

    def best_in(self, group: str) -> float | None:
        ranked = [row for row in self.standings if row.rank]
        values = [v for row in ranked if (v := row.values.get(group)) is not None]
        return (max if self.higher_is_better else min)(values, default=None)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
