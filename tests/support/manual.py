"""The manual's pages, and files with the names that their commands use."""

import fnmatch
import glob
import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from runtally.evaluators.nal.reasoners.discovery import find_reasoner
from runtally.plugin import Context
from runtally.plugin.config import Config
from support import ROOT, write

PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
_DOTS = re.compile(r"\.\.\.(?!\.)")
_BUNDLED = {name: ROOT / "evaluators" / name / "bundled" for name in ("nal", "rover", "ud")}


class Step(NamedTuple):
    """A command of the manual, and the output shown for it. None if the manual shows none."""

    command: str
    shown: str | None = None


def _fenced(markdown):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", markdown)


def blocks(page, language=""):
    found = _fenced(PAGES[page].read_text(encoding="utf-8"))
    return [text for tag, text in found if tag == language]


def read_steps(markdown):
    """A plain block has a command on each line. A console block has `$ command`, then output."""
    found = []
    for language, text in _fenced(markdown):
        if language == "":
            found += [Step(line) for line in text.splitlines() if line]
        elif language == "console":
            before, *parts = re.split(r"(?m)^\$ ", text)
            assert not before, f"a console block must begin with a command:\n{text}"
            found += [Step(*part.split("\n", 1)) for part in parts]
    return found


def steps(page):
    return read_steps(PAGES[page].read_text(encoding="utf-8"))


def commands(page):
    return [step.command for step in steps(page)]


def is_shown(printed, shown):
    """Compare word by word, since columns move with what they hold. `...` stands for any text."""
    pattern = "".join(
        "*" if word == "..." else f" {_DOTS.sub('*', glob.escape(word))} " for word in shown.split()
    )
    return fnmatch.fnmatchcase("".join(f" {word} " for word in printed.split()), pattern)


def lay_out_files():
    ud, rover = _BUNDLED["ud"], _BUNDLED["rover"]
    folders = {"gold": ud / "gold", "ckpt-1": ud / "careful", "ckpt-2": ud / "hasty"}
    folders |= {"parser": ud / "hasty", "texts": rover / "textes", "team-a": rover / "lexique"}
    folders |= {"team-b": rover / "regles", "team-c": rover / "neuronal"}
    folders |= {"exp/base/seed1": ud / "hasty", "exp/base/seed2": ud / "careful"}
    folders |= {"exp/swap/seed1": ud / "careful", "exp/swap/seed2": ud / "careful"}
    for name, source in folders.items():
        shutil.copytree(source, name)
    for name, source in (("gold", "gold"), ("parser-a", "careful"), ("parser-b", "hasty")):
        shutil.copy(ud / source / "news.conllu", f"{name}.conllu")
    for folder in map(Path, ("my-tests", "nal/single_step")):
        folder.mkdir(parents=True)
        for test in ("1.1", "1.5", "2.8", "2.10", "3.1", "5.1"):
            shutil.copy(_BUNDLED["nal"] / f"{test}.nal", folder)
    # No jar may be committed, so OpenNARS's launch file starts ONA.
    program, *arguments = find_reasoner("ona", Context(Path.cwd(), Config())).command
    launch = {"translators": "ona", "command": {"cmd": program, "cmdArgs": arguments}}
    write("config/launch_opennars_158.hjson", json.dumps(launch))
    old = {"NAL-1": {"NAL-1.1": {"ONA": {"success": True}}}}
    write("test_results/group_result-20240601120000.test.json", json.dumps(old))
    write("my-suite.hjson", blocks("checklist-suites.md", "hjson")[0])
    write("reviews.csv", "text\nA lovely little hotel.\nThe ferry was late.\n")
    write("labelled.csv", "id,text,label\na,A lovely hotel.,positive\nb,It was late.,negative\n")
    write("answers.csv", "id,prediction\nb,negative\na,positive\n")
    shutil.copy(ROOT / "docs/hotels.csv", "hotels.csv")
    write("reviews.txt", "A lovely little hotel.\n")
    Path(write("bin/my-model", "#!/bin/sh\nsed 's/.*/0.7 0.2 0.1/'")).chmod(0o755)
    fill = {"state": ["good", "flaky"], "n": ["one", "two"]}
    tests = [{"id": "t", "template": "{state} {n}", "fill": fill, "label": "positive"}]
    tests.append(
        tests[0] | {"id": "u", "template": "good {n}", "fill": {"n": [*map(str, range(36))]}}
    )
    write("flaky.json", json.dumps({"labels": ["negative", "positive"], "tests": tests}))
    shutil.copy(ROOT / "tests/support/line_model.py", "bin")
