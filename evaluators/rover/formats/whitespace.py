"""White space in spans: line breaks, which BRAT cannot hold, and padding at a span's ends."""

import re
from collections.abc import Iterable

from runtally.evaluators.rover.formats.spans import Range, Span, Spans, span_of

# All that `str.splitlines` splits at, which is how brat reads an .ann file.
LINE_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
LINE_BREAK = re.compile(f"[{LINE_BREAKS}]")


def line_pieces(ranges: Iterable[Range], text: str) -> list[Range]:
    """Cut each range that holds a line break into its lines, trimmed of white space."""
    pieces = []
    for start, end in ranges:
        if not LINE_BREAK.search(text, start, end):
            pieces.append((start, end))
            continue
        offset = start
        for line in text[start:end].splitlines(keepends=True):
            if line.strip():
                pieces.append(trimmed_range(offset, offset + len(line), text))
            offset += len(line)
    return pieces


def split_at_lines(span: Span, text: str) -> Span | None:
    """Return a span as brat stores it, with a fragment for each line; None if nothing is left."""
    pieces = line_pieces(span.ranges, text)
    return span_of(span.label, pieces) if pieces else None


def all_split_at_lines(spans: Iterable[Span], text: str) -> Spans:
    """Apply `split_at_lines` to each span, and sort the distinct results."""
    return tuple(sorted({split for span in spans if (split := split_at_lines(span, text))}))


def trimmed(span: Span, text: str) -> Span:
    """Return a span without white space at the ends of its fragments, unless that is all it has."""
    if not (span.fragments or text[span.start].isspace() or text[span.end - 1].isspace()):
        return span
    if not span.fragments:
        start, end = trimmed_range(span.start, span.end, text)
        return Span(start, end, span.label) if start < end else span
    pieces = [trimmed_range(a, b, text) for a, b in span.ranges if text[a:b].strip()]
    return span_of(span.label, pieces) if pieces else span


def trimmed_range(start: int, end: int, text: str) -> Range:
    """Return a range of the text without the white space at its ends."""
    words = text[start:end]
    return end - len(words.lstrip()), start + len(words.rstrip())
