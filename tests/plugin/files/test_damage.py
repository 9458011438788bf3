"""Whatever a file holds, its reader gives results or a refusal, and never another error."""

from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from support.damage import damaged
from support.readers import READERS, outcome, read, sample

from runtally import InputError

# A suite has the most to get wrong. CoNLL-U and BRAT are slow, and have such tests of their own.
_EXAMPLES = {"suite.hjson": 400, "system.conllu": 30, "doc.ann": 20, "doc.txt": 10}
_QUICK = settings(suppress_health_check=list(HealthCheck), phases=[Phase.generate])
# For each sample, a replacement that leaves it valid and changes its results.
_EDITS = {
    **dict.fromkeys(("suite.hjson", "data.csv", "pairs.tsv", "data.txt"), ("café", "hotel")),
    **dict.fromkeys(("cases.jsonl", "words.txt", "test.hjson"), ("café", "hotel")),
    **dict.fromkeys(("babelnar.nal", "opennars.nal", "ona.nal"), ("café", "hotel")),
    **dict.fromkeys(("answers.jsonl", "answers.txt", "people.csv"), ("Zoé", "Ann")),
    **dict.fromkeys(("results.json", "results.csv"), ("PyNARS", "OpenNARS")),
    **dict.fromkeys(("doc.ann", "columns.conll"), ("LOC", "ORG")),
    "runtally.hjson": ("NAL-7", "NAL-8"),
    "agreement.hjson": ('"Case", "Number"', '"Case"'),
    "suite.json": ("neutral", "mixed"),
    "tests.json": ('"equals_label"', '"not_equals", "value": 2'),
    "pred_and_softmax.csv": ("0.2,0.7", "0.3,0.6"),
    "softmax.txt": ("0.2 0.7", "0.7 0.2"),
    "pred_and_conf.tsv": ("positive\t0.7", "negative\t0.7"),
    "binary_conf.txt": ("0.9", "0.1"),
    "pred_only.txt": ("2", "0"),
    "system.conllu": ("\tamod\t", "\tnmod\t"),
    "doc.txt": (" le 12 mars", ""),
    "decisions.jsonl": ("un prénom", "un nom"),
}


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_sample(name):
    clean = read(name, sample(name))
    assert clean
    seen = Counter()

    @settings(_QUICK, max_examples=_EXAMPLES.get(name, 90 if "json" in name else 40))
    @given(damaged(name))
    def check(content):
        found = outcome(name, content)
        if isinstance(found, InputError):
            assert found.message
            seen["refused"] += 1
        else:
            seen["same" if found == clean else "changed"] += 1

    check()
    assert seen["refused"] + seen["changed"], "no damage was noticed"
    assert read(name, sample(name)) == clean, "the damage outlasted its file"


@pytest.mark.parametrize("name", READERS)
def test_a_harmless_edit_is_read_and_shows_in_the_results(name):
    """A reader that refused all but its sample, or ignored what it read, would fail here."""
    old, new = _EDITS[name]
    assert read(name, sample(name).replace(old, new)) != read(name, sample(name))


@pytest.mark.parametrize("name", READERS)
def test_anything_at_all(name):
    marks = st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\x1f\x8b"])

    @settings(_QUICK, max_examples=12)
    @given(st.text() | st.builds(bytes.__add__, marks, st.binary()))
    def check(content):
        outcome(name, content)

    check()
    assert read(name, sample(name))
