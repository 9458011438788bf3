"""Helpers that several test modules share."""

import json
import os
import shlex
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

from support.fork_server import TIMEOUT, ForkServer

SUPPORT = Path(__file__).parent
ROOT = SUPPORT.parents[1]
RUNTALLY = str(Path(sys.executable).with_name("runtally"))

GOLD = {"a": "fruit apple", "b": "fruit pear", "c": "tool saw", "d": "tool axe", "e": "tool awl"}
RIGHT = {key: line.split()[1] for key, line in GOLD.items()}


def missing(what):
    """CI has everything, so a gap there is a fault."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing under CI")
    pytest.skip(f"{what} is missing")


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return str(path)


def write_rows(path, rows):
    lines = ("\t".join([key, *rest.split(" ")]) for key, rest in rows.items())
    return write(path, "\n".join(lines))


def spelling_files(gold=GOLD, **systems):
    """Options for the spelling evaluator. Each system is given as its mistakes."""
    right = {key: line.split(" ")[1] for key, line in gold.items()}
    return {
        "gold": write_rows("gold.tsv", gold),
        "systems": [write_rows(f"{name}.tsv", right | wrong) for name, wrong in systems.items()],
    }


def faulty_reasoner(*arguments):
    """Configure the reasoner `faulty` in the working directory."""
    command = [sys.executable, str(SUPPORT / "faulty_reasoner.py"), *arguments]
    reasoners = {"faulty": {"dialect": "ona", "command": command}}
    write("runtally.hjson", json.dumps({"reasoners": reasoners}))


def scripted_reasoner(*lines, name="r"):
    """The value of `--reasoner` for one that prints each `CYCLE=LINE` at its cycle."""
    command = [sys.executable, "-IS", str(SUPPORT / "scripted_reasoner.py"), *lines]
    return f"{name}=cmd:{shlex.join(command)}"


def echo_test(subject):
    return f"<{subject} --> b>.\n''expect-contains: IN <{subject} --> b>.\n"


def cli(*arguments, before=(), **options):
    """Run a `runtally` command in a process of its own, and return the `CompletedProcess`.

    A plain command is forked, which is several times quicker. The installed script is started
    instead if there is a program to put `before` it, if there are `options` for `subprocess.run`,
    or if the test has changed a variable that is read as Python starts.
    """
    command = [*before, RUNTALLY, *map(str, arguments)]
    plain = not before and not options and _startup_variables() == _USUAL_VARIABLES
    if plain and threading.current_thread() is threading.main_thread():
        return _fork_server().run(command)
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)


def _startup_variables():
    prefixes = ("PYTHON", "LANG", "LC_", "TZ", "TMPDIR", "HOME")
    return {name: value for name, value in os.environ.items() if name.startswith(prefixes)}


# The spelling evaluator is found as any installed package is, here and in child processes.
sys.path.append(str(SUPPORT / "plugins"))
os.environ["PYTHONPATH"] = str(SUPPORT / "plugins")
_USUAL_VARIABLES = _startup_variables()
_fork_server = cache(ForkServer)


def wait_until(condition):
    """The limit only turns a hang into a failure."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def execute(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def outcome(bench, run):
    """All that a run found, less its times."""
    results = [
        result.to_json() | {"seconds": None, "counts": result.counts} for result in bench.cases(run)
    ]
    return bench.show(run).metrics, results


def without_privileges():
    """Permissions bind root only once it has given up its capabilities."""
    return ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


def value_of(run, system, group="all", name=None):
    name = name or run.layout.metrics[0].name
    return next(
        s.value for s in run.metrics if (s.system, s.group, s.name) == (system, group, name)
    )
