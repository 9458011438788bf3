"""The bundled suite's expected truth values follow from NAL's truth functions."""

import pytest

from runtally.evaluators.nal.script import parse_script
from runtally.evaluators.nal.suite import BUNDLED


def from_evidence(positive, total):
    return positive / total, total / (total + 1)


def revision(f1, c1, f2, c2):
    w1, w2 = c1 / (1 - c1), c2 / (1 - c2)
    return [from_evidence(w1 * f1 + w2 * f2, w1 + w2)]


def weak_syllogism(f1, c1, f2, c2):
    """Abduction and induction, in both directions."""
    return [from_evidence(f1 * f2 * c1 * c2, f * c1 * c2) for f in (f1, f2)]


RULES = {
    "1.0": revision,
    "1.1": lambda f1, c1, f2, c2: [(f1 * f2, f1 * f2 * c1 * c2)],
    "1.2": weak_syllogism,
    "1.3": weak_syllogism,
    "1.4": lambda f1, c1, f2, c2: [from_evidence(f1 * f2 * c1 * c2, f1 * f2 * c1 * c2)],
    "1.5": lambda f, c: [from_evidence(f * c, f * c)],
    "1.6": lambda f, c: [(f, c)],
    "1.7": lambda f, c: [(f, c)],
    "1.8": lambda f, c: [(), ()],
}


@pytest.mark.parametrize("path", sorted(BUNDLED.glob("*.nal")), ids=lambda path: path.stem)
def test_expected_truth(path):
    script = parse_script(path.read_text(encoding="utf-8"), path)
    premises = [float(number) for sentence in script.sentences for number in sentence.truth]
    computed = [tuple(f"{n:.2f}" for n in truth) for truth in RULES[path.stem](*premises)]
    assert [check.expectation.sentence.truth for _, check in script.checks] == computed
