"""`--out -`, which is standard output and never a file of that name."""

import subprocess
from pathlib import Path

import pytest
from support import ROOT, RUNTALLY, cli, outcome, spelling_files

from runtally import Workbench

VOTE = ROOT / "evaluators" / "rover" / "bundled"


@pytest.mark.parametrize("form", ["csv", "parquet", "junit"])
def test_it_gets_the_bytes_that_a_file_would(bench, capsysbinary, form):
    bench.run("spelling", **spelling_files(one={"a": "яблоко"}))
    bench.export(1, format=form, out="./-")
    bench.export(1, format=form, out="-")
    assert capsysbinary.readouterr().out == Path("-").read_bytes()


def test_a_store_that_is_piped_can_be_opened(bench):
    bench.run("spelling", **spelling_files(one={"a": "x"}))
    with Path("piped.db").open("wb") as file:
        subprocess.run([RUNTALLY, "export", "1", "--out", "-"], stdout=file, check=True)
    assert outcome(Workbench("piped.db"), 1) == outcome(bench, 1)
    assert not Path("-").exists()


@pytest.mark.parametrize(
    "command",
    [
        ["export", 1, "--json"],
        ["checklist", "freeze", "sentiment"],
        ["run", "rover", VOTE / "textes", VOTE / "lexique", VOTE / "regles"],
    ],
)
def test_what_cannot_be_piped_is_refused(command):
    done = cli(*command, "--out", "-")
    assert (done.returncode, "standard output" in done.stderr) == (2, True)
    assert not Path("-").exists()
