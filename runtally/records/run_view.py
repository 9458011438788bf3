"""A stored run as its evaluator sees it. Evaluators never open the store themselves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from runtally.records.cases import Result
from runtally.records.runs import Input, Run


@dataclass(frozen=True)
class RunView:
    """Read-only access to everything that one run stored.

    Attributes:
        records: The run's `Batch.records`, by name.
        read_text: Returns the bytes of a stored `Text`, given its digest.
        run: The run, with its options, layout and scores.
        inputs: The files that it read, which may be gone by now.
        read_results: Yields every stored result with its logs, in the order of the cases.
        read_texts: Does as `read_text` for many digests at once, which is much quicker.
    """

    records: Mapping[str, Any]
    read_text: Callable[[str], bytes]
    run: Run
    inputs: Sequence[Input]
    read_results: Callable[[], Iterable[Result]]
    read_texts: Callable[[Iterable[str]], Mapping[str, bytes]]
