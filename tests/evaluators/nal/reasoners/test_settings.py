"""A reasoner's settings, in its entry and in a test; and builds of ONA that lack one."""

import json
import sys

import pytest
from support import write

from runtally import InputError

ACTS = "<(light &/ ^left) =/> food>.\nlight. :|:\nfood! :|:\n''expect-cycle(2, 1): EXE (^left)"
STRICT = "*decisionthreshold=0.99"
# As ONA 0.9.1 does, it ends at a line that it cannot parse.
OLD_ONA = """
import sys
for line in sys.stdin:
    if line.startswith("*questionpriming"):
        sys.exit("Parsing error")
    said = f"Comment: {line[2:]}" if line[0] == "/" else f"performing 1 inference steps"
    print(said.strip() if line[0] in "/0123456789" else "", flush=True)
"""


def configure(**reasoners):
    write("runtally.hjson", json.dumps({"reasoners": reasoners}))


def test_a_setting_in_the_entry_or_in_the_test(bench, ona):
    configure(strict={"dialect": "ona", "setup": [STRICT, "*questionpriming=0.3"]})
    write("suite/plain.nal", ACTS)
    write("suite/set.nal", f"{STRICT}\n{ACTS}")
    write("asks.nal", "a?\n''expect-cycle(1, 1): ANSWER a.")
    run = bench.run("nal", suite="suite", reasoner="ona")
    assert [result.status for result in bench.cases(run)] == ["pass", "fail"]
    run = bench.run("nal", suite=["suite/plain.nal", "asks.nal"], reasoner="strict")
    asks, plain = bench.cases(run, logs=True)
    assert plain.status == "fail"
    assert asks.logs["stdin"].endswith("*questionpriming=0.3\n")


def test_an_ona_without_question_priming_is_not_sent_it(bench):
    old = {"dialect": "ona", "command": [sys.executable, "-IS", write("old.py", OLD_ONA)]}
    configure(old=old, set=old | {"setup": ["*questionpriming=0"]})
    write("t.nal", "a?\n''expect-cycle(2, 1): ANSWER a.")
    (result,) = bench.cases(bench.run("nal", suite="t.nal", reasoner="old"))
    assert (result.status, result.detail["checks"][0]["cause"]) == ("fail", "never answered")
    with pytest.raises(InputError, match=r"'set' does not start: .*Parsing error.* its 'setup'"):
        bench.run("nal", suite="t.nal", reasoner="set")
