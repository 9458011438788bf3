"""A `py:` model in a process of its own, and the program that that process runs.

In ours it would share `sys.modules` with other models, and with its own earlier versions.
"""

import json
import math
import os
import sys
import traceback
import weakref
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from threading import Event
from typing import Any

from runtally.evaluators.checklist.functions import load_function
from runtally.evaluators.checklist.models.base import Answer, Failure
from runtally.evaluators.checklist.models.calling import call_on_batch
from runtally.evaluators.checklist.shapes import Example
from runtally.processes import Child, ChildFault
from runtally.records.errors import InputError, RunFailed
from runtally.records.runs import Input


class Host:
    def __init__(self, spec: str, folder: Path) -> None:
        self._spec = spec
        # -P keeps a folder named runtally in the working directory from shadowing the package.
        command = [sys.executable, "-P", "-m", __name__]
        try:
            self._child = Child(command, folder, Event(), shares_stderr=True)
            self.close = weakref.finalize(self, self._child.close)
            loaded = self._exchange([spec, [os.path.abspath(p) for p in sys.path], str(folder)])  # noqa: PTH100
        except ChildFault as fault:
            raise InputError(f"the process that was loading {spec} {fault}") from fault
        if "fault" in loaded:
            self.close()
            raise InputError(**loaded["fault"])
        self.source = [Input(**file) for file in loaded["source"]]

    def ask(self, examples: list[Example], stop: Event) -> list[Answer | Failure]:
        self._child.stop = stop
        try:
            replies = self._exchange(examples)
        except ChildFault as fault:
            raise RunFailed(f"the process of {self._spec} {fault}") from fault
        return [Failure(reply) if isinstance(reply, str) else reply for reply in replies]

    def _exchange(self, request: Sequence[Any]) -> Any:
        self._child.limit(seconds=math.inf, output_bytes=sys.maxsize)
        self._child.send([json.dumps(request)])
        return json.loads(self._child.read_until("\n"))


def _serve() -> None:
    # The model may read and print as it likes: our channel is out of its reach.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    def reply(value: object) -> None:
        print(json.dumps(value, default=repr), file=replies, flush=True)

    spec, sys.path[:], folder = json.loads(requests.readline())
    source: list[Input] = []
    try:
        function = load_function(spec, Path(folder), source)
    except InputError as fault:
        reply({"fault": {"message": fault.message, "where": _origin(fault), "hint": fault.hint}})
        return
    reply({"source": list(map(asdict, source))})
    for line in requests:
        examples = [one if isinstance(one, str) else tuple(one) for one in json.loads(line)]
        answers = call_on_batch(function, examples, Event())
        reply([one.message if isinstance(one, Failure) else one for one in answers])


def _origin(fault: InputError) -> str | None:
    """The line of the user's code that raised, since `--debug` cannot see into this process."""
    frames = traceback.extract_tb(fault.__cause__.__traceback__ if fault.__cause__ else None)
    own = [frame for frame in frames if frame.name == "<module>"]
    return f"{own[-1].filename}:{own[-1].lineno}" if own else fault.where or None


if __name__ == "__main__":
    _serve()
