"""Whatever a file holds, its reader gives results or a refusal, and never another error."""

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from inputs.damage import damaged
from inputs.readers import READERS, outcome

# A suite has the most to get wrong. CoNLL-U and BRAT are slow, and have such tests of their own.
_EXAMPLES = {"suite.hjson": 400, "system.conllu": 30, "doc.ann": 20, "doc.txt": 10}
_QUICK = settings(suppress_health_check=list(HealthCheck), phases=[Phase.generate])


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_sample(name):
    @settings(_QUICK, max_examples=_EXAMPLES.get(name, 90 if "json" in name else 40))
    @given(damaged(name))
    def check(content):
        outcome(name, content)

    check()


@pytest.mark.parametrize("name", READERS)
def test_anything_at_all(name):
    marks = st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\x1f\x8b"])

    @settings(_QUICK, max_examples=12)
    @given(st.text() | st.builds(bytes.__add__, marks, st.binary()))
    def check(content):
        outcome(name, content)

    check()
