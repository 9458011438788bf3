"""Diff and the app on a store of 1,000 runs and 5 million results.

Usage: python benchmarks/large_store.py FOLDER

The store is made in FOLDER unless it is there. Its last two runs have a million pass/fail cases.
"""

import argparse
import random
import sqlite3
import statistics
import sys
import time
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from uuid import uuid4

from terminal import App

from runtally import Workbench
from runtally.plugin import Batch, Case, Layout, Metric, Result, System
from runtally.records.runs import Provenance
from runtally.store.database import open_store
from runtally.store.writer import NewRun, begin_run

SIZES = [3007] * 998 + [1_000_000] * 2
REPEATS = 5
RATE = Metric("pass_rate", {"passed": "passed", "total": "total"}, {"passed": 1}, {"total": 1})
JOIN = """
    SELECT old.status, new.status, count(*)
    FROM cases AS a JOIN results AS old USING (run_id, position)
    LEFT JOIN cases AS b ON b.run_id = 1000 AND b.key = a.key
    LEFT JOIN results AS new ON (new.run_id, new.position, new.system) = (1000, b.position, 0)
    WHERE a.run_id = 999 GROUP BY 1, 2"""


def build(path: Path) -> None:
    layout = Layout([System("model")], ["passed", "total"], [RATE], {})
    origin = Provenance("host", ".", None, 1, None, None, {})
    with open_store(path, create=True) as store:
        for seed, size in enumerate(SIZES):
            chance = random.Random(seed)
            new = NewRun(str(uuid4()), "nal", "", "", {}, layout, [], origin, size, [], None)
            with begin_run(store, new) as run:
                for start in range(0, size, 20_000):
                    numbers = range(start, min(start + 20_000, size))
                    run.add("all", Batch([result(n, chance) for n in numbers]))
                    run.flush_if_due()
                run.end("finished")


def result(number: int, chance: random.Random) -> Result:
    """A fifth of the cases are hard, and one verdict in fifty goes the other way."""
    passed = (number % 5 != 0) != (chance.random() < 0.02)
    scattered = f"{number * 0x9E3779B97F4A7C15 % 2**64:016x}"
    case = Case(f"test-{number % 20}:{scattered[:12]}", f"test-{number % 20}", number, scattered)
    return Result("model", case, "pass" if passed else "fail", [int(passed), 1])


def compare_diffs(path: Path) -> None:
    bench, times = Workbench(path), []
    bench.diff(999, 1000)  # Fills the cache.
    for _ in range(REPEATS):
        marks = [time.perf_counter()]
        with closing(sqlite3.connect(path)) as connection:
            moves = Counter({(old, new): n for old, new, n in connection.execute(JOIN)})
        marks.append(time.perf_counter())
        diff = bench.diff(999, 1000)
        summary = diff.summary
        marks.append(time.perf_counter())
        intervals = [delta.low for delta in diff.pairs[0].deltas]
        marks.append(time.perf_counter())
        listed = diff.listed
        marks.append(time.perf_counter())
        times.append([later - earlier for earlier, later in pairwise(marks)])
        expected = moves["fail", "pass"], moves["pass", "fail"]
        if (summary.fixed, summary.regressed) != expected or listed != sum(expected):
            sys.exit("the two joins disagree")
    peer, ours, tests, listing = map(statistics.median, zip(*times, strict=True))
    print(f"counts: SQLite {peer:.2f} s, runtally {ours:.2f} s, {peer / ours:.1f} times as fast")
    print(f"{len(intervals)} intervals {tests:.2f} s more, the list of cases {listing:.2f} s more")


def compare_apps(path: Path) -> None:
    opening = {"No runs yet": [], "1000 runs": []}
    for _ in range(REPEATS):
        for words, store in zip(opening, (path.with_name("none.db"), path), strict=True):
            with App("--db", store) as app:
                opening[words].append(app.wait_for(words) - app.started)
    empty, full = map(statistics.median, opening.values())
    print(f"opens in {full:.2f} s, and empty in {empty:.2f} s: {full / empty:.2f} times")
    with App("--db", path) as app:
        app.wait_for("1000 runs")
        report("runs", app)
        app.press("g")
        app.press("\r", "95% interval")
        app.press("\r", "1000000 cases")
        report("a million cases", app)
        print(f"peak memory {app.peak_mebibytes():.0f} MiB")
        for key, words in (("\x1b", "[Scores]"), ("\x1b", "1000 runs"), (" ", "*")):
            app.press(key, words)
        app.press("d", "up to level")
        report("their diff", app)
        print(f"peak memory, with the diff, {app.peak_mebibytes():.0f} MiB")
        app.press("\x1b", "1000 runs")
        app.press("d", "comparing")
        print(f"q during that diff returns in {app.quit():.2f} s")


def report(name: str, app: App) -> None:
    """Rows and pages, from both ends of the list, each with its detail."""
    up, down = "\x1b[5~", "\x1b[6~"
    keys = ["j"] * 70 + [down] * 30 + ["G"] + [up] * 30 + ["k"] * 70
    app.settle(2)
    times = {"clock": [], "CPU": []}
    for key in keys:
        before = app.cpu_seconds()
        times["clock"].append(1000 * app.press(key))
        times["CPU"].append(1000 * (app.cpu_when_painted - before))
    for kind, own in times.items():
        median, high = statistics.median(own), statistics.quantiles(own, n=100)[-1]
        print(f"a key in {name}, {kind}: median {median:.0f}, 99% {high:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    path = parser.parse_args().folder.resolve() / "large.db"
    if not path.exists():
        build(path)
    compare_diffs(path)
    compare_apps(path)


if __name__ == "__main__":
    main()
