"""The manual's pages, and files with the names that their commands use."""

import json
import re
import shutil
from pathlib import Path

from runtally.evaluators.nal.reasoners import find_reasoner
from runtally.plugin import Context
from runtally.plugin.config import Config
from support import ROOT, write

PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
_BUNDLED = {name: ROOT / "evaluators" / name / "bundled" for name in ("nal", "rover", "ud")}


def blocks(page, language=""):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", PAGES[page].read_text(encoding="utf-8"))
    return [text for tag, text in found if tag == language]


def commands(page):
    return [line for block in blocks(page) for line in block.splitlines() if line]


def lay_out_files():
    ud, rover = _BUNDLED["ud"], _BUNDLED["rover"]
    folders = {"gold": ud / "gold", "ckpt-1": ud / "careful", "ckpt-2": ud / "hasty"}
    folders |= {"parser": ud / "hasty", "texts": rover / "textes", "team-a": rover / "lexique"}
    folders |= {"team-b": rover / "regles", "team-c": rover / "neuronal"}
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
    write("reviews.txt", "A lovely little hotel.\n")
    Path(write("bin/my-model", "#!/bin/sh\nsed 's/.*/0.7 0.2 0.1/'")).chmod(0o755)
