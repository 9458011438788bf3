"""PyNARS (OpenNARS 4), through its console. Its reset does not reseed its random generator."""

import re
from collections.abc import Sequence

from runtally.evaluators.nal.narsese.syntax import Term
from runtally.evaluators.nal.reasoners.dialect import Dialect, without_colour
from runtally.evaluators.nal.suite.expectation import OUTPUT_TYPES, Output
from runtally.evaluators.nal.suite.script import Command, Script

# After any prompts come the three numbers of a budget, or as many blanks.
_LINE = re.compile(rf"(?:Input: )*([\d.\s]*)({'|'.join(OUTPUT_TYPES)}) *:(.*)")
_REFUSALS = ("Invalid input!", "Unknown error")


class PyNars(Dialect):
    """A console that prints prompts, colours, and a budget before each line's label."""

    name = "pynars"
    title = "PyNARS"
    announcement = re.compile(r"INFO *: *Run ([0-9]+) cycles")
    arguments = ("-u", "-X", "utf8", "-m", "pynars.Console")

    def sentinel(self, number: int) -> tuple[str, str]:
        return "0", "Run 0 cycles."

    def parse_output(self, line: str) -> Output | None:
        line = without_colour(line).removeprefix("Input: ")
        found = _LINE.match(line)
        if not found:
            return Output("OTHER", line)
        budget, kind, content = found[1].split(), found[2], found[3].strip()
        if kind == "EXE" and (operator := re.search(r"\^\w+", content)):
            return Output(kind, line, operation=Term(operator[0]))
        if len(budget) == 3 and content and not content.startswith("$"):
            content = f"${';'.join(budget)}$ {content}"
        # What comes before the sentinel's reply on its line has no content.
        return Output(kind, line, content) if content else None

    def input_error(self, replies: Sequence[Output]) -> str | None:
        for reply in replies:
            if reply.type == "ERROR" and reply.narsese.startswith(_REFUSALS):
                return f"{self.title} refused it: {reply.narsese}"
        return None

    def translate_command(self, command: Command, script: Script) -> Sequence[str] | None:
        return [] if command.name == "VOL" else None  # It always prints everything.


DIALECT = PyNars()
