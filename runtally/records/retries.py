"""What `runtally retry` asks for again."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

# The record in which a run keeps its `Retry`, so that it can be resumed without the first run.
RETRY_RECORD = "@retry"


@dataclass(frozen=True)
class Retry:
    """The results that a run makes anew. It copies all the others from an earlier run.

    Attributes:
        positions: For each system, the `Case.position` of every case to ask again.
        attempt: 1 for a retry of an ordinary run, 2 for a retry of that, and so on.
        records: The earlier run's `Batch.records`. They are copied to the new run too, so new
            records need `attempt` in their names.
    """

    positions: Mapping[str, Collection[int]]
    attempt: int
    records: Mapping[str, Any]
