"""runtally: run evaluators, keep every run, and see which cases changed.

The public API is the names below, those of `runtally.plugin`, `runtally.evaluators.ud.score`,
and `Suite` and `Seen` of `runtally.evaluators.checklist`.
"""

from typing import TYPE_CHECKING, Any

from runtally.records.cases import Case, Result
from runtally.records.errors import InputError, Interrupted, RunFailed, RuntallyError, StoreError
from runtally.records.metrics import Score
from runtally.records.runs import Run

if TYPE_CHECKING:
    from runtally.workbench import Workbench

__all__ = [
    "Case",
    "InputError",
    "Interrupted",
    "Result",
    "Run",
    "RunFailed",
    "RuntallyError",
    "Score",
    "StoreError",
    "Workbench",
]


def __getattr__(name: str) -> Any:
    # Imported late, so that `--help` does not pay for the store.
    if name == "Workbench":
        from runtally.workbench import Workbench

        return Workbench
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
