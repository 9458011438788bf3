"""The manual's evaluator, installed as a package of its own."""

import json
import subprocess
import sys

import pytest
from support import cli, write
from support.app import drive
from support.manual import blocks, commands

from runtally.runner import registry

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


def test_it_gets_the_command_line_diff_trends_and_the_app(installed, bench):
    for file, wrong in (("key.tsv", 0), ("monday/ours.tsv", 0), ("friday/ours.tsv", 8)):
        write(file, "".join(f"q{n}\t{'no' if n < wrong else 'yes'}\n" for n in range(20)))
    assert "Compare short answers" in cli("run", "--help").stdout
    *_, diff, trend = (
        json.loads(cli(*line.split()[1:], "--json").stdout) for line in commands(PAGE)[1:]
    )
    assert (diff["summary"]["regressed"], diff["metrics"][0]["verdict"]) == (8, "worse")
    points = [(point["value"], point["significant_drop"]) for point in trend["points"]]
    assert points == [(1, False), (0.6, True)]

    async def journey(app):
        await app.sees("answers", "ours 60.00%")
        for key, words in (("t", "▼ worse"), ("d", "q7"), ("enter", "2:ours: no")):
            await app.press(key)
            await app.sees(words)
        await app.press("escape", "escape", "escape", "n")
        await app.sees("answers: Compare short answers", "friday/ours.tsv")
        await app.press("ctrl+r")
        await app.sees("Run 3", "finished", "12/20", patience=120)

    drive(bench, journey)
