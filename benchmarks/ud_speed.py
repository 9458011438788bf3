"""`runtally run ud` beside udeval and udapi, as whole processes, on a corpus made from real files.

Usage: python benchmarks/ud_speed.py DATA [--words 1000000] [--alone]

DATA has gold/, system/udpipe/ and system/udpipe-raw/, with the same ru_*.conllu files. They are
repeated up to the size, and each copy's letters are swapped by a cipher of its own, so that no
sentence repeats and the vocabulary grows faster than in real text. Every run gets a new store.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from pathlib import Path

from measuring import BIN, Measured, measure, measure_run, median

# Without е and ё, which GramEval treats specially.
LETTERS = "абвгджзийклмнопрстуфхцчшщъыьэюя"
SIDES = {"gold": "gold", "same": "system/udpipe", "other": "system/udpipe-raw"}


def build(data: Path, words: int, folder: Path) -> int:
    texts = {
        side: "".join(p.read_text(encoding="utf-8") for p in sorted(data.glob(f"{place}/ru_*")))
        for side, place in SIDES.items()
    }
    size = sum(line.split("\t")[0].isdigit() for line in texts["gold"].split("\n"))
    copies = -(-words // size)
    for side, text in texts.items():
        with (folder / f"{side}.conllu").open("w", encoding="utf-8") as file:
            for copy in range(copies):
                swapped = "".join(random.Random(copy).sample(LETTERS, len(LETTERS)))
                cipher = str.maketrans(LETTERS + LETTERS.upper(), swapped + swapped.upper())
                file.write(text.translate(cipher))
    return size * copies


def measure_ours(gold: Path, system: Path) -> Measured:
    return measure_run("ud", "--gold", gold, system)


def peer_commands(gold: Path, system: Path, *, udapi: bool) -> dict[str, list[object]]:
    commands: dict[str, list[object]] = {"udeval": [BIN / "udeval", "-c", gold, system]}
    if udapi:
        blocks = ["read.Conllu", "zone=gold", f"files={gold}"]
        blocks += ["read.Conllu", "zone=pred", f"files={system}", "ignore_sent_id=1"]
        commands["udapi"] = [BIN / "udapy", *blocks, "util.ResegmentGold", "eval.Conll18"]
    return commands


def report(name: str, measured: Measured, ours: Measured) -> None:
    print(
        f"{name:10} {measured.seconds:7.2f} {measured.cpu_seconds:7.2f} {measured.mebibytes:6.0f}"
        f" {measured.seconds / ours.seconds:9.1f} {measured.mebibytes / ours.mebibytes:9.1f}",
        flush=True,
    )


def udeval_counts(udeval: Measured) -> dict[str, list[int]]:
    rows = [line.replace("|", " ").split() for line in udeval.printed.splitlines()[2:]]
    if len(rows) != 15:
        sys.exit(f"udeval printed no table of counts:\n{udeval.printed}")
    return {row[0]: list(map(int, row[1:4])) for row in rows}


def same_counts(ours: Measured, udeval: Measured) -> bool:
    metrics = json.loads(ours.printed)["metrics"]
    found = {m["name"]: list(m["counts"].values()) for m in metrics if m["group"] == "all"}
    return all(found[name] == counts for name, counts in udeval_counts(udeval).items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--alone", action="store_true", help="leave out udeval and udapi")
    arguments = parser.parse_args()
    agreed = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print(f"{build(arguments.data, arguments.words, folder)} words, {os.cpu_count()} cores")
        gold = folder / "gold.conllu"
        for side in ("same", "other"):
            system = folder / f"{side}.conllu"
            commands = {} if arguments.alone else peer_commands(gold, system, udapi=side == "same")
            # Ours runs on both sides of each peer, since a shared machine's speed drifts.
            runs, peers = [measure_ours(gold, system)], {}
            for name, command in commands.items():
                runs.append(measure_ours(gold, system))
                peers[name] = measure(*command)
                runs.append(measure_ours(gold, system))
            ours = median(runs)
            print(f"\n{side} tokens wall s   CPU s    MiB  x our time  x our memory")
            for name, measured in {"runtally": ours, **peers}.items():
                report(name, measured, ours)
            print("runtally is the median of", *(f"{run.seconds:.2f}" for run in runs))
            agreed &= arguments.alone or same_counts(ours, peers["udeval"])
    if not arguments.alone:
        print(f"\nour counts {'equal' if agreed else 'DIFFER FROM'} udeval's")
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
