"""The bundled suite's expected truth values follow from NAL's truth functions."""

import pytest
from support import write

from runtally.evaluators.nal.suite.formulas import evaluate, premises_of, read_formulas, truth_of
from runtally.evaluators.nal.suite.loading import BUNDLED, gather_tests
from runtally.evaluators.nal.suite.script import parse_script, script_title
from runtally.plugin import Context
from runtally.plugin.config import Config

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


def test_it_runs_beside_the_users_tests_and_a_file_of_two_styles_is_told_so(tmp_path):
    write("mine.nal", "a.\n''outputMustContain('a')\n\n''expect-contains: IN a.")
    tests = gather_tests(["bundled", "mine.nal"], Context(tmp_path, Config()), keep_going=False)
    assert [len(tests), tests[0].id, tests[-1].id] == [113, "1.0", "mine"]
    assert "mine.nal:4: the test mixes BabelNAR's and OpenNARS's" in tests[-1].fault
