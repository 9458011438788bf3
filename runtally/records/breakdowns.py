"""An evaluator's own analysis of one system, in rows that each lead to their cases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class RunView:
    """What a run stored besides its results. With `group`, only that group is asked about."""

    records: Mapping[str, Any]
    read_text: Callable[[str], bytes]
    group: str | None = None


@dataclass(frozen=True)
class Finding:
    """A whole number among `values` is a count, and a float is a fraction."""

    key: str
    values: Mapping[str, int | float | None]
    positions: Sequence[int]


@dataclass(frozen=True)
class Breakdown:
    name: str
    title: str
    heading: str
    findings: Sequence[Finding]
