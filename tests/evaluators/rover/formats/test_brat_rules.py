"""Whatever the voters gave, the reference must pass the checks with which brat loads a file."""

import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from runtally.evaluators.rover.corpus.files import Corpus, DocumentFiles, File
from runtally.evaluators.rover.voting.vote import CorpusVote
from runtally.plugin import Context, Text

TEXTS = st.text("ab 北🎉\t\n\r\x0b\x85\u2028\xa0", min_size=12, max_size=12)
RANGE = st.lists(st.integers(0, 13), min_size=2, max_size=2).map(lambda r: f"{min(r)} {max(r)}")
LABELS = st.sampled_from(["A", "B", "Given name", "x\xa0y", "a:b", "é"])
ENTITIES = st.lists(st.tuples(LABELS, st.lists(RANGE, min_size=1, max_size=3)), max_size=4)
LINKS = st.lists(
    st.sampled_from(
        [
            *("R1\tNear Arg1:T1 Arg2:T2", "E1\tA:T1 Theme:T2", "E2\tB:T2 Cause:E1", "A1\tSure E1"),
            *("M2\tSize T3 big", "N1\tReference T1 Wiki:5\tx", "*\tSame T1 T2", "#1\tNote T2\thm"),
        ]
    ),
    unique=True,
    max_size=4,
)
FILES = st.lists(st.tuples(ENTITIES, LINKS), min_size=1, max_size=3)
VOTES = st.sampled_from(["pooled", "crowd", "region", "char"])


def reference(text, files, method):
    answers = {}
    for voter, (entities, links) in enumerate(files):
        lines = [
            f"T{n}\t{label} {';'.join(ranges)}\t" for n, (label, ranges) in enumerate(entities, 1)
        ]
        answers[str(voter)] = File("d.ann", Text("\n".join([*lines, *links]).encode()))
    sources = DocumentFiles("d", File("d.txt", Text(text.encode())), None, answers)
    options = {
        "vote": method,
        "voters": [],
        "missing": "abstain",
        "keep_going": False,
        "ties": "first",
    }
    corpus = Corpus([sources], dict.fromkeys(answers, ""), None, [])
    vote = CorpusVote(corpus, options, Context(Path(), None))
    return vote.reference_file(vote.states[0]).decode()


@given(TEXTS, FILES, VOTES)
def test_brat_s_rules_for_spans_labels_and_ids_hold(text, files, method):
    lines = [line.split("\t", 2) for line in reference(text, files, method).splitlines()]
    ids = [name for name, *_ in lines if name != "*"]
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"[TREAN#]\d+", name) for name in ids)
    for name, data, *quoted in lines:
        if name[0] == "T":
            _, places = data.split(None, 1)
            ranges = [tuple(map(int, piece.split())) for piece in places.split(";")]
            bounds = [bound for piece in ranges for bound in piece]
            assert bounds == sorted(bounds)
            assert all(start < end <= len(text) for start, end in ranges)
            assert quoted == [" ".join(text[start:end] for start, end in ranges)]
        else:
            assert set(re.findall(r"\b[TE]\d+\b", data)) <= set(ids)
        if name[0] == "E":
            label, trigger = data.split()[0].split(":")
            assert [label] == [line[1].split()[0] for line in lines if line[0] == trigger]
            assert not [one for one in lines if one[0][0] in "AN#" and trigger in one[1].split()]
