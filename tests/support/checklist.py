"""Small suites and models for tests."""

import json
import shlex
import sys

from support import SUPPORT, write

LABELS = ["negative", "neutral", "positive"]


def suite_file(*tests, path="suite.hjson", **header):
    header = ({} if header.get("task") == "qa" else {"labels": LABELS}) | header
    listed = [{"id": f"t{number}"} | test for number, test in enumerate(tests, 1)]
    return write(path, json.dumps(header | {"tests": listed}, indent=1))


def function_model(body, name="model"):
    """`body` is an expression of `text`, the example."""
    write(f"{name}.py", f"def predict(texts):\n    return [{body} for text in texts]\n")
    return f"py:{name}:predict"


def command_model(*arguments):
    return "cmd:" + shlex.join([sys.executable, str(SUPPORT / "line_model.py"), *arguments])


def verdicts(bench, run, group=None):
    signs = {"pass": "P", "fail": "F", "skip": "-", "error": "E"}
    return "".join(signs[result.status] for result in bench.cases(run, group=group))


def rate(run, group, system=None):
    scores = (s for s in run.metrics if (s.name, s.group) == ("fail_rate", group))
    return next(s.counts for s in scores if system in (None, s.system))
