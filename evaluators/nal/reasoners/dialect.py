"""The interface through which one kind of reasoner is spoken to, and the list of dialects."""

import importlib
import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from runtally.evaluators.nal.narsese.syntax import COMPARATIVES, Sentence, Term, expand
from runtally.evaluators.nal.reasoners import dialects
from runtally.evaluators.nal.suite.expectation import Output
from runtally.evaluators.nal.suite.script import Command, Script

Exchange = Callable[[Sequence[str]], list[Output]]


class Inexpressible(Exception):
    """The dialect cannot say this without changing its meaning."""


class Dialect(ABC):
    """How to spell input for one kind of reasoner, and how to read its output.

    A subclass needs a `name` (for the configuration), a `title` (for messages), `sentinel` and
    `parse_output`. The defaults suit a shell that takes standard Narsese. An instance serves many
    processes at once, so it keeps no state.
    """

    name: str
    title: str
    # What follows the program's path, where it is not a jar.
    arguments: Sequence[str] = ()
    # The class that its jar starts, by which the jar is recognised.
    main_class = ""
    # Printed when it is ready for input; empty if input may be sent at once.
    banner = ""
    # Finds the line that it prints before it runs cycles, with their number as the one group.
    announcement: re.Pattern[str] | None = None
    # Whether its JVM's main thread does nothing but spin, while another thread reasons.
    main_thread_spins = False
    # Lines that leave it as it was at its start. None: each test gets a new process.
    reset: Sequence[str] | None = None
    # False if `reset` serves a script's own command, but leaves too much behind for another test.
    reset_is_clean = True
    # The project whose own tests it takes word for word: `opennars` or `ona`.
    style = ""
    # Whether a test may set something with a line such as `*name=value`.
    takes_settings = False
    # Whether `ask_again` draws its attention, and so changes what it derives.
    asking_primes = False
    # For one that the configuration describes: its `protocol`, with the defaults filled in.
    protocol: Mapping[str, Any] | None = None

    @abstractmethod
    def sentinel(self, number: int) -> tuple[str, str]:
        """Return a line that changes nothing, and words of its reply, which ends an exchange."""

    @abstractmethod
    def parse_output(self, line: str) -> Output | None:
        """Classify a line of output, or return None to ignore it."""

    def cycles_command(self, count: int) -> str:
        """Return the line that runs `count` cycles."""
        return str(count)

    def input_cycle(self, output: Output) -> int | None:
        """Return the cycle at which an echoed input was taken, if the line tells it."""
        return None

    def with_absolute_time(self, output: Output) -> str | None:
        """Return an event's Narsese with a time such as `:!6:` as its tense, if it has one."""
        return None

    def wait_until_ready(self, exchange: Exchange) -> None:
        """Return once a new process is ready for a test."""
        exchange([])

    def fitted(self, exchange: Exchange) -> "Dialect":
        """Return the dialect for this very build, by trying a process that is thrown away after."""
        return self

    def may_carry_over(self, exchange: Exchange) -> bool:
        """Whether state that a reset keeps could have changed anything in this process so far."""
        return False

    def needs_own_process(self, sentence: Sentence) -> bool:
        """Whether a test with this input reads or leaves state that a reset does not clear."""
        return False

    def require_supported(self, sentence: Sentence) -> None:
        """Raise `Inexpressible` for a sentence that the reasoner can neither take nor print."""
        if sentence.offset:
            raise Inexpressible(f"{self.title} has no dt=, which is ONA's notation")
        for term in sentence.term.walk():
            if term.head in COMPARATIVES:
                raise Inexpressible(
                    f"{self.title} has no ({term.head} ...), which is ONA's notation"
                )

    def format_input(self, sentence: Sentence) -> str:
        """Return the line that inputs a sentence.

        Raises:
            Inexpressible: The reasoner would not take it as it is meant.
        """
        self.require_supported(sentence)
        return str(sentence)

    def refusal_reason(self, sentence: Sentence, replies: Sequence[Output]) -> str | None:
        """Say how the replies to an input show that it was not taken as written, if they do."""
        return self.input_error(replies)

    def input_error(self, replies: Sequence[Output]) -> str | None:
        """Return the error with which the replies reject an input, whatever that was, or None."""
        return None

    def skip_reason(self, script: Script) -> str | None:
        """Say why a failure of this script would tell nothing about inference, if that is so."""
        return None

    def advice(self, script: Script, settings: Sequence[str]) -> str:
        """Say what a failed script may lack for this reasoner, given the settings it was sent."""
        return ""

    def translate_command(self, command: Command, script: Script) -> Sequence[str] | None:
        """Return the lines for one of a script's commands, or None if there is no such command.

        Raises:
            Inexpressible: The command exists, but cannot be used as this script uses it.
        """
        return [f"*volume={command.argument}"] if command.name == "VOL" else None

    def ask_again(self, questions: Sequence[str]) -> Sequence[str]:
        """Return lines that fetch answers from a reasoner which never volunteers them."""
        return ()

    def normalise(self, term: Term) -> Term:
        """Rewrite a term of an expectation or an output into the form for comparing."""
        return expand(term)


def without_colour(line: str) -> str:
    """Remove a terminal's colour codes from a line."""
    return re.sub(r"\x1b\[[0-9;]*m", "", line)


@cache
def all_dialects() -> dict[str, Dialect]:
    """Return the `DIALECT` of each module in `dialects/`, by its name."""
    modules = (
        importlib.import_module(f"{dialects.__name__}.{module.name}")
        for module in pkgutil.iter_modules(dialects.__path__)
    )
    return {module.DIALECT.name: module.DIALECT for module in modules if hasattr(module, "DIALECT")}
