"""Why an expectation was not met: the nearest conclusion, and the cause in a few words."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import filterfalse, permutations
from typing import NamedTuple

from runtally.evaluators.nal.narsese.matching import same_numbers, same_tense
from runtally.evaluators.nal.narsese.truth import FUNCTIONS, Truth
from runtally.evaluators.nal.reasoners.session import Session
from runtally.evaluators.nal.running.conclusions import Echoes
from runtally.evaluators.nal.suite.expectation import Matcher, Output
from runtally.evaluators.nal.suite.formulas import premises_of, truth_of
from runtally.evaluators.nal.suite.script import Script

NEVER_DERIVED, WRONG_TRUTH, TOO_LATE = "never derived", "wrong truth value", "derived too late"
# After a failure, as many cycles run again as the expectation allowed, within these bounds.
_FEWEST_EXTRA_CYCLES, _MOST_EXTRA_CYCLES = 100, 500
# With more premises, some function of some pair would give almost any value.
_MOST_PREMISES = 4
_MOST_FUNCTIONS_NAMED = 4


class Diagnosis(NamedTuple):
    """What went wrong with an expectation.

    Attributes:
        cause: A few words, such as `never derived`.
        nearest: The output that came closest, if any has the expected term or operator.
        note: More on the cause, such as the truth function that gives the nearest's value.
    """

    cause: str
    nearest: Output | None = None
    note: str = ""

    @property
    def details(self) -> str:
        """The nearest output and the note, as they end a result's message."""
        near = self.nearest
        said = near and (near.operation or near.narsese.strip() or near.line.strip())
        parts = [f"nearest: {near.type} {said}" if near else "", self.note]
        return "".join(f"; {part}" for part in parts if part)


def diagnose(matcher: Matcher, outputs: Sequence[Output], script: Script, line: int) -> Diagnosis:
    """Find the output nearest to an unmet expectation, and say in what it differs.

    Args:
        matcher: The expectation.
        outputs: What the reasoner printed, less the lines that match but may not count.
        script: The test, whose premises may explain a truth value.
        line: The expectation's line in it.
    """
    expected = matcher.expected
    nearest = matcher.nearest(filterfalse(Echoes().is_echo, outputs))
    wanted = expected.sentence
    if nearest is None:
        causes = {"EXE": "never executed", "ANSWER": "never answered", "OUT": NEVER_DERIVED}
        return Diagnosis(causes.get(expected.type, "never printed"))
    if wanted is None or (found := nearest.sentence) is None:
        return Diagnosis("wrong arguments", nearest)
    if found.punctuation not in (wanted.punctuation, ""):
        return Diagnosis(NEVER_DERIVED, nearest)
    if missing := matcher.missing_value(nearest):
        return Diagnosis(f"no {missing}", nearest, f"it gives no {missing}")
    if not same_numbers(wanted.truth, found.truth, matcher.tolerance):
        return wrong_truth(nearest, script, line)
    if not same_tense(wanted.tense, found.tense):
        return Diagnosis("wrong time", nearest)
    if nearest.type != expected.type:
        return Diagnosis(f"printed only as {nearest.type}", nearest)
    if not same_numbers(wanted.budget, found.budget, matcher.tolerance):
        return Diagnosis("wrong budget", nearest)
    return Diagnosis("wrong dt" if wanted.offset else "spelt otherwise", nearest)


def wrong_truth(nearest: Output, script: Script, line: int) -> Diagnosis:
    """Report a wrong value, and the functions of the premises above `line` that give it."""
    premises = [truth_of(one) for number, one in premises_of(script).items() if number < line]
    formulas = formulas_giving(nearest.sentence.truth if nearest.sentence else (), premises)
    named = " or ".join(formulas[:_MOST_FUNCTIONS_NAMED])
    more = ", among others" if formulas[_MOST_FUNCTIONS_NAMED:] else ""
    return Diagnosis(WRONG_TRUTH, nearest, named and f"that is the value of {named}{more}")


def formulas_giving(printed: Sequence[str], premises: Sequence[Truth]) -> list[str]:
    """List each truth function that gives a printed value, with the first premises that do."""
    if len(printed) < 2 or len(premises) > _MOST_PREMISES:
        return []
    found: dict[str, str] = {}
    for name, (function, arity) in FUNCTIONS.items():
        for chosen in permutations(range(len(premises)), arity):
            try:
                value = [f"{n:.9f}" for n in function(*(premises[index] for index in chosen))]
            except ZeroDivisionError:
                continue
            # The tolerance allows for a reasoner that keeps four decimals.
            if same_numbers(value, printed, Decimal("0.0002")):
                found.setdefault(name, f"{name}({', '.join(f'p{i + 1}' for i in chosen)})")
    return list(found.values())


def look_past_limit(
    session: Session,
    fits: Callable[[Output], bool],
    questions: Sequence[str],
    *,
    cycles: int,
    allowed: int,
) -> Diagnosis | None:
    """Run on after a failure, to see whether the output is only late. No result depends on it.

    Args:
        session: The reasoner, as the failure left it.
        fits: Tells whether an output would have met the expectation.
        questions: Those to ask again, if an answer is awaited.
        cycles: How many have run in the test.
        allowed: How many the expectation allowed.
    """
    extra, spent = min(max(allowed, _FEWEST_EXTRA_CYCLES), _MOST_EXTRA_CYCLES), 0
    with session.aside():
        while spent < extra:
            # Batches grow, so that a near miss is dated exactly and a long wait stays cheap.
            batch = min(max(1, spent // 3), extra - spent)
            spent += batch
            outputs = session.run_cycles(batch) + session.ask_again(questions)
            if late := next(filter(fits, outputs), None):
                when = f"{'at' if batch == 1 else 'by'} cycle {cycles + spent}"
                return Diagnosis(TOO_LATE, late, f"it came {when}, and the limit was {cycles}")
    return None
