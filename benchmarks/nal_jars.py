"""BabelNAR's 114 tests on its three jars, against the fixed timers that BabelNAR waits out.

Usage: python benchmarks/nal_jars.py BABELNAR_CHECKOUT [--jobs 1 2 4]

BabelNAR runs only on Windows, so its side is the least that it can take: the first timer of every
test, with no retry. Ours is the whole `runtally run` process, recording included.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

JARS = ("158", "304", "312")
TIMER_SECONDS = 0.8
LONGER_TIMERS = {"4.0": 1.2, "4.3": 1.2, "6.2": 1.2}
TARGET_RATIO = 10


def runtally(*arguments: object) -> str:
    command = [sys.executable, "-m", "runtally", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(checkout: Path, jobs: int, store: Path) -> tuple[float, list[dict[str, Any]]]:
    launches = [checkout / "config" / f"launch_opennars_{jar}.hjson" for jar in JARS]
    suite = [checkout / "nal" / "single_step", "--skip", "6.[a-z]*"]
    started = time.perf_counter()
    runtally("run", "nal", *suite, "--reasoner", *launches, "--jobs", jobs, "--db", store)
    seconds = time.perf_counter() - started
    lines = runtally("cases", "last", "--json", "--db", store).splitlines()
    return seconds, [json.loads(line) for line in lines]


def outcome(result: dict[str, Any]) -> tuple[Any, ...]:
    checks = result["detail"]["checks"] if result["detail"] else []
    first_cycles = [check["first_cycle"] for check in checks]
    return result["system"], result["case"], result["status"], result["steps"], first_cycles


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--jobs", type=int, nargs="+", default=[1, 2, 4])
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores; target: {TARGET_RATIO} times faster at the default --jobs")
    print("jobs  runs  passed  errors  timers s  ours s  ratio")
    outcomes = []
    with tempfile.TemporaryDirectory() as scratch:
        for jobs in arguments.jobs:
            seconds, results = measure(arguments.checkout, jobs, Path(scratch, "runs.db"))
            timers = sum(LONGER_TIMERS.get(result["case"], TIMER_SECONDS) for result in results)
            statuses = [result["status"] for result in results]
            print(
                f"{jobs:4}  {len(results):4}  {statuses.count('pass'):6}"
                f"  {statuses.count('error'):6}  {timers:8.1f}  {seconds:6.1f}"
                f"  {timers / seconds:5.1f}"
            )
            outcomes.append([outcome(result) for result in results])
    same = all(other == outcomes[0] for other in outcomes)
    print(
        f"verdicts, steps and first cycles: {'the same' if same else 'DIFFERENT'} at every --jobs"
    )
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
