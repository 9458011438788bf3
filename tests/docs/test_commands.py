"""Each page's commands, typed in their order into a real shell."""

import os
import re
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import conllu
import pytest
from support import RUNTALLY, execute, write
from support.cluster import Cluster
from support.manual import PAGES, blocks, commands, lay_out_files

NAL_RUN = "runtally run nal my-tests --reasoner ona dev=ona"
UD_RUN = "runtally run ud --gold gold parser"
# What a page takes the reader to have done already.
BEFORE = {
    "analysis.md": [UD_RUN, UD_RUN, NAL_RUN],
    "command-line.md": [NAL_RUN],
    "diff.md": [NAL_RUN, NAL_RUN],
    "export.md": [UD_RUN, UD_RUN],
    "rover.md": ["runtally rover convert team-a --texts texts --out team-d.conll"],
}
ELSEWHERE = {"benchmarks.md": "they need the peers", "evaluators.md": "see test_outside.py"}
NEEDS_A_MODEL = re.compile(r"hf:|checklist suggest")


def type_in(lines):
    path = os.pathsep.join([str(Path(RUNTALLY).parent), "bin", os.environ["PATH"]])
    for line in lines:
        done = subprocess.run(
            ["bash", "-c", line],
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) and p not in ELSEWHERE])
def test_the_commands_run(page, ona, tmp_path):
    lay_out_files()
    with ExitStack() as stack:
        if page == "cluster.md":
            stack.enter_context(closing(Cluster(tmp_path))).fill(1).file.rename("cluster.json")
        lines = [line for line in commands(page) if not NEEDS_A_MODEL.search(line)]
        type_in([*BEFORE.get(page, ()), *lines])


@pytest.mark.models
def test_the_commands_that_need_a_model_run(ona):
    lay_out_files()
    lines = [line for page in PAGES for line in commands(page) if NEEDS_A_MODEL.search(line)]
    assert lines
    type_in(lines)


@pytest.mark.parametrize("page", ["checklist-suites.md", "python.md", "ud.md"])
def test_the_python_runs(page, ona, bench, capsys):
    lay_out_files()
    gold, parsed = (
        conllu.parse(Path(f"{name}.conllu").read_text(encoding="utf-8"))
        for name in ("gold", "parser-a")
    )
    (code,) = blocks(page, "python")
    if page == "checklist-suites.md":
        assert bench.run("checklist", suite=write("mine.py", code), model="vader").done
    else:
        exec(code, {"gold_sentences": gold, "parsed_sentences": parsed})
        assert re.search(r"0\.\d+", capsys.readouterr().out)


def test_the_decisions_and_the_query_are_taken(ona, bench):
    lay_out_files()
    bench.run("rover", texts="texts", systems=["team-a", "team-b", "team-c"])
    (choices,) = blocks("ties.md", "json")
    type_in([f"runtally ties 1 --apply {write('choices.json', choices)}"])
    assert len(execute(bench.path, "SELECT * FROM decisions")) == 3
    assert len(execute(bench.path, *blocks("store.md", "sql"))) == 4


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in PAGES.values():
        prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                file,
                anchor,
            )
    readme = PAGES["README.md"].read_text(encoding="utf-8")
    assert [name for name in PAGES if f"docs/{name}" not in readme] == ["README.md"]
