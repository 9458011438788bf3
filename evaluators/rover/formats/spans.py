"""Entities, and the stretches of text that they cover."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

# Code points from 0, the end excluded.
Range = tuple[int, int]


class Span(NamedTuple):
    """An entity. Only a discontinuous one has `fragments`, in the order of the text."""

    start: int
    end: int
    label: str
    fragments: tuple[Range, ...] = ()

    @property
    def ranges(self) -> tuple[Range, ...]:
        """The start and end of each fragment. A continuous entity has one."""
        return self.fragments or ((self.start, self.end),)

    def words(self, text: str) -> str:
        """Return its text in a document, with a space between fragments."""
        if not self.fragments:
            return text[self.start : self.end]
        return " ".join(text[start:end] for start, end in self.fragments)


Spans = tuple[Span, ...]


def span_of(label: str, ranges: Iterable[Range]) -> Span:
    """Make an entity from one or more ranges, in any order."""
    ordered = tuple(sorted(ranges))
    end = max(end for _, end in ordered)
    return Span(ordered[0][0], end, label, ordered if len(ordered) > 1 else ())


def merged(ranges: Iterable[Range]) -> tuple[Range, ...]:
    """Join the ranges that overlap or touch, and sort them."""
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return tuple(joined)


def covered(spans: Iterable[Span]) -> tuple[Range, ...]:
    """Return the ranges that some spans cover, merged."""
    return merged(piece for span in spans for piece in span.ranges)


def without(ranges: Iterable[Range], holes: Iterable[Range]) -> tuple[Range, ...]:
    """Return what is left of `ranges` when the characters of `holes` are taken out."""
    left = list(ranges)
    for low, high in holes:
        cut = (piece for a, b in left for piece in ((a, min(b, low)), (max(a, high), b)))
        left = [(start, end) for start, end in cut if start < end]
    return merged(left)


def touching(spans: Iterable[Span], ranges: Sequence[Range]) -> Spans:
    """Return the spans that share a character with any of the ranges."""
    return tuple(span for span in spans if share_characters(span.ranges, ranges))


def share_characters(these: Sequence[Range], those: Sequence[Range]) -> bool:
    """Tell whether two sets of ranges have a character in common."""
    return any(a < d and c < b for a, b in these for c, d in those)


def pack(spans: Iterable[Span]) -> list[list[Any]]:
    """Give spans the form that is stored: the label, then the start and end of each fragment."""
    return [
        [label, *(bound for piece in fragments for bound in piece)]
        if fragments
        else [label, start, end]
        for start, end, label, fragments in spans
    ]


def unpack(packed: Iterable[Sequence[Any]]) -> Spans:
    """Read spans back from the form that `pack` gives."""
    return tuple(
        span_of(item[0], zip(item[1::2], item[2::2], strict=True))
        if len(item) > 3
        else Span(item[1], item[2], item[0])
        for item in packed
    )
