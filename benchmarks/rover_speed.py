"""`runtally run rover` beside the Perl scripts and nervaluate, and on ever larger texts.

Usage: python benchmarks/rover_speed.py DATA [--perl CHECKOUT] [--divisor 2]

DATA has ref/ with the texts, and sys1/, sys2/ and sys3/. CHECKOUT is grouin/evaluation; with it,
nervaluate must be installed. Without it, only the growth is measured.
"""

import argparse
import json
import shlex
import sys
import tempfile
from pathlib import Path

from measuring import Measured, measure, measure_run, median

SYSTEMS = ("sys1", "sys2", "sys3")
MEGABYTES = (1.25, 2.5, 5, 10)


def entities(path: Path) -> list[tuple[str, int, int, str]]:
    rows = [line.split("\t", 2) for line in path.read_bytes().decode().split("\n") if line]
    return [(a, int(b), int(c), words) for _, span, words in rows for a, b, c in [span.split(" ")]]


def score_with_nervaluate(data: Path, reference: Path) -> None:
    from nervaluate import Evaluator

    def documents(folder: Path) -> list[list[dict[str, object]]]:
        return [
            [{"label": label, "start": a, "end": b - 1} for label, a, b, _ in entities(path)]
            for path in sorted(folder.glob("*.ann"))
        ]

    true = documents(reference)
    for system in SYSTEMS:
        given = documents(data / system)
        labels = sorted({str(span["label"]) for spans in true + given for span in spans})
        Evaluator(true, given, tags=labels, loader="dict").evaluate()


def vote_with_perl(scripts: Path, data: Path, divisor: str, out: Path) -> Measured:
    commands = []
    for text in sorted((data / "ref").glob("*.txt")):
        files = [text, *(data / system / f"{text.stem}.ann" for system in SYSTEMS)]
        steps = [
            [scripts / "outputs-alignment.pl", *files],
            [scripts / "rover-production.pl", divisor],
            [scripts / "brat-conversion.pl"],
        ]
        pipeline = " | ".join(shlex.join(["perl", *map(str, step)]) for step in steps)
        commands.append(f"{pipeline} > {shlex.quote(str(out / f'{text.stem}.ann'))}")
    return measure("sh", "-c", " && ".join(commands))


def compare(scripts: Path, data: Path, divisor: str) -> bool:
    inputs = [data / "ref", *(data / system for system in SYSTEMS)]
    with tempfile.TemporaryDirectory() as scratch:
        theirs, ours = Path(scratch, "perl"), Path(scratch, "ours")
        theirs.mkdir()

        def run(*options: object) -> Measured:
            return measure_run("rover", *inputs, "--out", ours, "--force", *options)

        # Ours runs on both sides of each peer, since a shared machine's speed drifts.
        runs = [run()]
        perl = vote_with_perl(scripts, data, divisor, theirs)
        runs += [run(), run()]
        scorer = measure(sys.executable, __file__, data, "--score", theirs)
        region = median([*runs, run(), run()])
        legacy = run("--vote", "legacy", "--divisor", divisor)
        same = all(
            path.read_bytes() == (ours / path.name).read_bytes() for path in theirs.iterdir()
        )
    print(f"Perl {perl.seconds:.1f} s + nervaluate {scorer.seconds:.1f} s")
    for name, measured in (("region", region), ("legacy", legacy)):
        ratio = (perl.seconds + scorer.seconds) / measured.seconds
        print(f"runtally {name} {measured.seconds:.2f} s, {ratio:.1f} times as fast")
    print(f"the legacy vote {'equals' if same else 'DIFFERS FROM'} the Perl scripts' output")
    return same


def build(data: Path, megabytes: float, folder: Path) -> None:
    """One text. The fourth system is the first, moved one character on."""
    text, size = "", 0
    lines: dict[str, list[str]] = {name: [] for name in (*SYSTEMS, "sys4")}
    while size < megabytes * 1e6:
        for path in sorted((data / "ref").glob("*.txt")):
            piece = path.read_bytes()[: max(int(megabytes * 1e6) - size, 0)].decode(errors="ignore")
            for name, written in lines.items():
                shift = int(name == "sys4")
                for label, a, b, _ in entities(data / (name, "sys1")[shift] / f"{path.stem}.ann"):
                    if b + shift <= len(piece):
                        words = piece[a + shift : b + shift].replace("\n", " ")
                        bounds = f"{len(text) + a + shift} {len(text) + b + shift}"
                        written.append(f"T{len(written) + 1}\t{label} {bounds}\t{words}\n")
            text += piece
            size += path.stat().st_size
    files = {"ref/all.txt": text} | {f"{name}/all.ann": "".join(v) for name, v in lines.items()}
    for name, content in files.items():
        (folder / name).parent.mkdir()
        (folder / name).write_bytes(content.encode())


def grow(data: Path) -> None:
    print("MB of text, 4 systems    ties  wall s    MiB  s per MB")
    for megabytes in MEGABYTES:
        with tempfile.TemporaryDirectory() as scratch:
            # In a process of its own: a child's peak memory starts from its parent's.
            measure(sys.executable, __file__, data, "--build", megabytes, scratch)
            run = measure_run("rover", *sorted(Path(scratch).iterdir()))
        ties = next(m["counts"] for m in json.loads(run.printed)["metrics"] if m["name"] == "ties")
        print(
            f"{megabytes:21} {ties['total']:7} {run.seconds:7.1f} {run.mebibytes:6.0f}"
            f" {run.seconds / megabytes:9.2f}",
            flush=True,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--perl", type=Path, metavar="CHECKOUT")
    parser.add_argument("--divisor", default="2")
    parser.add_argument("--score", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--build", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.score:
        score_with_nervaluate(arguments.data, arguments.score)
    elif arguments.build:
        build(arguments.data, float(arguments.build[0]), Path(arguments.build[1]))
    else:
        same = not arguments.perl or compare(arguments.perl, arguments.data, arguments.divisor)
        grow(arguments.data)
        return int(not same)
    return 0


if __name__ == "__main__":
    sys.exit(main())
