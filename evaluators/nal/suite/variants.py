"""`--vary`: copies of a test with other truth values, and expectations that are computed anew.

A variant is an ordinary script, so one that fails can be saved and run by itself.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random

from runtally.evaluators.nal.narsese.matching import same_numbers
from runtally.evaluators.nal.narsese.truth import Truth
from runtally.evaluators.nal.suite.formulas import evaluate, premises_of, read_formulas, truth_of
from runtally.evaluators.nal.suite.loading import NalTest
from runtally.evaluators.nal.suite.native_script import parse_test
from runtally.evaluators.nal.suite.script import Check, Claim, SaveOutputs, Script
from runtally.plugin import Faults, InputError, faults_at, raise_together

_TRUTH = re.compile(r"%([0-9.; ]+)%|(?<=[.!:] )\{([0-9.]+ [0-9.]+)\}$")
_STAMP = re.compile(r"\s\{[0-9]+(?:\|-?[0-9]+)? *:[^{}]*\}$")
# In hundredths. A frequency is mirrored for a negative premise, since some rules need one.
_FREQUENCIES, _CONFIDENCES = (55, 99), (60, 95)
# An exact value must be this near to its two decimals, which leaves 0.001 for a reasoner's error.
_MOST_ROUNDING = 0.004
# Reasoners discard conclusions that are much weaker than this.
_LEAST_CONFIDENCE = 0.1
_MOST_DRAWS = 5000


def with_variants(tests: Sequence[NalTest], count: int) -> tuple[list[NalTest], list[str]]:
    """Put `count` variants after each test that has a `' truth:` line.

    Returns:
        The tests, and a warning if some have no such line.

    Raises:
        InputError: A formula is malformed or does not give its expectation, or no test has one.
    """
    varied, fixed, faults = [], [], Faults()
    for test in tests:
        varied.append(replace(test, original=test.id))
        with faults.caught():
            if test.script and (formulas := _checked_formulas(test, test.script)):
                varied += [_variant(test, formulas, number) for number in range(1, count + 1)]
            else:
                fixed.append(test.id)
    raise_together(faults)
    if len(fixed) == len(tests):
        hint = "Write ' truth: deduction(p1, p2) or the like above each expected truth value."
        raise InputError("no test has a truth formula, so there is nothing to vary", hint=hint)
    named = ", ".join(fixed[:10]) + (f" and {len(fixed) - 10} more" if fixed[10:] else "")
    return varied, [f"not varied, for lack of a ' truth: line: {named}"] if fixed else []


def _checked_formulas(test: NalTest, script: Script) -> dict[int, str]:
    """Return the formula for each line that expects a truth value, or none if the test has none."""
    formulas, lines = read_formulas(test.text, script), test.text.split("\n")
    expected = {
        line: found
        for line, action in script.actions
        if isinstance(action, Check | Claim) and (found := _TRUTH.search(lines[line - 1].strip()))
    }
    for line in sorted(formulas.keys() | expected.keys()) if formulas else ():
        if line not in formulas:
            hint = "Give every expected truth value a ' truth: line, or it cannot be varied."
            raise InputError("this has no formula", where=f"{test.path}:{line}", hint=hint)
        with faults_at(f"{test.path}:{formulas[line][0]}"):
            if line not in expected:
                raise InputError("no expected truth value follows this formula")
            premises = [truth_of(one) for at, one in premises_of(script).items() if at < line]
            value = [f"{n:.6f}" for n in evaluate(formulas[line][1], premises)]
            written = (expected[line][1] or expected[line][2]).replace(";", " ").split()
            if not same_numbers(written, value, test.tolerance):
                raise InputError(
                    f"{formulas[line][1]} gives %{';'.join(value)}%,"
                    f" but line {line} expects {expected[line][0]}",
                    hint="Correct one of them.",
                )
    return {line: formula for line, (_, formula) in formulas.items()}


def _variant(test: NalTest, formulas: Mapping[int, str], number: int) -> NalTest:
    """Make one variant. It depends only on the test's file name, its content and `number`."""
    assert test.script
    premises = {line: truth_of(one) for line, one in premises_of(test.script).items()}
    with faults_at(test.path):
        values = _draw(premises, formulas, Random(f"{test.path.stem} {number}"))
    lines = test.text.split("\n")
    for line, value in values.items():
        lines[line - 1] = _with_truth(lines[line - 1].strip(), value)
    for line, action in test.script.actions:
        if isinstance(action, SaveOutputs):
            lines[line - 1] = ""  # The file is the original's.
    text = "\n".join(lines)
    script = parse_test(text, test.path)
    name = f"{test.id}~{number}"
    return NalTest(test.path, name, text, script, tolerance=test.tolerance, original=test.id)


def _draw(
    premises: Mapping[int, Truth], formulas: Mapping[int, str], random: Random
) -> dict[int, Truth]:
    """Draw the premises until no sound way of rounding could change an expected value.

    Returns:
        The truth value of each premise and each expectation, by its line.
    """
    original = list(premises.values())
    least = {f: min(_LEAST_CONFIDENCE, evaluate(f, original)[1]) for f in formulas.values()}
    for _ in range(_MOST_DRAWS):
        drawn: list[Truth] = []
        for frequency, _ in original:
            hundredths = random.randint(*_FREQUENCIES)
            hundredths = hundredths if frequency >= 0.5 else 100 - hundredths
            drawn.append((hundredths / 100, random.randint(*_CONFIDENCES) / 100))
        if all(_is_safe(formula, drawn, bound) for formula, bound in least.items()):
            expected = {line: evaluate(formula, drawn) for line, formula in formulas.items()}
            return dict(zip(premises, drawn, strict=True)) | expected
    hint = "Split it into tests with fewer formulas."
    raise InputError("no draw gives values that are all safe from rounding", hint=hint)


def _is_safe(formula: str, premises: Sequence[Truth], least_confidence: float) -> bool:
    """Tell whether a value is strong enough, and has the same decimals however it is rounded."""
    exact, coarse = evaluate(formula, premises), evaluate(formula, premises, decimals=2)
    is_clear = all(abs(a - b) <= _MOST_ROUNDING for a, b in zip(exact, coarse, strict=True))
    return is_clear and exact[1] >= least_confidence


def _with_truth(line: str, value: Truth) -> str:
    """Replace the truth value in a line. A premise that has none gets one, before any stamp."""
    truth = f"%{value[0]:.2f};{value[1]:.2f}%"
    stamp = _STAMP.search(line)
    text, end = (line[: stamp.start()], stamp[0]) if stamp else (line, "")
    replaced, found = _TRUTH.subn(truth, text)
    return (replaced if found else f"{text} {truth}") + end
