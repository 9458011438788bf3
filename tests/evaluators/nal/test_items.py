"""The view `nal_conclusions`, and that it agrees with what the run stored."""

import json
import random
import re
import shlex
import shutil
import sys
from itertools import pairwise

import pytest
from support import ROOT, SUPPORT, write

from runtally import Workbench
from runtally.evaluators.nal.reasoners import session
from runtally.evaluators.nal.reasoners.dialect import all_dialects
from runtally.evaluators.nal.reasoners.launching import installed_ona
from runtally.evaluators.nal.reasoners.logs import read_log, sentinel_remnant
from runtally.evaluators.nal.reasoners.protocol import ConfiguredDialect

pytestmark = pytest.mark.slow

TOY = f"toy=cmd:{sys.executable} {SUPPORT / 'toy_reasoner.py'}"
CHAIN = "<a --> b>.\n<b --> c>.\n<c --> d>.\n"
SAID = "kind, term, punctuation, tense, nth, frequency, confidence"


def rows(bench, columns, where="true"):
    order = "run, system, position, number"
    query = f"SELECT {columns} FROM nal_conclusions WHERE {where} ORDER BY {order}"
    return [tuple(row) for row in bench.sql(query).rows()]


def assert_agrees(bench, run):
    """Each met expectation has one row, so a test passes if its rows have all its lines."""
    found = rows(bench, "system, key, met_lines, cycle", f"run = {run.id}")
    identities = rows(bench, "system, key, kind, term, punctuation, tense, nth", f"run = {run.id}")
    assert len(set(identities)) == len(found)
    passed = 0
    for result in bench.cases(run):
        own = [row for row in found if row[:2] == (result.system, result.case.key)]
        met = sorted((line, cycle) for _, _, lines, cycle in own for line in lines)
        checks = (result.detail or {}).get("checks", [])
        assert met == [(check["line"], check["first_cycle"]) for check in checks if check["met"]]
        passed += len(met) == len(checks) > 0
    assert passed == sum(s.counts["passed"] for s in run.metrics if s.group == "all") > 0


def imported(bench, reasoner, output):
    fields = {"success": True, "success_cycles": [1], "output_std": output}
    write("old.json", json.dumps({"NAL-1": {"NAL-1.0": {reasoner: fields}}}))
    bench.import_("old.json")


def test_a_row_has_the_sentence_its_cycle_and_the_expectations_that_it_met(bench, ona):
    premises = "<a --> b>.\n<a --> b>. %0.0;0.9%\n"
    write("t.nal", premises + "<a --> b>?\n''expect-contains: ANSWER <a --> b>.")
    bench.run("nal", suite="t.nal")
    assert rows(bench, f"{SAID}, cycle, met, met_lines") == [
        ("OUT", "<a --> b>", ".", None, 1, 0.5, 0.947368, 0, False, []),
        ("ANSWER", "<a --> b>", ".", None, 1, 0.5, 0.947368, 0, True, [4]),
    ]


@pytest.mark.parametrize("seed", range(2))
def test_rows_agree_with_the_stored_checks_and_counts(bench, ona, seed):
    rng = random.Random(seed)
    for number in range(6):
        words = rng.sample("abcdefg", rng.randint(3, 5))
        premises = [f"<{a} --> {b}>." for a, b in pairwise(words)]
        wanted = rng.sample([*words[2:], "z"], 2) if number else words[2:3]
        checks = [f"''expect-contains: OUT <{words[0]} --> {word}>." for word in wanted]
        write(f"t/{number}.nal", "\n".join([*premises, str(rng.randint(1, 4)), *checks]))
    assert_agrees(bench, bench.run("nal", suite="t", reasoner=["ona", TOY]))


def test_a_batch_of_cycles_gives_only_a_bound(bench):
    write("t.nal", CHAIN + "''expect-cycle(9, 1): OUT <a --> c>.\n5")
    bench.run("nal", suite="t.nal", reasoner=TOY)
    assert rows(bench, "term, frequency, cycle, cycle_is_exact, met") == [
        ("<a --> c>", None, 1, True, True),
        ("<b --> d>", None, 1, True, False),
        ("<a --> d>", None, 6, False, False),
    ]


def test_a_configured_protocol_gives_the_rows_of_the_built_in_dialect(bench, ona):
    manual = (ROOT / "docs/nal-reasoners.md").read_text("utf-8")
    write("runtally.hjson", re.search(r"```hjson\n(.*?)```", manual, re.DOTALL)[1])
    command = f"mine=cmd:{shlex.join(installed_ona().command)}"
    bench.run("nal", only=["1.1", "1.6"], reasoner=["ona", command])
    columns = f"key, {SAID}, cycle, times, met_lines"
    assert rows(bench, columns, "system = 'mine'") == rows(bench, columns, "system = 'ona'") != []


