"""The bundled suite's expected truth values follow from NAL's truth functions."""

import pytest

from runtally.evaluators.nal.suite.formulas import evaluate, premises_of, read_formulas, truth_of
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
        premises = [truth_of(premise) for premise in premises_of(script).values()]
        formulas = read_formulas(text, script)
        for line, check in script.checks:
            expected = check.expectation.sentence
            if expected.punctuation == ".":
                value = evaluate(formulas[line][1], premises)
                assert expected.truth == tuple(f"{n:.2f}" for n in value), path.name
