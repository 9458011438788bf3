"""Asking a model on a cluster: each worker opens its own, and several chunks are out at once."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import TypeVar

from runtally.evaluators.checklist.models.base import Answer, Failure, Model, Predict
from runtally.evaluators.checklist.predicting.requests import Requester
from runtally.evaluators.checklist.shapes import Example
from runtally.plugin import Cluster

Item = TypeVar("Item")
Value = TypeVar("Value")

_MOST_THREADS = 256


def ask_on_cluster(
    cluster: Cluster, name: str, reopen: Callable[[], Model], answered: Example | None
) -> Predict:
    """Make a function that puts examples to a worker, which opens the model once with `reopen`."""
    make = partial(_open_requester, name, reopen, answered)

    def ask(examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        return cluster.call_on(make, partial(_ask, examples), stop) if examples else []

    return ask


def map_in_order(
    function: Callable[[Item], Value], items: Iterable[Item], cluster: Cluster
) -> Generator[Value, None, None]:
    """Call `function` on as many items at once as the cluster can take, and yield in order.

    The first item goes alone: it shows whether the model works, and how its labels are read.
    """
    out: deque[Future[Value]] = deque()
    with ThreadPoolExecutor(_MOST_THREADS) as waiters:
        for number, item in enumerate(items):
            out.append(waiters.submit(function, item))
            while out and (not number or len(out) >= cluster.width):
                yield out.popleft().result()
        while out:
            yield out.popleft().result()


def _open_requester(name: str, reopen: Callable[[], Model], answered: Example | None) -> Requester:
    return Requester(name, reopen(), answered)


def _ask(examples: Sequence[Example], requester: Requester, stop: Event) -> list[Answer | Failure]:
    return requester.ask(examples, stop)
