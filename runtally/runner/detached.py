"""A run in a process and a session of its own, which a closing terminal cannot reach.

The parent writes its instructions, as JSON, to the child's standard input. The child answers with
one line, which holds the run's id or the error that refused it. From then on the parent learns
of the run only through the store.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

from runtally.records.errors import (
    DiskFull,
    InputError,
    Interrupted,
    RunFailed,
    RuntallyError,
    StoreError,
)
from runtally.runner.execute import resume_run, start_run
from runtally.runner.request import Request


def start_detached(path: Path, request: Request) -> int:
    """Start a run in a background process, and return its id once it has begun.

    Raises:
        RuntallyError: The run was refused, or its process ended before it began.
    """
    return _launch({"store": str(path), "request": asdict(request)})


def resume_detached(path: Path, run_id: int, jobs: int | None, scheduler: str | None) -> int:
    """Resume a run in a background process, as `start_detached` starts one."""
    return _launch({"store": str(path), "resume": [run_id, jobs, scheduler]})


def _launch(instructions: dict[str, Any]) -> int:
    # -P keeps a folder named runtally in the working directory from shadowing the package.
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert child.stdin and child.stdout
    threading.Thread(target=child.wait, daemon=True).start()  # Leave no zombie.
    with contextlib.suppress(BrokenPipeError), child.stdin:
        child.stdin.write(json.dumps(instructions).encode())
    with child.stdout:
        line = child.stdout.readline()
    if not line:
        hint = "Start it in the foreground with --debug to see why."
        raise RunFailed("the run's process ended before the run began", hint=hint)
    answer = json.loads(line)
    if "run" in answer:
        return int(answer["run"])
    kinds = {kind.__name__: kind for kind in (InputError, StoreError, DiskFull)}
    raise kinds.get(answer["kind"], RunFailed)(
        answer["message"], where=answer["where"] or None, hint=answer["hint"]
    )


def _serve() -> None:
    """Be the background process: read the instructions, report the run's id, and do the run."""
    instructions = json.load(sys.stdin)
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever an evaluator prints must not pass for our answer.

    def answer(**fields: Any) -> None:
        if not channel.closed:
            with contextlib.suppress(BrokenPipeError), channel:
                print(json.dumps(fields), file=channel)

    def on_progress(run_id: int, done: int, total: int | None) -> None:
        answer(run=run_id)

    try:
        if "resume" in instructions:
            run_id, jobs, scheduler = instructions["resume"]
            resume_run(Path(instructions["store"]), run_id, jobs, scheduler, on_progress)
        else:
            start_run(
                Path(instructions["store"]),
                Request(**instructions["request"]),
                on_progress,
                attended=False,
            )
    except RuntallyError as error:
        answer(kind=type(error).__name__, message=error.message, where=error.where, hint=error.hint)
    except Interrupted:
        pass  # The store says so.


if __name__ == "__main__":
    _serve()
