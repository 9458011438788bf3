"""Slow work on threads, so that keys stay quick and quitting waits for no reading."""

import contextvars
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from textual.message_pump import MessagePump

from runtally.records.errors import RuntallyError, describe

Value = TypeVar("Value")

# Long enough for the key to be painted first, and too short to be noticed.
_SETTLE_SECONDS = 0.02


class Job(threading.Thread):
    """A thread of the app. One that only reads is a daemon, and may be abandoned."""


def unfinished_jobs() -> list[Job]:
    """List the jobs that are still running."""
    return [thread for thread in threading.enumerate() if isinstance(thread, Job)]


class Background:
    """Starts the jobs of one widget, and hands it their results on the UI thread.

    Args:
        owner: The widget, screen or app.
        is_open: Tells whether the owner can still show a result.
    """

    def __init__(self, owner: MessagePump, is_open: Callable[[], bool]) -> None:
        self._owner, self._is_open = owner, is_open
        self._latest: Counter[str] = Counter()
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def start(
        self,
        name: str,
        work: Callable[[], Value],
        then: Callable[[Value], object],
        on_error: Callable[[str], object],
        *,
        writes: bool = False,
        in_turn: bool = False,
    ) -> None:
        """Run `work` on a thread, and pass its result to `then`.

        Args:
            name: The kind of work. A result is dropped if a later job has the same name.
            work: The slow part. It must not touch widgets.
            then: Shows the result.
            on_error: Takes the message of any error in `work`, or of a `RuntallyError` in `then`.
            writes: The work changes the store or a file, so quitting waits for it.
            in_turn: For work that each key asks for anew. It waits a moment, and for the job
                before it, and is never begun if a later one has come meanwhile.
        """
        self._latest[name] += 1
        ticket, turn = self._latest[name], self._turns[name]

        def deliver(handler: Callable[[Any], object], value: Any) -> None:
            if self._is_open() and ticket == self._latest[name]:
                try:
                    handler(value)
                except RuntallyError as error:
                    on_error(str(error))

        def attempt() -> None:
            try:
                value = work()
            except Exception as error:
                self._owner.call_later(deliver, on_error, describe(error))
            else:
                self._owner.call_later(deliver, then, value)

        def attempt_in_turn() -> None:
            time.sleep(_SETTLE_SECONDS)
            with turn:
                if ticket == self._latest[name]:
                    attempt()

        target = attempt_in_turn if in_turn else attempt
        Job(target=contextvars.copy_context().run, args=[target], daemon=not writes).start()

    def cancel(self, name: str) -> None:
        """Drop the result of the job with this name, if one is under way."""
        self._latest[name] += 1
