"""`NAME@REV` and `runtally bisect`, on real git repositories."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import cli, execute, write

from runtally import InputError

REASONER = """while read -r line; do case $line in
  [0-9]*) echo "OUT: a. %1.00;{}%"; echo "OUT: b. %1.00;{}%";; *) echo "$line";;
esac; done # {}
"""
# It fails on a syntax error, and counts the builds.
BUILD = ["sh", "-c", 'sh -n source && cp source built && echo >> "$BUILDS"']
AUTHOR = ["-c", "user.name=A", "-c", "user.email=a@example.org"]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("BUILDS", write(tmp_path / "builds", ""))


def git(*arguments, **options):
    command = ["git", "-C", "repo", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def history(sources):
    """Commit each text as the file `source`, and return the hashes."""
    Path("repo").mkdir()
    git("init", "--initial-branch=main")
    stream = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.org> {n} +0000\n"
        f"data <<END\nStep {n}\nEND\nM 644 inline source\ndata {len(text)}\n{text}\n"
        for n, text in enumerate(sources)
    )
    git("fast-import", input=stream)
    git("reset", "--hard")
    return git("rev-list", "--reverse", "main").split()


def reasoner_history(count, *, fails_from, changes_from=99, broken=()):
    for name, truth in (("a", "%1.00;0.81%"), ("b", "")):
        write(f"suite/{name}.nal", f"''expect-cycle(1, 1): OUT {name}. {truth}")
    entry = {"repo": "repo", "build": BUILD, "command": ["cmd:sh built"]}
    jobs = {"nightly": {"evaluator": "nal", "suite": ["suite"]}}
    write("runtally.hjson", json.dumps({"reasoners": {"r": entry}, "jobs": jobs}))
    return history(
        "if" * (n in broken)
        + REASONER.format(0.81 if n < fails_from else 0.45, 0.9 if n < changes_from else 0.5, n)
        for n in range(count)
    )


def checkout():
    return {p: p.read_bytes() for p in Path("repo").rglob("*") if p.is_file()}


def builds():
    return len(Path("builds").read_text())


@pytest.mark.slow
def test_it_finds_a_commit_among_twenty_around_two_that_do_not_build(bench, monkeypatch):
    commits = reasoner_history(20, fails_from=13, changes_from=4, broken=(9, 10))
    write("repo/source", "work in progress")
    before = checkout()
    monkeypatch.setenv("GIT_DIR", str(Path("repo/.git").absolute()))  # As in a hook.
    done = cli("bisect", "nightly", "--good", commits[0], "--bad", "main", "--json")
    found = json.loads(done.stdout)
    assert (found["commit"], found["criterion"], found["cases"]) == (
        commits[13],
        "regressed",
        ["a"],
    )
    skipped = {step["commit"] for step in found["steps"] if step["verdict"] == "skipped"}
    assert skipped == {commits[9], commits[10]}
    assert len(bench.runs()) == len(found["steps"]) - 2 == builds() <= 7
    assert checkout() == before
    changed = bench.bisect("nightly", good=commits[2], bad=commits[5], case="b")
    assert (changed.commit, changed.criterion) == (commits[4], "changed")


def test_it_names_no_commit_that_a_broken_one_may_hide(bench):
    commits = reasoner_history(3, fails_from=2, broken=[1])
    done = cli("bisect", "nightly", "--good", "main~2", "--bad", "main")
    assert done.returncode == 1
    assert [commit in done.stdout for commit in commits] == [False, True, True]
    for ends, message in [
        (("main", "main~2"), "not an ancestor"),
        (("main~1", "main"), "does not build: .* exited with status 2"),
        (("--all", "main"), "no revision '--all'"),
    ]:
        with pytest.raises(InputError, match=message):
            bench.bisect("nightly", good=ends[0], bad=ends[1])


def test_a_revision_is_built_once_and_never_for_a_stored_run(bench):
    commits = reasoner_history(2, fails_from=1)
    write("repo/source", "work in progress")
    run = bench.run("nal", suite="suite/a.nal", reasoner=["r@main~1", "r", "same=r@main"])
    statuses = {result.system: result.status for result in bench.cases(run)}
    assert (statuses, builds()) == ({"r@main~1": "pass", "r": "fail", "same": "fail"}, 2)
    assert run.layout.systems[0].info["commit"] == commits[0]
    assert any("without the uncommitted changes" in warning for warning in run.warnings)
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    execute(bench.path, "UPDATE runs SET status = 'interrupted'")
    with pytest.raises(InputError, match="is not built here"):
        bench.resume(run.id, trust=True)
    assert builds() == 2


def test_it_serves_a_model_that_is_a_command(bench):
    answer = 'while read -r _; do n=$((n+1)); echo "{{\\"id\\": $n, \\"label\\": \\"{}\\"}}"; done'
    commits = history(f"{answer.format(label)} # {n}" for n, label in enumerate("aabb"))
    test = {"id": "t", "capability": "logic", "template": "Fine.", "label": "a"}
    write("suite.hjson", json.dumps({"name": "s", "labels": ["a", "b"], "tests": [test]}))
    models = {"m": {"repo": "repo", "build": BUILD, "model": "cmd:sh built"}}
    jobs = {"check": {"evaluator": "checklist", "suite": "suite.hjson", "model": ["m"]}}
    write("runtally.hjson", json.dumps({"models": models, "jobs": jobs}))
    assert bench.bisect("check", good=commits[0], bad="main").commit == commits[2]


@pytest.mark.slow
def test_a_branch_that_forked_before_a_fix_is_blamed_only_for_its_own_faults(bench):
    reasoner_history(1, fails_from=0)
    write("suite/b.nal", "''expect-cycle(1, 1): OUT b. %1.00;0.90%")

    def commit(a, b, name):
        write("repo/source", REASONER.format(a, b, name))
        git(*AUTHOR, "commit", "--all", "--message", name)
        return git("rev-parse", "HEAD").strip()

    git("checkout", "-b", "side")
    side = [commit(0.45, b, f"side {n}") for n, b in enumerate([0.9, 0.5, 0.5])]
    git("checkout", "main")
    good = commit(0.81, 0.9, "fix")
    git(*AUTHOR, "merge", "--no-commit", "--strategy=ours", "side")
    commit(0.81, 0.5, "merge")
    culprit = commit(0.5, 0.5, "break")
    assert bench.bisect("nightly", good=good, bad="main", case="a").commit == culprit
    assert bench.bisect("nightly", good=good, bad="main").commit == side[1]


@pytest.mark.parametrize(
    "runs", [{"command": ["cmd:sh TOP/source"]}, {"command": ["source"]}, {"path": "TOP/source"}]
)
def test_an_entry_that_would_not_run_the_revision_is_refused(bench, runs):
    reasoner_history(1, fails_from=1)
    config = json.dumps({"reasoners": {"r": {"repo": "repo", **runs}}})
    write("runtally.hjson", config.replace("TOP", str(Path("repo").absolute())))
    with pytest.raises(InputError, match="source' is not the file that a revision of 'r' builds"):
        bench.run("nal", suite="suite", reasoner="r@main")
