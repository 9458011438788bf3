"""The bundled suite's expected truth values follow from NAL's truth functions."""

import re

import pytest
from support import nal_truth

from runtally.evaluators.nal.suite.loading import BUNDLED
from runtally.evaluators.nal.suite.script import parse_script, script_title

RULES_BY_LEVEL = {1: 9, 2: 20, 3: 16, 4: 9, 5: 30, 6: 28}


def test_each_numbered_rule_has_a_test_with_a_name_of_its_own():
    texts = {path.stem: path.read_text(encoding="utf-8") for path in BUNDLED.glob("*.nal")}
    assert set(texts) == {
        f"{n}.{rule}" for n, size in RULES_BY_LEVEL.items() for rule in range(size)
    }
    assert len({script_title(text) for text in texts.values()}) == 112


@pytest.mark.parametrize("level", RULES_BY_LEVEL)
def test_expected_truth(level):
    """Above each expected belief stands its formula, in which p1 is the first premise."""
    for path in BUNDLED.glob(f"{level}.*.nal"):
        text = path.read_text(encoding="utf-8")
        script = parse_script(text, path)
        premises = [tuple(map(float, s.truth)) for s in script.sentences if s.truth]
        names = vars(nal_truth) | {f"p{number}": truth for number, truth in enumerate(premises, 1)}
        for line, check in script.checks:
            expected = check.expectation.sentence
            if expected.punctuation == ".":
                formula = re.fullmatch(r"' truth: (\w+\(.*\))", text.split("\n")[line - 2])[1]
                assert expected.truth == tuple(f"{n:.2f}" for n in eval(formula, names)), path.name
