"""Entities in words."""

from collections.abc import Sequence

from runtally.evaluators.rover.formats.spans import Span

NO_ENTITY = "no entity"
_LONGEST_QUOTE = 40


def quoted(words: str) -> str:
    half = _LONGEST_QUOTE // 2
    return f"“{words if len(words) <= _LONGEST_QUOTE else f'{words[:half]}…{words[-half:]}'}”"


def spans_in_words(spans: Sequence[Span], text: str) -> str:
    return ", ".join(f"{span.label} {quoted(span.words(text))}" for span in spans) or NO_ENTITY
