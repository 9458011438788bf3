"""Each page's commands, typed in their order into a real shell, and the output it shows."""

import json
import os
import re
import subprocess
from contextlib import ExitStack, closing
from itertools import zip_longest
from pathlib import Path

import conllu
import pytest
from support import ROOT, RUNTALLY, execute, spelling_files, write
from support.cluster import Cluster
from support.manual import PAGES, Step, blocks, is_shown, lay_out_files, read_steps, steps

NAL_RUN = "runtally run nal my-tests --reasoner ona dev=ona"
UD_RUN = "runtally run ud --gold gold parser"
# What a page takes the reader to have done already.
BEFORE = {
    "store.md": [
        "touch flaky; runtally run checklist flaky.json --model 'cmd:python bin/line_model.py'",
        "rm flaky",
    ],
    "analysis.md": [UD_RUN, UD_RUN, NAL_RUN],
    "command-line.md": [NAL_RUN],
    "diff.md": [NAL_RUN, NAL_RUN],
    "export.md": [UD_RUN, UD_RUN],
    "rover.md": [
        "runtally rover convert team-a --texts texts --out team-d.conll",
        "cp team-d.conll team-e.conll",
        f"cp -r '{ROOT}/evaluators/rover/bundled/reference' checked",
    ],
    "ties.md": ["runtally run rover texts team-a team-b team-c"],
}
ELSEWHERE = {
    "ud-paper.md": "it has a test of its own",
    "benchmarks.md": "they need the peers",
    "evaluators.md": "see test_outside.py",
}
NEEDS_A_MODEL = re.compile(r"hf:|checklist suggest")


def type_in(typed):
    """Each step must print what is shown for it, and succeed unless `echo $?` comes next."""
    path = os.pathsep.join([str(Path(RUNTALLY).parent), "bin", os.environ["PATH"]])
    status = 0
    for (command, shown), following in zip_longest(typed, typed[1:], fillvalue=Step("")):
        done = subprocess.run(
            ["bash", "-c", f"(exit {status}); {command}"],
            # Unbuffered, warnings and results come in the order that a terminal shows.
            env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        status, transcript = done.returncode, f"$ {command}\n{done.stdout}"
        assert status == 0 or following.command == "echo $?", f"it failed:\n{transcript}"
        assert shown is None or is_shown(done.stdout, shown), f"not as shown:\n{transcript}"


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if steps(p) and p not in ELSEWHERE])
def test_the_commands_run(page, ona, tmp_path):
    lay_out_files()
    with ExitStack() as stack:
        if page == "cluster.md":
            stack.enter_context(closing(Cluster(tmp_path))).fill(1).file.rename("cluster.json")
        if page == "configuration.md":
            write("runtally.hjson", blocks(page, "hjson")[0])
        typed = [step for step in steps(page) if not NEEDS_A_MODEL.search(step.command)]
        type_in([*map(Step, BEFORE.get(page, ())), *typed])


@pytest.mark.slow
def test_the_walk_through_runs_on_real_experiments(shared_data):
    for name in ("treebank", "exp"):
        Path(name).symlink_to(shared_data / "ud" / "experiments" / name)
    assert 0 < len(steps("ud-paper.md")) <= 5
    type_in(steps("ud-paper.md"))


def test_the_manual_shows_output_for_those_tests_to_compare():
    assert any(step.shown for page in PAGES.keys() - ELSEWHERE.keys() for step in steps(page))


def test_the_json_that_is_shown_for_a_run_has_the_real_keys(bench):
    (shown,) = map(json.loads, blocks("command-line.md", "json"))
    printed = bench.run("spelling", **spelling_files(one={})).to_json()
    assert shown.keys() <= printed.keys()
    assert shown["metrics"][0].keys() <= printed["metrics"][0].keys()


def test_a_page_that_shows_a_wrong_figure_or_hides_a_failure_is_caught():
    spelling_files(one={"a": "appel"})
    run = "```\nruntally run spelling one.tsv --gold gold.tsv\n```\n"
    page = "```console\n$ runtally show 1 --min accuracy=90%\n... all 4/5 80.00% ...\n{}```\n"
    type_in(read_steps(run + page.format("$ echo $?\n1\n")))
    with pytest.raises(AssertionError, match="not as shown"):
        type_in(read_steps(page.format("$ echo $?\n1\n").replace("80.00", "81.00")))
    with pytest.raises(AssertionError, match="it failed"):
        type_in(read_steps(page.format("")))


@pytest.mark.parametrize(
    ("shown", "agrees"),
    [
        ("ona [1] 15/20\nin 0.3 s", True),
        ("ona ... [1] 15/20 in ... s", True),
        ("...\nin 0.... s", True),
        ("ona [1] 16/20 ...", False),
        ("... 5/20 ...", False),
        ("ona 1 15/20 ...", False),
        ("ona [1] 15/20", False),
        ("", False),
    ],
)
def test_only_spacing_and_dots_may_differ(shown, agrees):
    assert is_shown("ona   [1]  15/20\nin 0.3 s\n", shown) is agrees


@pytest.mark.models
def test_the_commands_that_need_a_model_run(ona):
    lay_out_files()
    typed = [step for page in PAGES for step in steps(page) if NEEDS_A_MODEL.search(step.command)]
    assert typed
    type_in(typed)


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
    type_in([Step(f"runtally ties 1 --apply {write('choices.json', choices)}")])
    assert len(execute(bench.path, "SELECT * FROM decisions")) == 3
    assert len(execute(bench.path, *blocks("store.md", "sql"))) == 4


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in (*PAGES.values(), ROOT / "CHANGELOG.md"):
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
