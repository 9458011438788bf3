"""What the OpenNARS shells have in common."""

import re
from collections.abc import Sequence
from contextlib import suppress

from runtally.evaluators.nal.narsese.parser import NarseseError, parse_term
from runtally.evaluators.nal.narsese.syntax import Sentence
from runtally.evaluators.nal.reasoners.dialect import Dialect, Exchange, Inexpressible
from runtally.evaluators.nal.suite.expectation import OUTPUT_TYPES, Output

_STAMP = re.compile(r" \{(-?[0-9]+)[-0-9|]* : ")
# An event's stamp begins {creation|occurrence.
_OCCURRENCE = re.compile(r" \{-?[0-9]+\|(-?[0-9]+) : ")
_TENSE = re.compile(r" :(?:\||[+-][0-9]+):")
_OPERATION = re.compile(r"(\^\w+)(?:\(\[(.*?)\]\)=)?")
_REFUSALS = ("INVALID INPUT", "parsing error", "Invalid Compound")
_TYPES = {name: name for name in OUTPUT_TYPES} | {"ERR": "ERROR", "ECHO": "COMMENT"}


class OpenNars(Dialect):
    """A shell that prints `LABEL: sentence {stamp}`, where the stamp has the time and evidence."""

    announcement: re.Pattern[str] | None = re.compile(r"^INFO: [Rr]unning ([0-9]+) cycles")
    # Copulas and connectors that the version lacks.
    lacks: Sequence[str] = ("|->", "<\\>")

    def parse_output(self, line: str) -> Output | None:
        label, _, content = line.strip().partition(":")
        kind = "ERROR" if label.startswith("!!!") else _TYPES.get(label.upper(), "OTHER")
        if kind == "EXE" and (call := _OPERATION.search(content)):
            with suppress(NarseseError):
                arguments = f",{call[2]}" if call[2] else ""
                return Output(kind, line, operation=parse_term(f"({call[1]}{arguments})"))
        stamp = _STAMP.search(content)
        return Output(kind, line, content[: stamp.start()] if stamp else content)

    def input_cycle(self, output: Output) -> int | None:
        stamp = _STAMP.search(output.line)
        return int(stamp[1]) if stamp and output.type == "IN" else None

    def with_absolute_time(self, output: Output) -> str | None:
        stamp = _OCCURRENCE.search(output.line)
        return _TENSE.sub(f" :!{stamp[1]}:", output.narsese) if stamp else None

    def require_supported(self, sentence: Sentence) -> None:
        super().require_supported(sentence)
        for term in sentence.term.walk():
            if term.parts and term.head in self.lacks:
                raise Inexpressible(f"{self.title} has no '{term.head}'")

    def format_input(self, sentence: Sentence) -> str:
        if len(sentence.tense) > 3:
            raise Inexpressible(f"{self.title} would drop the time {sentence.tense}")
        return super().format_input(sentence)

    def input_error(self, replies: Sequence[Output]) -> str | None:
        for reply in replies:
            if reply.type == "ERROR" and any(words in reply.line for words in _REFUSALS):
                return f"{self.title} refused it: {reply.line.strip()}"
        return None


class SteppedShell(OpenNars):
    """The shells of 1.5.8 and 3.1.2, which run a cycle for each input and take no comments."""

    banner = "Welcome to"
    main_thread_spins = True

    def sentinel(self, number: int) -> tuple[str, str]:
        return "0", "INFO: running 0 cycles."

    def wait_until_ready(self, exchange: Exchange) -> None:
        # Its start-up code still sets the volume and starts the clock after the banner.
        exchange([])
        exchange([])
