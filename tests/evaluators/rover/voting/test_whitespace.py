"""White space does not split a vote, and never makes the reference invalid BRAT."""

from pathlib import Path

import pytest
from support.brat import corpus, counts_of, written

TEXT = "Then Mira saw Oslo.\n"


@pytest.mark.parametrize("method", ["region", "char"])
@pytest.mark.parametrize("forms", [("5 9", "5 10"), ("4 9", "5 10")])
def test_white_space_at_a_span_s_ends_does_not_split_a_vote(bench, forms, method):
    one, other = ([f"PER {form}"] for form in forms)
    inputs = corpus(TEXT, a=one, b=one, c=other, d=other, e=[], f=[], g=[])
    run = bench.run("rover", **inputs, out="out", vote=method)
    assert (written("out/doc.ann"), bench.ties(run)) == (["PER 5 9"], [])
    assert "white space at the ends of" in run.warnings[0]


def test_a_shared_space_does_not_join_two_regions(bench):
    inputs = corpus(TEXT, a=["PER 5 10"], b=["PER 5 10", "V 9 13"], c=["V 9 13"])
    run = bench.run("rover", **inputs, out="out")
    assert (written("out/doc.ann"), bench.ties(run)) == (["PER 5 9", "V 10 13"], [])


@pytest.mark.parametrize("gap", ["\n", "\r\n", " \n\n  ", "\u2028"])
def test_a_span_over_a_line_break_is_written_in_fragments(bench, gap):
    holt, end = 4 + len(gap), 8 + len(gap)
    whole, pieces = f"T1\tPER 0 {end}\tMira Holt\n", f"T1\tPER 0 4;{holt} {end}\tMira Holt\n"
    inputs = corpus(f"Mira{gap}Holt saw Oslo.\n", a=whole, b=whole, c=pieces, d=[], e=[])
    run = bench.run("rover", **inputs, out="out")
    assert Path("out/doc.ann").read_text() == pieces
    assert counts_of(run, "a", "vote.exact.F1") == [1, 0, 0]
    assert bench.tool("rover", "score", gold="out", systems=["a"])["systems"]["a"]["all"]["f1"] == 1


def test_a_decided_span_over_a_line_break_is_written_in_fragments(bench):
    run = bench.run("rover", **corpus("Mira\nHolt saw.\n", a=["PER Mira"], b=[]))
    bench.decide(run, [bench.ties(run)[0] | {"spans": [{"label": "PER", "start": 0, "end": 9}]}])
    bench.export(run, format="brat", out="out")
    assert written("out/doc.ann") == ["PER 0 4;5 9"]


def test_spaced_labels_and_overlapping_fragments_are_written_as_brat_loads_them(bench):
    content = "T1\tFirst Name 5 9\tMira\nT2\tLOC 14 17;16 18\tOsl lo\n"
    run = bench.run("rover", **corpus(TEXT, a=content, b=content), out="out")
    assert Path("out/doc.ann").read_text() == "T1\tFirst_Name 5 9\tMira\nT2\tLOC 14 18\tOslo\n"
    assert "'First Name' is written as 'First_Name'" in run.warnings[0]
