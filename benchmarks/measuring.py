"""Timing whole processes, for the benchmarks beside this file."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    mebibytes: float
    printed: str


def measure(*command: object) -> Measured:
    with tempfile.TemporaryFile("w+") as printed:
        started = time.perf_counter()
        child = subprocess.Popen([*map(str, command)], stdout=printed, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            sys.exit(f"failed: {command}")
        printed.seek(0)
        peak = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
        return Measured(seconds, usage.ru_utime + usage.ru_stime, peak, printed.read())


def measure_run(*arguments: object) -> Measured:
    """`runtally run`, recorded in a new store."""
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "runs.db")
        return measure(BIN / "runtally", "run", *arguments, "--db", store, "--json")


def median(runs: list[Measured]) -> Measured:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
