"""`runtally run checklist` beside the plain transformers pipeline, and on a million cases.

Usage: python benchmarks/checklist_speed.py [SUITE]

SUITE is a frozen sentiment suite; with it, the hf extra must be installed. The pipeline is called
as CheckList's tutorial does, on the list of examples, and its output is scored as predictions.
Without SUITE, only the million cases are measured.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measuring import BIN, Measured, measure, measure_run

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WORDS = 100


def run_pipeline(suite: Path) -> None:
    from transformers import pipeline

    lines = (suite / "cases.jsonl").read_text(encoding="utf-8").split("\n")
    texts = [text for line in lines if line for text in json.loads(line)["inputs"]]
    for found in pipeline("sentiment-analysis", model=MODEL)(texts):
        print(found["score"] if found["label"] == "POSITIVE" else 1 - found["score"])


def compare(suite: Path, scratch: Path) -> bool:
    runtally = [BIN / "runtally", "--db", scratch / "runs.db"]
    command = [*runtally, "run", "checklist", suite, "--json"]
    # So that neither side pays for the download.
    measure_run("checklist", suite, "--model", f"hf:{MODEL}", "--samples", 1)
    first = measure(*command, "--model", f"hf:{MODEL}")
    plain = measure(sys.executable, __file__, suite, "--pipeline")
    repeat = measure(*command, "--model", f"hf:{MODEL}")
    (scratch / "plain.txt").write_text(plain.printed)
    measure(*command, "--predictions", scratch / "plain.txt", "--prediction-format", "binary_conf")

    def verdicts(run: int) -> list[str]:
        listed = measure(*runtally, "cases", run, "--json").printed.splitlines()
        return [json.loads(line)["status"] for line in listed]

    print(f"{len(plain.printed.splitlines())} examples   wall s   CPU s    MiB  times as fast")
    for name, run in {"pipeline": plain, "runtally": first, "repeated": repeat}.items():
        print(f"{name:14} {row(run)} {plain.seconds / run.seconds:9.1f}")
    expected = verdicts(3)
    same = verdicts(1) == verdicts(2) == expected
    print(f"the {len(expected)} verdicts {'are equal' if same else 'DIFFER'}")
    return same


def a_million(scratch: Path) -> None:
    fill = {name: [f"{name}{n}" for n in range(WORDS)] for name in ("adj", "noun")}
    fill["adj"][::2] = [f"good {word}" for word in fill["adj"][::2]]
    fill["who"] = [f"Person {n}" for n in range(WORDS)]
    test = {"id": "t", "template": "{who} thinks this is {a:adj} {noun}.", "label": "positive"}
    suite = {"labels": ["negative", "neutral", "positive"], "lexicons": fill, "tests": [test]}
    (scratch / "suite.hjson").write_text(json.dumps(suite))
    run = measure_run("checklist", scratch / "suite.hjson", "--model", "vader")
    print(f"{json.loads(run.printed)['done']} cases  {row(run)}")


def row(run: Measured) -> str:
    return f"{run.seconds:7.1f} {run.cpu_seconds:7.1f} {run.mebibytes:6.0f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, nargs="?")
    parser.add_argument("--pipeline", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.pipeline:
        run_pipeline(arguments.suite)
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        same = not arguments.suite or compare(arguments.suite, Path(scratch))
        a_million(Path(scratch))
    return int(not same)


if __name__ == "__main__":
    sys.exit(main())
