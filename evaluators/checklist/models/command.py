"""`cmd:COMMAND`: a program in any language that answers each line of JSON with another."""

import json
from collections.abc import Sequence
from pathlib import Path
from threading import Event
from typing import Any

from runtally.evaluators.checklist.models.base import Answer, Failure, Model, as_answer
from runtally.evaluators.checklist.shapes import Example
from runtally.plugin import Input, Options
from runtally.plugin.commands import find_program, named_files, split_command
from runtally.plugin.files.text import hash_file
from runtally.plugin.files.unchanged import require_as_recorded
from runtally.plugin.processes import Child, ChildFault

_HOW_TO_ANSWER = '; it must answer with the "id", and flush its output after each line'
_MOST_BYTES_PER_ANSWER = 1 << 24
_MOST_STRAY_LINES = 100_000
_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".sh", ".jar", ".rb", ".pl", ".r", ".jl", ".lua", ".php")
_REPLY_KEYS = {"id", "label", "prediction", "answer", "probabilities", "probs", "scores"}


class CommandModel(Model):
    """A user's program, started in `folder` when it is first asked.

    The program and the files among its arguments are added to `inputs`.
    """

    chunk_size = 128
    request_size = 1
    identity_is_declared = True

    def __init__(self, command: str, settings: Options, folder: Path, inputs: list[Input]) -> None:
        self._words = split_command(command)
        self._program = find_program(self._words[0], folder)
        files = [*map(hash_file, [Path(self._program), *named_files(self._words[1:], folder)])]
        inputs += files
        # Another file among the arguments may be one that the program writes, such as its log.
        self._code = [files[0], *(f for f in files[1:] if f.path.lower().endswith(_SCRIPTS))]
        self._folder, self._seconds = folder, settings["timeout"]
        self._child: Child | None = None
        self._asked = 0
        self.info = {"model": f"cmd:{command}", "revision": settings["revision"]}
        if settings["revision"]:
            hashes = [file.sha256 for file in files]
            self.identity = ["cmd", self._words, str(folder), settings["revision"], hashes]

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Send the examples one at a time, and wait for each answer."""
        return [self._ask(example, stop) for example in examples]

    def close(self) -> None:
        """End the program."""
        if self._child:
            self._child.close()
            self._child = None

    def _ask(self, example: Example, stop: Event) -> Answer | Failure:
        """Ask for one example. A program that crashes or hangs is started again for the next."""
        self._asked += 1
        try:
            command = [self._program, *self._words[1:]]
            is_new = self._child is None
            self._child = child = self._child or Child(command, self._folder, stop)
            child.limit(seconds=self._seconds, output_bytes=_MOST_BYTES_PER_ANSWER)
            child.send([json.dumps({"id": self._asked, "input": example})])
            # Libraries print all sorts of things.
            replies = (_as_reply(child.read_until("\n")) for _ in range(_MOST_STRAY_LINES))
            if (reply := next(filter(None, replies), None)) is None:
                raise ChildFault(f"printed {_MOST_STRAY_LINES:,} lines that are no answer")
            child.take_stderr()
            if is_new:
                require_as_recorded(self._code)
            # Without this, one stray object would put every later answer on the wrong example.
            if reply.pop("id", None) != self._asked:
                raise ChildFault(f'answered without the "id" {self._asked} that it was sent')
        except ChildFault as fault:
            said = self._child.take_stderr().strip().splitlines()[-1:] if self._child else []
            self.close()
            hint = _HOW_TO_ANSWER if "within" in str(fault) else ""
            return Failure(": ".join([f"the command {fault}{hint}", *said]), unreachable=True)
        return as_answer(reply)


def _as_reply(line: str) -> dict[str, Any] | None:
    """Return the line's JSON object, or None if it is something else, such as a log's line."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and not _REPLY_KEYS.isdisjoint(value) else None
