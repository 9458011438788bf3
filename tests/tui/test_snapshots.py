"""Each screen as text. After a change that is meant, run with RUNTALLY_SNAPSHOTS=write."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import spelling_files
from support.app import drive

from runtally.evaluators.rover import EVALUATOR as ROVER

SNAPSHOTS = Path(__file__).with_name("snapshots")
# The keys of each step, the words that show it is ready, and the name of its snapshot.
TOURS = {
    "runs": [
        ("", "3 runs", "runs"),
        ("?", "Every run in the store", "help"),
        ("escape j n", "New run", "new-run"),
        ("escape enter", "81.67%", "run"),
        ("m", "likeness", "metrics"),
        ("escape enter", "k11", "cases"),
        ("enter", "one wrote x", "case"),
        ("l", "answer", "logs"),
    ],
    "analysis": [
        ("", "3 runs", None),
        ("j t", "▼ worse", "trends"),
        ("d", "k50", "diff"),
        ("m", "in rest", "is-it-real"),
        ("escape w", "Group or tag", "where"),
        ("escape escape escape b", "In percent", "ranking"),
        ("escape s", "F2 runs", "sql"),
    ],
    "checklist": [
        ("", "3 runs", None),
        ("enter", "Negation", "matrix"),
        ("v", "neutral-words", "tests"),
    ],
    "ties": [
        ("", "3 runs", None),
        ("enter", "neuronal", None),
        ("b", "agreement with each", "breakdown"),
        ("escape t", "F1 against the reference", "ties"),
    ],
}


@pytest.mark.parametrize("tour", TOURS)
def test_the_screens_look_as_they_did(bench, tour, monkeypatch):
    monkeypatch.setenv("RUNTALLY_USER", "tester")
    gold = {f"k{n}": f"{'neg' if n < 12 else 'rest'} word" for n in range(60)}
    for wrong in ([], [*range(10), 50]):
        bench.run("spelling", **spelling_files(gold, one={f"k{n}": "x" for n in wrong}))
    if tour == "checklist":
        bench.run("checklist", suite="sentiment", model="vader")
    else:
        bench.run("rover", **ROVER.demos[0])
    with closing(sqlite3.connect(bench.path)) as connection, connection:
        connection.execute(
            "UPDATE runs SET started_at = '2026-01-01T12:00:00', host = 'host', git_commit = NULL"
        )

    def picture(app):
        text = re.sub(r"(?m)(3 runs)  /.*", r"\1", app.text)
        return "".join(f"{line.rstrip()}\n" for line in text.split("\n"))

    async def journey(app):
        for keys, words, name in TOURS[tour]:
            await app.press(*keys.split())
            await app.sees(words)
            if name:
                file = SNAPSHOTS / f"{name}.txt"
                if os.environ.get("RUNTALLY_SNAPSHOTS") == "write":
                    await app.pilot.pause(0.5)
                    file.write_text(picture(app), encoding="utf-8")
                await app.until(lambda file=file: picture(app) == file.read_text(encoding="utf-8"))

    drive(bench, journey)
