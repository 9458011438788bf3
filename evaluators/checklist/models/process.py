"""A model in a process of its own, and the program that that process runs.

There it can be ended when it hangs, and can crash without ending the run. In our process, a `py:`
model would also share `sys.modules` with other models, and with its own earlier versions.
"""

import json
import os
import pickle
import sys
import traceback
import weakref
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from threading import Event
from typing import Any

from runtally.evaluators.checklist.models.base import Answer, Failure, Predict, RequestLost
from runtally.evaluators.checklist.shapes import Example
from runtally.plugin import Input, InputError, RunFailed
from runtally.plugin.processes import Child, ChildFault

# Loads a model, and adds its source files to the list. It is pickled, and called in the child.
Loader = Callable[[list[Input]], Predict]


class ModelProcess:
    """The process of one model. It is started when it is needed, and again after a fault.

    Args:
        name: What messages call the model.
        load: Loads the model there.
        folder: The process's working directory.
        seconds: The time limit for one request.
        loading_seconds: The time limit for `load`.
    """

    def __init__(
        self, name: str, load: Loader, folder: Path, *, seconds: float, loading_seconds: float
    ) -> None:
        self._name, self._load, self._folder = name, load, folder
        self._seconds, self._loading_seconds = seconds, loading_seconds
        self._child: Child | None = None
        self._source: list[Input] | None = None

    def start(self, stop: Event) -> list[Input]:
        """Load the model in a new process, and give its source files.

        Raises:
            InputError: It cannot be loaded.
        """
        # -P keeps a folder named runtally in the working directory from shadowing the package.
        command = [sys.executable, "-P", "-m", __name__]
        path = [os.path.abspath(folder) for folder in sys.path]  # noqa: PTH100
        try:
            self._child = Child(command, self._folder, stop, shares_stderr=True)
            self._end = weakref.finalize(self, self._child.close)
            request = [path, pickle.dumps(self._load).hex()]
            loaded = _exchange(self._child, request, self._loading_seconds)
        except ChildFault as fault:
            self.close()
            raise InputError(
                f"the process that was loading {self._name} {fault}",
                hint="A longer --timeout gives it more time." if "within" in str(fault) else "",
            ) from fault
        if "fault" in loaded:
            self.close()
            raise InputError(**loaded["fault"])
        self._source = [Input(**file) for file in loaded["source"]]
        return self._source

    def ask(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Give an answer for each example, or raise `RequestLost` if the process hangs or dies."""
        if self._source is None:
            self.start(stop)
        elif not self._child:
            self._restart(stop)
        assert self._child
        self._child.stop = stop
        try:
            replies = _exchange(self._child, examples, self._seconds)
        except ChildFault as fault:
            self.close()
            raise RequestLost(f"the model's process {fault}") from fault
        return [Failure(reply) if isinstance(reply, str) else reply for reply in replies]

    def close(self) -> None:
        """End the process, if it is running."""
        if self._child:
            self._end()
            self._child = None

    def _restart(self, stop: Event) -> None:
        first = self._source
        try:
            again = self.start(stop)
        except InputError as fault:
            # Not the user's input: it loaded before, and the results so far must stay.
            raise RunFailed(f"{self._name} could not be started again: {fault}") from fault
        if again != first:
            raise RunFailed(f"the source of {self._name} changed during the run")


def _exchange(child: Child, request: Sequence[Any], seconds: float) -> Any:
    child.limit(seconds=seconds, output_bytes=sys.maxsize)
    child.send([json.dumps(request)])
    return json.loads(child.read_until("\n"))


def _serve() -> None:
    """Be the child process: load the model, then answer each line of examples with a line."""
    # The model may read and print as it likes: our channel is out of its reach.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    def reply(value: object) -> None:
        print(json.dumps(value, default=repr), file=replies, flush=True)

    sys.path[:], loader = json.loads(requests.readline())
    source: list[Input] = []
    try:
        predict = pickle.loads(bytes.fromhex(loader))(source)
    except InputError as fault:
        reply({"fault": {"message": fault.message, "where": _origin(fault), "hint": fault.hint}})
        return
    reply({"source": list(map(asdict, source))})
    for line in requests:
        examples = [one if isinstance(one, str) else tuple(one) for one in json.loads(line)]
        answers = predict(examples, Event())
        reply([one.message if isinstance(one, Failure) else one for one in answers])


def _origin(fault: InputError) -> str | None:
    """Find the line of the user's code that raised, since `--debug` cannot see in here."""
    frames = traceback.extract_tb(fault.__cause__.__traceback__ if fault.__cause__ else None)
    own = [frame for frame in frames if frame.name == "<module>"]
    return f"{own[-1].filename}:{own[-1].lineno}" if own else fault.where or None


if __name__ == "__main__":
    _serve()
