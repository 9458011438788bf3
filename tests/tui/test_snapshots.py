"""Each screen as text. After a change that is meant, run with RUNTALLY_SNAPSHOTS=write."""

import os
import re
from pathlib import Path

import pytest
from support import execute, write
from support.app import drive, field_of

from runtally.evaluators.rover import EVALUATOR as ROVER

SNAPSHOTS = Path(__file__).with_name("snapshots")
# The keys of each step, the words that show it is ready, and the name of its snapshot.
WITH_ANY_SYSTEMS = [
    ("", "2 systems|25 systems", "runs"),
    ("enter", "86.3 to", "scores"),
    ("m", "› Metrics", "metrics"),
    ("escape p", "Mark all", "systems"),
    ("escape v", "2 groups", "groups"),
    ("C", "wrote", "cases"),
    ("enter", "h History", "case"),
    ("l", "answer", "logs"),
    ("escape escape b", "wrote", "errors"),
    ("d", "wrote", "diff"),
    ("m", "in rest", "is-it-real"),
    ("escape w", "Group or tag", "where"),
    ("escape escape i", "Signature", "info"),
    ("escape escape b", "Rank", "ranking"),
    ("escape t", r"\[2\]", "trends"),
]
TOURS = {
    "2": WITH_ANY_SYSTEMS,
    "25": WITH_ANY_SYSTEMS,
    "25-wide": [("", "25 systems", None), ("enter", "86.3 to", "scores"), ("C", "wrote", "cases")],
    "empty": [
        ("", "In a shell", "welcome"),
        ("?", "Every run in the store", "help"),
        ("escape s", "F2 runs", "sql"),
        ("escape n", "runtally run checklist", None),
        ("enter s p e l l enter", "runtally run spelling", "new-run"),
    ],
    "checklist": [
        ("", "1 run", None),
        ("enter", r"Negation.*\[(?s:.*) to | to (?s:.*)Negation", "matrix"),
        ("v", "neutral-words ─", "tests"),
    ],
    "rover": [("", "1 run", None), ("enter t", "F1 against the reference", "ties")],
}


@pytest.mark.parametrize(
    "tour", [pytest.param(t, marks=[pytest.mark.slow] * t.startswith("25")) for t in TOURS]
)
def test_the_screens_look_as_they_did(bench, tour, monkeypatch):
    monkeypatch.setenv("RUNTALLY_USER", "tester")
    if tour == "checklist":
        bench.run("checklist", suite="sentiment", model="vader")
    elif tour == "rover":
        bench.run("rover", **ROVER.demos[0])
    elif tour != "empty":
        for _ in range(2):
            bench.run("spelling", **field_of(int(tour.removesuffix("-wide"))))
    if tour != "empty":
        execute(
            bench.path,
            """UPDATE runs SET started_at = '2026-01-01T12:00:00', host = 'host', folder = '/here',
                jobs = 1, versions = '{}', git_commit = NULL, git_dirty = NULL""",
        )

    def picture(app):
        return "".join(f"{line.rstrip()}\n" for line in app.text.split("\n"))

    async def journey(app):
        for keys, words, name in TOURS[tour]:
            await app.press(*keys.split())
            await app.until(lambda words=words: re.search(words, app.text))
            if name:
                file = SNAPSHOTS / tour / f"{name}.txt"
                if os.environ.get("RUNTALLY_SNAPSHOTS") == "write":
                    await app.pilot.pause(1)
                    write(file, picture(app))
                await app.until(lambda file=file: picture(app) == file.read_text(encoding="utf-8"))

    drive(bench, journey, size=(170, 45) if tour.endswith("wide") else (80, 24))
