"""The manual's evaluator, installed as a package of its own."""

import importlib
import json
import re
import shlex
import subprocess
import sys

import pytest
from support import cli, write
from support.app import drive
from support.manual import PAGES, blocks, commands

from runtally.runner import registry

pytestmark = pytest.mark.slow

PAGE = "evaluators.md"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    for text in (*blocks(PAGE, "toml"), *blocks(PAGE, "python")):
        write(text.partition("\n")[0].removeprefix("# "), text)
    offline = ["--no-index", "--no-build-isolation", "--target", "site"]
    install = [sys.executable, "-m", *commands(PAGE)[0].split(), *offline]
    subprocess.run(install, check=True, capture_output=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.syspath_prepend(tmp_path / "site")
    registry._installed.cache_clear()
    yield
    registry._installed.cache_clear()


def test_it_gets_the_command_line_diff_trends_items_and_the_app(installed, bench):
    for file, wrong in (("key.tsv", 0), ("monday/ours.tsv", 0), ("friday/ours.tsv", 8)):
        write(file, "".join(f"q{n}\t{'no' if n < wrong else 'Paris'}\n" for n in range(20)))
    assert "Compare short answers" in cli("run", "--help").stdout
    printed = [cli(*shlex.split(line)[1:], "--json").stdout for line in commands(PAGE)[1:]]
    *_, [diff], [trend], recall, [missed], behind = (
        [json.loads(line) for line in text.splitlines()] for text in printed
    )
    assert (diff["summary"]["regressed"], diff["metrics"][0]["verdict"]) == (8, "worse")
    points = [(point["value"], point["significant_drop"]) for point in trend["points"]]
    assert points == [(1, False), (0.6, True)]
    assert recall == [{"run": 1, "recall": 1}, {"run": 2, "recall": 0.6}]
    assert (missed["breakdown"], missed["key"], missed["values"]) == (
        "missed",
        "Paris",
        {"missed": 8},
    )
    assert [result["case"] for result in behind] == [f"q{n}" for n in range(8)]

    async def journey(app):
        await app.sees("answers", "ours 60.00%")
        for key, words in (("t", "▼ worse"), ("d", "8 regressed"), ("enter", "2:ours: no")):
            await app.press(key)
            await app.sees(words)
        await app.press("escape", "escape", "escape", "n")
        await app.sees("answers: Compare short answers", "friday/ours.tsv")
        await app.press("ctrl+r")
        await app.sees("Run 3", "finished", "12/20", patience=120)

    drive(bench, journey)


def test_every_promised_name_exists_and_is_documented():
    page = PAGES[PAGE].read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `(runtally\.plugin\.[\w.]+)` \|([^|]+)", page)
    assert len(rows) >= 6
    for module, names in rows:
        for name in re.findall(r"\w+", names):
            assert getattr(importlib.import_module(module), name).__doc__
