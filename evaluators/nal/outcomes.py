"""What became of a test's expectations, as a result's detail keeps it."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Outcome(NamedTuple):
    """`met` is None for an expectation that was not reached."""

    line: int
    expected: str
    met: bool | None
    steps: int | None
    first_cycle: int | None
    output: str | None
    nearest: str | None


def as_detail(cycles: int, outcomes: Iterable[Outcome]) -> dict[str, Any]:
    return {"cycles": cycles, "checks": [outcome._asdict() for outcome in outcomes]}
