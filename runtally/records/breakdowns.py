"""An evaluator's own analysis of one system, in rows that each lead to their cases."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from runtally.records.cases import Result
from runtally.records.runs import Input, Run


@dataclass(frozen=True)
class RunView:
    """What a run stored. `groups` are those that are asked about; results come with their logs."""

    records: Mapping[str, Any]
    read_text: Callable[[str], bytes]
    groups: Sequence[str]
    run: Run | None = None
    inputs: Sequence[Input] = ()
    read_results: Callable[[], Iterable[Result]] = tuple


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
