"""Describing entities to a person, on the command line and in the panel."""

from collections.abc import Sequence

from runtally.evaluators.rover.formats.spans import Span

NO_ENTITY = "no entity"
_LONGEST_QUOTE = 40


def quoted(words: str) -> str:
    """Put words in quotation marks, without their middle if they are long."""
    half = _LONGEST_QUOTE // 2
    return f"“{words if len(words) <= _LONGEST_QUOTE else f'{words[:half]}…{words[-half:]}'}”"


def spans_in_words(spans: Sequence[Span], text: str) -> str:
    """List entities as `PER “Anna”, LOC “Oslo”`, or say that there is none."""
    return ", ".join(f"{span.label} {quoted(span.words(text))}" for span in spans) or NO_ENTITY
