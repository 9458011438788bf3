"""Tab, in a real bash."""

import os
import subprocess
from pathlib import Path

import pytest
from support import RUNTALLY, spelling_files, write

SCRIPT = """eval "$(_RUNTALLY_COMPLETE=bash_source runtally)"
compopt() { [ "$2" = default ] && echo FILES; }
COMP_WORDS=(runtally "$@"); COMP_CWORD=$#
_runtally_completion runtally; echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("di", "diff"),
        ("run n", "nal nightly"),
        ("run rover --vo", "--vote --voters"),
        ("run rover --vote ", "pooled char crowd legacy region"),
        ("run ud --gold ", "FILES"),
        ("run ud ", "FILES"),
        ("ud ev", "eval"),
        ("show ", "2 1 first last"),
        ("diff 1 fi", "first"),
        ("--db none.db show ", "FILES"),
    ],
)
def test_it_offers(bench, words, offered):
    for label in ("first", "$(touch ran)"):
        bench.run("spelling", label=label, **spelling_files(one={}))
    write("runtally.hjson", 'jobs: { nightly: { evaluator: "nal" } }')
    path = {"PATH": f"{Path(RUNTALLY).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-c", SCRIPT, "bash", *words.split(" ")]
    done = subprocess.run(command, env=os.environ | path, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (offered.split(), "")
