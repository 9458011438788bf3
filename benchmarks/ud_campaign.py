"""`runtally run ud` on a whole shared task, beside udeval on each team's file, as whole processes.

Usage: python benchmarks/ud_campaign.py DATA

DATA has gold/ and a folder for each team in teams/, with the same *.conllu.gz files. udeval reads
no gzip, so the files are unpacked first for both. Every run of ours gets a new store.
"""

import argparse
import gzip
import json
import os
import sys
import tempfile
from pathlib import Path

from measuring import BIN, Measured, measure, measure_run, median
from ud_speed import report, udeval_counts


def unpack(source: Path, target: Path) -> Path:
    target.mkdir(parents=True)
    for file in source.glob("*.conllu.gz"):
        (target / file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    return target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        gold = unpack(data / "gold", Path(scratch, "gold"))
        teams = [unpack(t, Path(scratch, "teams", t.name)) for t in sorted(data.glob("teams/*"))]
        outputs = [file for team in teams for file in sorted(team.iterdir())]
        runs, theirs = [], {}
        # Ours runs between udeval's files, since a shared machine's speed drifts.
        for number, file in enumerate(outputs):
            if number % -(-len(outputs) // 5) == 0:
                runs.append(measure_run("ud", "--gold", gold, *teams))
            command = [BIN / "udeval", "-c", gold / file.name, file]
            theirs[file.parent.name, file.stem] = measure(*command)
    ours, each = median(runs), theirs.values()
    seconds, cpu_seconds = sum(m.seconds for m in each), sum(m.cpu_seconds for m in each)
    print(f"{len(teams)} teams, {len(outputs)} files, {os.cpu_count()} cores")
    print("            wall s   CPU s    MiB  x our time  x our memory")
    report("runtally", ours, ours)
    report("udeval", Measured(seconds, cpu_seconds, max(m.mebibytes for m in each), ""), ours)
    print("runtally is the median of", *(f"{run.seconds:.2f}" for run in runs))
    metrics = json.loads(ours.printed)["metrics"]
    found = {(m["system"], m["group"], m["name"]): list(m["counts"].values()) for m in metrics}
    agreed = all(
        found[*place, name] == counts
        for place, measured in theirs.items()
        for name, counts in udeval_counts(measured).items()
    )
    print(f"our counts {'equal' if agreed else 'DIFFER FROM'} udeval's")
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
