"""Asking a model on a cluster: each worker opens its own, and several chunks are out at once."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import TypeVar

from runtally.evaluators.checklist.models.base import Answer, Failure, Model
from runtally.evaluators.checklist.predicting.requests import Question, Questioner
from runtally.evaluators.checklist.shapes import Example
from runtally.plugin import Cluster

Item = TypeVar("Item")
Value = TypeVar("Value")

_MOST_THREADS = 256


def remote_question(cluster: Cluster, name: str, reopen: Callable[[], Model]) -> Question:
    make = partial(_questioner, name, reopen)

    def ask(examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        return cluster.call_on(make, partial(_ask, examples), stop) if examples else []

    return ask


def in_order(
    function: Callable[[Item], Value], items: Iterable[Item], cluster: Cluster
) -> Generator[Value, None, None]:
    """The first goes alone: it shows whether the model works, and how its labels are read."""
    out: deque[Future[Value]] = deque()
    with ThreadPoolExecutor(_MOST_THREADS) as waiters:
        for number, item in enumerate(items):
            out.append(waiters.submit(function, item))
            while out and (not number or len(out) >= cluster.width):
                yield out.popleft().result()
        while out:
            yield out.popleft().result()


def _questioner(name: str, reopen: Callable[[], Model]) -> Questioner:
    return Questioner(name, reopen())


def _ask(examples: Sequence[Example], asked: Questioner, stop: Event) -> list[Answer | Failure]:
    return asked.ask(examples, stop)