@pytest.mark.parametrize(
    ("log", "protocol"),
    [
        ("''OUT: <a --> b>.\nOUT: <b --> c>.\n'''", {}),
        ("[9] OUT: <a --> b>.\n[9] [10] OUT: <b --> c>.\n[11] [12] ", {"OUT": r"\[\d+\] OUT: "}),
    ],
)
def test_lines_that_an_older_log_ran_into_a_sentinel_s_reply_are_read(log, protocol):
    outputs = {kind: f"{start}(?P<narsese>.*)" for kind, start in protocol.items()}
    found = read_log(log, ConfiguredDialect({"outputs": outputs}), sentinel_remnant(log))
    assert [logged.output.narsese for logged in found] == ["<a --> b>.", "<b --> c>."]


def test_pynars_announces_cycles_in_a_line_that_begins_as_its_reply_does():
    start = "Input:    INFO  : "
    log = f"{start}{start}Run 2 cycles.\n0.7 0.3 0.8 OUT   : <a --> b>.\n{start}"
    (found,) = read_log(log, all_dialects()["pynars"], sentinel_remnant(log))
    assert (found.output.type, found.cycle) == ("OUT", 2)


def test_a_cut_log_says_so_and_keeps_what_met_an_expectation(bench, monkeypatch):
    monkeypatch.setattr(session, "_KEPT_AT_EACH_END", 24)
    write("t.nal", CHAIN + "''expect-cycle(9, 1): OUT <a --> c>.\n1")
    bench.run("nal", suite="t.nal", reasoner=TOY)
    assert rows(bench, "term, cycle, met, log_is_cut") == [
        ("<a --> d>", None, False, True),
        ("<a --> c>", None, True, True),
    ]


@pytest.mark.parametrize("reasoner", ["OpenNARS 3.0.4", "my fork"])
def test_babelnar_s_console_is_read_without_its_noise(bench, reasoner):
    console = [
        "[IN] IN: <a --> b>. %1.00;0.90% {0 : (-7,0)}",
        "[OUT] OUT: <a --> b>. %1.00;0.90% {0 : (-7,0)}",
        "[INFO] INFO: Running 1 cycles.",
        "\x1b[1m[OUT] OUT: (&&,<#7 --> b>,<#7 --> a>). :+5: %1.00;0.81% {1|6 : (-7,0)}\x1b[0m",
        "[OUT] OUT: (&&,<#2 --> a>,<#2 --> b>). :+4: %1.00;0.81% {2|6 : (-7,1)}",
        "[OUT] [# x. #] OUT: (&&,<#1 --> a>,<#1 --> b>). :+3: %0.50;0.40% {3|6 : (-7,2)}",
        "[OUT] OUT: (/,&/,_,a)! %1.00;0.28% {3 : (-7,2)}",
        "[EXE] EXE: $0.45;0.90;0.95$ ^add([{SELF}, 2])=null",
    ]
    imported(bench, reasoner, "\n".join(console))
    both = "(&&,<#1 --> a>,<#1 --> b>)"
    assert rows(bench, f"{SAID}, cycle, times, met") == [
        ("OUT", both, ".", ":/:", 1, 1, 0.81, 1, 2, None),
        ("OUT", both, ".", ":/:", 2, 0.5, 0.4, 1, 1, None),
        ("OUT", "(/,&/,_,a)", "!", None, 1, 1, 0.28, 1, 1, None),
        ("EXE", "<(*,{SELF},2) --> ^add>", None, None, 1, None, None, 1, 1, None),
    ]


def test_an_import_without_output_has_no_rows(bench):
    imported(bench, "OpenNARS 1.5.8", None)
    assert rows(bench, "term") == []


@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        *((f"opennars-{version}",) * 2 for version in ("1.5.8", "3.0.4", "3.1.2")),
        ("opennars-3.0.4", "opennars-stock"),
        ("opennars-4", "pynars"),
    ],
)
def test_every_dialect_on_recorded_output(bench, shared_data, name, dialect):
    capture = shared_data / "nal" / "transcripts" / name / "1.0.txt"
    command = [sys.executable, str(SUPPORT / "replayed_reasoner.py"), str(capture)]
    config = {"reasoners": {"r": {"dialect": dialect, "command": command}}}
    write("runtally.hjson", json.dumps(config))
    script = shared_data / "nal/babelnar/nal/single_step/1.0.nal"
    assert_agrees(bench, bench.run("nal", suite=script))
    assert rows(bench, "kind, term, round(frequency, 2), cycle") == [
        ("OUT", "<bird --> swimmer>", 0.87, 1)
    ]


@pytest.mark.parametrize("store", ["1.db", "5.db"])
def test_the_run_of_an_old_store_agrees_there_and_when_imported(bench, store):
    shutil.copy(ROOT / "tests/store/formats" / store, bench.path)
    other = Workbench("other.db")
    other.import_(bench.path)
    for opened in (bench, other):
        (run,) = (run for run in opened.runs() if run.label == "первый")
        assert_agrees(opened, opened.show(run.id))
