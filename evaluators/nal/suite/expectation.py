"""What a test expects a reasoner to print, and whether an output meets it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from runtally.evaluators.nal.narsese.matching import same_numbers, same_tense, same_term
from runtally.evaluators.nal.narsese.parser import NarseseError, parse_sentence, parse_term
from runtally.evaluators.nal.narsese.syntax import Sentence, Term
from runtally.plugin import suggest

OUTPUT_TYPES = (
    *("IN", "OUT", "ANSWER", "EXE", "ACHIEVED", "ANTICIPATE"),
    *("ERROR", "INFO", "COMMENT", "TERMINATED", "OTHER"),
)
# Each is tried as the start of the expected operation.
MOST_OPERATIONS = 100


@dataclass(frozen=True)
class Output:
    """A line that a reasoner printed, as its dialect classified it.

    Attributes:
        type: One of `OUTPUT_TYPES`.
        line: The whole line.
        narsese: The part that should be a sentence, without any label or stamp.
        operation: For an `EXE` line, the operator with its arguments.
    """

    type: str
    line: str
    narsese: str = ""
    operation: Term | None = None

    @cached_property
    def sentence(self) -> Sentence | None:
        """The parsed `narsese`, or None if that is no sentence. Most lines never need parsing."""
        with suppress(NarseseError):
            return _parse(self.type, self.narsese)
        return None


@dataclass(frozen=True)
class Expectation:
    """An expected output, written `TYPE [narsese] [(^op, args)]`. An absent part matches any."""

    type: str
    sentence: Sentence | None
    operation: Term | None

    def __str__(self) -> str:
        return " ".join(str(part) for part in (self.type, self.sentence, self.operation) if part)


def parse_expectation(text: str) -> Expectation:
    """Parse `TYPE [narsese] [(^op, args)]`.

    Raises:
        NarseseError: The type is unknown, or the rest is malformed.
    """
    kind, rest = [*text.split(maxsplit=1), "", ""][:2]
    if kind.upper() not in OUTPUT_TYPES:
        raise NarseseError(f"'{kind}' is not a type of output. {suggest(kind, OUTPUT_TYPES)}")
    if rest.count("(^") > MOST_OPERATIONS:
        raise NarseseError(f"it has more than {MOST_OPERATIONS} operations")
    kind, operation = kind.upper(), None
    for start in (at for at in range(len(rest)) if rest.startswith("(^", at)):
        with suppress(NarseseError):
            rest, operation = rest[:start].strip(), parse_term(rest[start:])
            break
    return Expectation(kind, _parse(kind, rest) if rest else None, operation)


def _parse(kind: str, narsese: str) -> Sentence:
    try:
        return parse_sentence(narsese)
    except NarseseError:
        if kind != "ANTICIPATE":
            raise
    return Sentence(parse_term(narsese), "")  # An anticipation is a bare term.


class Matcher:
    """Compares a reasoner's outputs with one expectation.

    Args:
        expected: The expectation.
        normalise: The dialect's rewriting of terms, which is applied to both sides.
        tolerance: By how much the numbers of a truth value or a budget may differ.
    """

    def __init__(
        self, expected: Expectation, normalise: Callable[[Term], Term], tolerance: Decimal
    ) -> None:
        self.expected = expected
        self._normalise = normalise
        self.tolerance = tolerance
        self._term = normalise(expected.sentence.term) if expected.sentence else None
        self._words = _words(self._term) if self._term else set()

    def matches(self, output: Output) -> bool:
        """Whether the output shows all that is expected."""
        return self.could_match(output) and not self.missing_value(output)

    def missing_value(self, output: Output) -> str | None:
        """Name the expected number that the output's sentence leaves out, if there is one."""
        wanted = self.expected.sentence
        if wanted is None or (found := output.sentence) is None:
            return None
        if len(found.truth) < len(wanted.truth):
            return "confidence" if found.truth else "truth value"
        if len(found.budget) < len(wanted.budget):
            return "whole budget" if found.budget else "budget"
        if wanted.offset and not found.offset:
            return "dt"
        return None

    def could_match(self, output: Output) -> bool:
        """Whether the output agrees with the expectation, apart from numbers that it leaves out."""
        wanted = self.expected.sentence
        if output.type != self.expected.type or not self._operation_matches(output.operation):
            return False
        if wanted is None:
            return True
        found = self._with_same_term(output)
        return (
            found is not None
            and (found.punctuation == wanted.punctuation or not found.punctuation)
            and same_tense(wanted.tense, found.tense)
            and same_numbers(wanted.truth, found.truth, self.tolerance)
            and same_numbers(wanted.budget, found.budget, self.tolerance)
            and same_numbers(wanted.offset.split(), found.offset.split(), Decimal(0))
        )

    def nearest(self, outputs: Iterable[Output]) -> Output | None:
        """Return the output with the expected term or operator that is closest, if any."""
        expected = self.expected
        derived = (o for o in outputs if o.type != "IN" or expected.type == "IN")
        if expected.sentence is None:
            name = expected.operation and expected.operation.head
            return next((o for o in derived if o.operation and o.operation.head == name), None)
        wanted = expected.sentence

        def distance(output: Output) -> tuple[bool, bool, Decimal, bool]:
            found = output.sentence
            assert found
            truths = zip(wanted.truth, found.truth, strict=False)
            gap = sum((abs(Decimal(one) - Decimal(other)) for one, other in truths), Decimal())
            other_mark = found.punctuation != wanted.punctuation
            lacks_truth = len(found.truth) < len(wanted.truth)
            return other_mark, lacks_truth, gap, output.type != expected.type

        # A question about the term says nothing of its truth.
        candidates = [
            output
            for output in derived
            if (found := self._with_same_term(output))
            and (found.truth or not wanted.truth or found.punctuation == wanted.punctuation)
        ]
        return min(candidates, key=distance, default=None)

    def _with_same_term(self, output: Output) -> Sentence | None:
        """Return the output's sentence if it has the expected term."""
        # Most of a long run's lines lack one of the words, and need no parsing.
        if not all(word in output.narsese for word in self._words):
            return None
        found = output.sentence
        if found and self._term and same_term(self._term, self._normalise(found.term)):
            return found
        return None

    def _operation_matches(self, found: Term | None) -> bool:
        wanted = self.expected.operation
        if wanted is None:
            return True
        if found is None or found.head != wanted.head:
            return False
        return not wanted.parts or same_term(self._normalise(wanted), self._normalise(found))


def _words(term: Term) -> set[str]:
    """Return the words that every spelling of a term must contain."""
    return {t.head for t in term.walk() if not t.parts and not t.is_variable and t.head != "_"}
