"""`runtally run checklist` beside the plain transformers pipeline, and on a million cases.

Usage: python benchmarks/checklist_speed.py [SUITE [--every N] [--profile]]

SUITE is a frozen sentiment suite; with it, the hf extra must be installed. The pipeline is called
as CheckList's tutorial does, on the list of examples, and its output is scored as predictions.
`--every N` takes every Nth case, and `--profile` says where our model's time goes instead.
Without SUITE, the million cases are measured.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from threading import Event

from measuring import BIN, Measured, measure, measure_run

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WORDS = 100


def read_texts(suite: Path) -> list[str]:
    lines = (suite / "cases.jsonl").read_text(encoding="utf-8").split("\n")
    return [text for line in lines if line for text in json.loads(line)["inputs"]]


def thinned(suite: Path, every: int, out: Path) -> Path:
    """Copy a frozen suite with only some of its cases."""
    out.mkdir()
    lines = (suite / "cases.jsonl").read_text(encoding="utf-8").split("\n")
    (out / "cases.jsonl").write_text("\n".join(lines[::every]), encoding="utf-8")
    tests = json.loads((suite / "tests.json").read_text(encoding="utf-8"))
    (out / "tests.json").write_text(json.dumps([test | {"cases": None} for test in tests]))
    return out


def run_pipeline(suite: Path) -> None:
    from transformers import pipeline

    for found in pipeline("sentiment-analysis", model=MODEL)(read_texts(suite)):
        print(found["score"] if found["label"] == "POSITIVE" else 1 - found["score"])


def profile(suite: Path) -> None:
    """Time the two loops without their start-up, and say which operators take the time of ours."""
    import torch
    from transformers import pipeline

    from runtally.evaluators.checklist.models.hugging_face import HubModel

    settings = {"device": None, "batch_size": None}
    model, texts = HubModel(MODEL, settings, suite, "text", multi_label=False), read_texts(suite)
    model.predict(texts[:1], Event())
    with torch.profiler.profile() as profiled:
        began, cpu_began = time.perf_counter(), time.process_time()
        ours = model.predict(texts, Event())
        seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
    shares = {one.key: one.self_cpu_time_total / 1e6 / seconds for one in profiled.key_averages()}
    shares["outside PyTorch"] = 1 - sum(shares.values())
    peer = pipeline("sentiment-analysis", model=MODEL)
    peer(texts[:1])
    cpu_began = time.process_time()
    theirs = peer(texts)
    peer_seconds = time.process_time() - cpu_began
    pairs = zip(ours, theirs, strict=True)
    apart = max(abs(one["probabilities"][other["label"]] - other["score"]) for one, other in pairs)
    print(f"{len(texts)} examples: pipeline {peer_seconds:.1f} CPU s, runtally {cpu_seconds:.1f}")
    print(f"{peer_seconds / cpu_seconds:.1f} times as fast; probabilities within {apart:.0e}")
    for name, share in Counter(shares).most_common(6):
        print(f"{share:6.1%} {name}")


def compare(suite: Path, scratch: Path) -> bool:
    runtally = [BIN / "runtally", "--db", scratch / "runs.db"]
    command = [*runtally, "run", "checklist", suite, "--json"]
    # So that neither side pays for the download.
    (scratch / "two.csv").write_text("text,label\nGood.,positive\nBad.,negative\n")
    start = measure_run("checklist", scratch / "two.csv", "--model", f"hf:{MODEL}")
    first = measure(*command, "--model", f"hf:{MODEL}")
    plain = measure(sys.executable, __file__, suite, "--pipeline")
    repeat = measure(*command, "--model", f"hf:{MODEL}")
    (scratch / "plain.txt").write_text(plain.printed)
    measure(*command, "--predictions", scratch / "plain.txt", "--prediction-format", "binary_conf")

    def verdicts(run: int) -> list[str]:
        listed = measure(*runtally, "cases", run, "--json").printed.splitlines()
        return [json.loads(line)["status"] for line in listed]

    examples = len(plain.printed.splitlines())
    print(f"{examples} examples   wall s   CPU s    MiB  times as fast: wall, CPU")
    for name, run in {"pipeline": plain, "runtally": first, "repeated": repeat}.items():
        print(f"{name:14} {row(run)} {plain.seconds / run.seconds:9.1f}", end=" ")
        print(f"{plain.cpu_seconds / run.cpu_seconds:9.1f}")
    print(f"{'two examples':14} {row(start)}")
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
    parser.add_argument("--every", type=int, default=1, metavar="N")
    parser.add_argument("--profile", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if not arguments.suite:
            a_million(scratch)
        elif arguments.pipeline:
            run_pipeline(arguments.suite)
        elif arguments.profile:
            profile(thinned(arguments.suite, arguments.every, scratch / "suite"))
        elif not compare(thinned(arguments.suite, arguments.every, scratch / "suite"), scratch):
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
