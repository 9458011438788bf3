"""What `runtally retry` asks for again."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

# The record in which a run keeps its `Retry`, so that it can be resumed without the first run.
RETRY_RECORD = "@retry"


@dataclass(frozen=True)
class Retry:
    """The results that a run makes anew. It copies all the others from an earlier run.

    Attributes:
        positions: For each system, the `Case.position` of every case to ask again.
        attempt: 1 for a retry of an ordinary run, 2 for a retry of that, and so on. The earlier
            run's `Batch.records` are copied too, so new records need this in their names.
    """

    positions: Mapping[str, Collection[int]]
    attempt: int
