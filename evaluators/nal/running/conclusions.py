"""What a reasoner concluded in a test, apart from budgets, evidence, times and spelling."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from runtally.evaluators.nal.narsese.canonical import canonical_text
from runtally.evaluators.nal.narsese.matching import standard_tense
from runtally.evaluators.nal.narsese.parser import NarseseError, parse_term
from runtally.evaluators.nal.reasoners.dialect import Dialect
from runtally.evaluators.nal.reasoners.logs import LoggedOutput
from runtally.evaluators.nal.suite.expectation import Output
from runtally.plugin import short_digest

CONCLUSION_TYPES = ("OUT", "ANSWER", "EXE", "ACHIEVED", "ANTICIPATE")
# All that follows the label of a line that ends in OpenNARS's stamp, {cycle : evidence}.
_STAMPED = re.compile(r"[^:]*:(.* \{-?[0-9][^{}]*:[^{}]*\})\s*")
# Any budget, any dt, the term, and then its punctuation with any tense and truth value.
_ANY_SENTENCE = re.compile(r"(?:\$[0-9.; ]*\$ *)?(dt=\S+ +)?([^%]+)([.?!@](?: +:\S+:)?(?: +%.*%)?)")


class Conclusion(NamedTuple):
    """What a line says, without its budget, evidence and time. Each field is a column."""

    kind: str
    term: str
    punctuation: str | None = None
    tense: str | None = None
    frequency: float | None = None
    confidence: float | None = None
    dt: float | None = None


class Echoes:
    """Finds the inputs that OpenNARS 3.0 prints again as `OUT`, with the same stamp."""

    def __init__(self) -> None:
        self._inputs: set[str] = set()

    def is_echo(self, output: Output) -> bool:
        """Tell whether an output repeats an input. It must be given each output, in order."""
        line = output.line.strip()
        if not (stamped := line.endswith("}") and _STAMPED.fullmatch(line)):
            return False
        if output.type == "IN":
            self._inputs.add(stamped[1])
        return output.type == "OUT" and stamped[1] in self._inputs


def conclusions_digest(
    outputs: Iterable[Output], dialect: Dialect, first_cycles: Sequence[int | None]
) -> str:
    """Hash the set of a test's conclusions, with the cycles at which its expectations were met.

    The conclusions' order, their repeats and their other cycles do not count.
    """
    logged = (LoggedOutput(output, None, False) for output in outputs)
    found = {conclusion_of(one.output, dialect) for one in derived(logged, {}, dialect)}
    return short_digest([sorted(map(repr, found)), first_cycles])


def derived(
    outputs: Iterable[LoggedOutput], detail: Mapping[str, Any], dialect: Dialect
) -> Iterator[LoggedOutput]:
    """Keep the outputs that are conclusions, and add any of the `detail` that a cut log lost.

    The echo of an input is no conclusion, unless the trial took it for one.
    """
    evidence = dict.fromkeys(
        check["output"] for check in detail.get("checks", ()) if check["output"]
    )
    found, echoes = set(), Echoes()
    for logged in outputs:
        kind, line = logged.output.type, logged.output.line.strip()
        is_echo = echoes.is_echo(logged.output)
        if line in evidence:
            found.add(line)
        if kind in CONCLUSION_TYPES and (line in evidence or not is_echo):
            yield logged
    for line in evidence:
        lost = None if line in found else dialect.parse_output(line)
        if lost and lost.type in CONCLUSION_TYPES:
            yield LoggedOutput(lost, None, False)


def conclusion_of(output: Output, dialect: Dialect) -> Conclusion:
    """Read what an output says. Reasoners do derive malformed terms, which stay as printed."""
    if output.operation:
        return Conclusion(output.type, canonical_text(dialect.normalise(output.operation)))
    narsese = output.narsese.strip()
    # The term and the rest are read apart, since a long test repeats both in new combinations.
    parts = _ANY_SENTENCE.fullmatch(narsese)
    if parts and (values := _values(f"{parts[1] or ''}x{parts[3]}")):
        return Conclusion(output.type, _term_text(parts[2], dialect), *values)
    if sentence := output.sentence:
        term = canonical_text(dialect.normalise(sentence.term))
        rest = sentence.format_with_term("x")
        return Conclusion(output.type, term, *(_values(rest) or ()))
    return Conclusion(output.type, narsese or output.line.strip())


@lru_cache(maxsize=1 << 14)
def _values(text: str) -> tuple[Any, ...] | None:
    """Return a sentence's fields of a `Conclusion`, from the punctuation on; None if malformed."""
    if (sentence := Output("OUT", "", text).sentence) is None:
        return None
    frequency, confidence = [*map(float, sentence.truth), None, None][:2]
    offset = float(sentence.offset) if sentence.offset else None
    return (
        sentence.punctuation,
        standard_tense(sentence.tense) or None,
        frequency,
        confidence,
        offset,
    )


@lru_cache(maxsize=1 << 14)
def _term_text(printed: str, dialect: Dialect) -> str:
    try:
        return canonical_text(dialect.normalise(parse_term(printed)))
    except NarseseError:
        return printed
