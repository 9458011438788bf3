"""How one kind of reasoner is spoken to. Each module in `dialects/` defines a `DIALECT`."""

import importlib
import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from runtally.evaluators.nal import dialects
from runtally.evaluators.nal.expectation import Output
from runtally.evaluators.nal.narsese.syntax import COMPARATIVES, Sentence, Term, expand
from runtally.evaluators.nal.script import Command, Script

Exchange = Callable[[Sequence[str]], list[Output]]


class Inexpressible(Exception):
    """The dialect cannot say this without changing its meaning."""


class Dialect(ABC):
    name: str
    title: str
    # What follows the program's path, where it is not a jar.
    arguments: Sequence[str] = ()
    # The class that its jar starts, by which the jar is recognised.
    main_class = ""
    # Printed when it is ready for input; empty if input may be sent at once.
    banner = ""
    # Whether its JVM's main thread does nothing but spin, while another thread reasons.
    main_thread_spins = False
    # Lines that leave it as it was at its start. None: each test gets a new process.
    reset: Sequence[str] | None = None
    # False if `reset` serves a script's own command, but leaves too much behind for another test.
    reset_is_clean = True
    # The project whose own tests it takes word for word: `opennars` or `ona`.
    style = ""
    # For one that the configuration describes: that description.
    described: Mapping[str, Any] | None = None

    @abstractmethod
    def sentinel(self, number: int) -> tuple[str, str]:
        """A line that changes nothing, and its reply, which follows all earlier output."""

    @abstractmethod
    def read(self, line: str) -> Output | None:
        """Classify a line of output. None drops it."""

    def cycles(self, count: int) -> str:
        return str(count)

    def cycle_of(self, output: Output) -> int | None:
        """When the reasoner made this, if it says."""
        return None

    def with_absolute_time(self, output: Output) -> str | None:
        """An event's Narsese with a time such as `:!6:` for its tense, if the line tells it."""
        return None

    def settle(self, exchange: Exchange) -> None:
        """Return once a new process is ready for a test."""
        exchange([])

    def may_carry_over(self, exchange: Exchange) -> bool:
        """Whether state that a reset keeps could have changed anything in this process so far."""
        return False

    def needs_own_process(self, sentence: Sentence) -> bool:
        """Whether a test with this input reads or leaves state that a reset does not clear."""
        return False

    def check(self, sentence: Sentence) -> None:
        """Raise `Inexpressible` for a sentence that the reasoner can neither take nor print."""
        if sentence.offset:
            raise Inexpressible(f"{self.title} has no dt=, which is ONA's notation")
        for term in sentence.term.walk():
            if term.head in COMPARATIVES:
                raise Inexpressible(
                    f"{self.title} has no ({term.head} ...), which is ONA's notation"
                )

    def say(self, sentence: Sentence) -> str:
        """The line for an input, or `Inexpressible`."""
        self.check(sentence)
        return str(sentence)

    def refusal(self, sentence: Sentence, replies: Sequence[Output]) -> str | None:
        """Why the replies to an input show that it was not taken as written."""
        return self.complaint(replies)

    def complaint(self, replies: Sequence[Output]) -> str | None:
        """The refusals that can be told without knowing the input."""
        return None

    def excuse(self, script: Script) -> str | None:
        """Why a failure of this script would say nothing about the reasoner's inference."""
        return None

    def command(self, command: Command, script: Script) -> Sequence[str] | None:
        """The lines for one of the script's commands; None if the dialect has no such command."""
        return [f"*volume={command.argument}"] if command.name == "VOL" else None

    def ask_again(self, questions: Sequence[str]) -> Sequence[str]:
        """Lines that fetch answers from a reasoner which never volunteers them."""
        return ()

    def normalise(self, term: Term) -> Term:
        """Applied to expectations and outputs alike before they are compared."""
        return expand(term)


def without_colour(line: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", line)


@cache
def all_dialects() -> dict[str, Dialect]:
    modules = (
        importlib.import_module(f"{dialects.__name__}.{module.name}")
        for module in pkgutil.iter_modules(dialects.__path__)
    )
    return {module.DIALECT.name: module.DIALECT for module in modules if hasattr(module, "DIALECT")}
