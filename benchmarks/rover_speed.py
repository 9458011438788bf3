"""`runtally run rover` beside the Perl scripts and another version, and on ever larger inputs.

Usage: python benchmarks/rover_speed.py DATA [--perl CHECKOUT] [--other RUNTALLY] [--megabytes 10]

DATA has ref/ with the texts, and sys1/, sys2/ and sys3/. CHECKOUT is grouin/evaluation, and
RUNTALLY is another version's command. --nervaluate times that scorer too. Times are CPU seconds.
Use environments without pandas, as a user's is: sqlite-utils imports it if it is there.
"""

import argparse
import random
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import BIN, Measured, measure, measure_run

SYSTEMS = ("sys1", "sys2", "sys3")
# Documents, voters, and words in each document's one line. Each shape is then made 4 times larger.
SHAPES = {"documents": (500, 3, 20), "voters": (10, 10, 5000), "words in a line": (1, 3, 150_000)}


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


def compare(data: Path, arguments: argparse.Namespace) -> bool:
    inputs = [data / "ref", *(data / system for system in SYSTEMS)]
    same = True
    with tempfile.TemporaryDirectory() as scratch:
        theirs, ours = Path(scratch, "perl"), Path(scratch, "ours")
        theirs.mkdir()

        def run(command: Path, *options: object) -> float:
            store = Path(tempfile.mkdtemp(dir=scratch), "runs.db")
            options += ("--out", ours, "--force", "--db", store, "--json")
            return measure(command, "run", "rover", *inputs, *options).cpu_seconds

        # In turns, since a shared machine's speed drifts.
        commands = {"runtally": BIN / "runtally", "the other version": arguments.other}
        rounds = [{name: run(c) for name, c in commands.items() if c} for _ in range(3)]
        times = {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}
        if arguments.perl:
            perl = vote_with_perl(arguments.perl, data, arguments.divisor, theirs)
            times["the Perl scripts"] = perl.cpu_seconds
            if arguments.nervaluate:
                scorer = measure(sys.executable, __file__, data, "--score", theirs)
                times["nervaluate"] = scorer.cpu_seconds
            options = ("--vote", "legacy", "--divisor", arguments.divisor)
            times["--vote legacy"] = run(BIN / "runtally", *options)
            same = all(p.read_bytes() == (ours / p.name).read_bytes() for p in theirs.iterdir())
            print(
                f"the legacy vote {'equals' if same else 'DIFFERS FROM'} the Perl scripts' output"
            )
    for name, seconds in times.items():
        print(f"{name:18} {seconds:6.2f} s {seconds / times['runtally']:6.1f} times", flush=True)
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


def grow(data: Path, megabytes: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # In a process of its own: a child's peak memory starts from its parent's.
        measure(sys.executable, __file__, data, "--build", megabytes, scratch)
        run = measure_run("rover", *sorted(Path(scratch).iterdir()))
    print(f"{megabytes:g} MB, 4 systems: {run.cpu_seconds:.1f} s, {run.mebibytes:.0f} MiB")


def time_shape(documents: int, voters: int, words: int, command: Path = BIN / "runtally") -> float:
    """Time a run on random annotations of words."""
    draw = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, name) for name in ("texts", *(f"s{n}" for n in range(voters)))]
        for folder in folders:
            folder.mkdir()
        for number in range(documents):
            forms = [f"{draw.randrange(10_000):04}" for _ in range(words)]
            (folders[0] / f"{number}.txt").write_text(" ".join(forms))
            for folder in folders[1:]:
                lines = (
                    f"T{n + 1}\t{draw.choice('AAB')} {5 * n} {5 * n + 4}\t{form}\n"
                    for n, form in enumerate(forms)
                    if draw.random() < 0.4
                )
                (folder / f"{number}.ann").write_text("".join(lines))
        store = Path(scratch, "runs.db")
        return measure(command, "run", "rover", *folders, "--db", store, "--json").cpu_seconds


def scale(other: Path | None) -> None:
    start_up = time_shape(1, 3, 1)
    for axis, (name, shape) in enumerate(SHAPES.items()):
        larger = [size * 4 if n == axis else size for n, size in enumerate(shape)]
        small, large = (time_shape(*sizes) - start_up for sizes in (shape, larger))
        print(f"4 times the {name}: {small:.2f} s to {large:.2f} s after start-up", flush=True)
    if other:  # Arrays cost most, for what they save, where each document is tiny.
        ours, theirs = (time_shape(2000, 3, 20, command) for command in (BIN / "runtally", other))
        print(f"2,000 one-line documents: {ours:.2f} s, and {theirs:.2f} s with the other version")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--perl", type=Path, metavar="CHECKOUT")
    parser.add_argument("--other", type=Path, metavar="RUNTALLY")
    parser.add_argument("--nervaluate", action="store_true")
    parser.add_argument("--megabytes", type=float, default=10)
    parser.add_argument("--divisor", default="2")
    parser.add_argument("--score", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--build", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.score:
        score_with_nervaluate(arguments.data, arguments.score)
    elif arguments.build:
        build(arguments.data, float(arguments.build[0]), Path(arguments.build[1]))
    else:
        same = compare(arguments.data, arguments)
        scale(arguments.other)
        grow(arguments.data, arguments.megabytes)
        return int(not same)
    return 0


if __name__ == "__main__":
    sys.exit(main())
