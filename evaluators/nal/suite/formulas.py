"""The `' truth: deduction(p1, p2)` comments that say how an expected truth value comes about."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress

from runtally.evaluators.nal.narsese.parser import NarseseError, parse_sentence
from runtally.evaluators.nal.narsese.syntax import Sentence
from runtally.evaluators.nal.narsese.truth import DEFAULT_TRUTH, FUNCTIONS, Truth
from runtally.evaluators.nal.suite.script import Say, Script, Verbatim
from runtally.plugin import InputError, suggest

_COMMENT = re.compile(r"'\s*truth\s*:\s*(.*)", re.IGNORECASE)
_LONGEST_FORMULA = 300
_HINT = "Write ' truth: deduction(p1, p2), where p1 is the test's first judgement or goal."


def read_formulas(text: str, script: Script) -> dict[int, tuple[int, str]]:
    """Find the formula above each expectation, with only comments and blank lines between them.

    Returns:
        By the line of each action that follows a formula, the formula's own line and its text.
    """
    action_lines = {line for line, _ in script.actions}
    formulas, waiting = {}, None
    for number, line in enumerate(text.split("\n"), 1):
        if comment := _COMMENT.fullmatch(line.strip()):
            waiting = number, comment[1]
        elif waiting and number in action_lines:
            formulas[number], waiting = waiting, None
    return formulas


def premises_of(script: Script) -> dict[int, Sentence]:
    """Return the judgements and goals that a script of any style inputs, by their lines."""
    inputs = {}
    for line, action in script.actions:
        if isinstance(action, Say):
            inputs[line] = action.sentence
        elif isinstance(action, Verbatim):
            with suppress(NarseseError):
                inputs[line] = parse_sentence(action.line)
    return {line: one for line, one in inputs.items() if one.punctuation in ".!"}


def truth_of(premise: Sentence) -> Truth:
    """Return an input's truth value, with the default for any part that it leaves out."""
    frequency, confidence = (*premise.truth, *DEFAULT_TRUTH[len(premise.truth) :])
    return float(frequency), float(confidence)


def evaluate(formula: str, premises: Sequence[Truth], decimals: int | None = None) -> Truth:
    """Compute a formula. It is parsed, and never run as Python.

    Args:
        formula: A premise such as `p1`, or a truth function of formulas.
        premises: The values of `p1`, `p2` and so on.
        decimals: Round the result of each function to this, as some reasoners do.

    Raises:
        InputError: It is malformed, names an unknown function or premise, or is undefined.
    """

    def value(node: ast.expr) -> Truth:
        match node:
            case ast.Name(name) if re.fullmatch("p[1-9][0-9]*", name):
                if int(name[1:]) > len(premises):
                    raise InputError(f"there is no premise {name} above it", hint=_HINT)
                return premises[int(name[1:]) - 1]
            case ast.Call(ast.Name(name), arguments, []):
                if name not in FUNCTIONS:
                    hint = suggest(name, FUNCTIONS)
                    raise InputError(f"there is no truth function '{name}'", hint=hint)
                function, arity = FUNCTIONS[name]
                if len(arguments) != arity:
                    raise InputError(f"{name} takes {arity} premises, not {len(arguments)}")
                f, c = function(*map(value, arguments))
                return (f, c) if decimals is None else (round(f, decimals), round(c, decimals))
        raise SyntaxError

    if len(formula) > _LONGEST_FORMULA:
        raise InputError(f"the formula has more than {_LONGEST_FORMULA} characters")
    try:
        return value(ast.parse(formula, mode="eval").body)
    except (SyntaxError, ValueError):
        raise InputError(f"'{formula}' is no formula", hint=_HINT) from None
    except ZeroDivisionError:
        raise InputError(f"{formula} is undefined for these premises") from None
