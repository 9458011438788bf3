"""Whole `table` and `diff` commands, beside another version of runtally.

Usage: python benchmarks/analysis_speed.py PEER TEAMS TAGGERS [--large FOLDER]

PEER is the other version's `runtally` script. TEAMS has gold/ and teams/, with a folder of
CoNLL-U for each team. TAGGERS has gold/ and systems/, with BRAT files. FOLDER is where
large_store.py has made its store. PEER records the runs, and each version reads its own copy.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from measuring import BIN, measure, median

REPEATS = 5


def compare(name: str, peer: Path, store: Path, *arguments: object) -> None:
    copy = shutil.copy(store, store.with_name(f"our-{store.name}"))
    commands = [(peer, "--db", store, *arguments), (BIN / "runtally", "--db", copy, *arguments)]
    # The first round fills the caches.
    _, *rounds = [[measure(*command) for command in commands] for _ in range(REPEATS + 1)]
    theirs, ours = (median(list(runs)) for runs in zip(*rounds, strict=True))
    print(
        f"{name:32}{theirs.seconds:6.2f} s against our {ours.seconds:5.2f} s:"
        f" {theirs.seconds / ours.seconds:4.1f} times as fast"
        f" ({theirs.mebibytes:.0f} and {ours.mebibytes:.0f} MiB)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("peer", "teams", "taggers", "--large"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store, gold = Path(scratch, "runs.db"), given.taggers / "gold"
        teams, taggers = (
            sorted(given.teams.glob("teams/*")),
            sorted(given.taggers.glob("systems/*")),
        )
        measure(given.peer, "--db", store, "run", "ud", *teams, "--gold", given.teams / "gold")
        measure(given.peer, "--db", store, "run", "rover", gold, *taggers, "--gold", gold)
        compare("--help", given.peer, store, "--help")
        compare(f"table of {len(teams)} teams", given.peer, store, "table", 1)
        compare(f"diff of {len(taggers)} taggers", given.peer, store, "diff", 2)
        compare("the same with --json", given.peer, store, "diff", 2, "--json")
        if given.large:
            large = Path(shutil.copy(given.large / "large.db", scratch))
            compare("diff of a million cases", given.peer, large, "diff", "last~1", "last")


if __name__ == "__main__":
    main()
