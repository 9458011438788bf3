"""White space at the ends of spans, which is trimmed where it would split a vote."""

import numpy as np

from runtally.evaluators.rover.formats.span_table import Booleans, Integers, SpanTable, each
from runtally.evaluators.rover.formats.whitespace import trimmed


def trim_padding(spans: SpanTable, text: str) -> tuple[SpanTable, int]:
    """Trim the spans whose padding would split a vote.

    Padding does that where voters pad one entity differently, and where two neighbours both take
    the space between them, which would join their regions. Other spans stay as they were given.

    Args:
        spans: All the voters' spans in a document, or in a block of it.
        text: The document.

    Returns:
        The spans in the same order, and how many of them were trimmed.
    """
    bare = _all_trimmed(spans, text)
    is_padded = ~spans.has_bounds_of(bare)
    if not is_padded.any():
        return spans, 0
    # Rows with one bare form are one entity. Each is compared with an example of that entity.
    entities, entity = bare.distinct()
    example = np.empty(len(entities), np.int64)
    example[entity] = np.arange(len(spans))
    has_several_forms = np.zeros(len(entities), bool)
    has_several_forms[entity[~spans.has_bounds_of(spans.take(example[entity]))]] = True
    leading, trailing = (spans.start, bare.start), (bare.end, spans.end)
    to_trim = is_padded & (
        has_several_forms[entity] | _meets(leading, trailing) | _meets(trailing, leading)
    )
    rows = np.arange(len(spans)) + to_trim * len(spans)
    return SpanTable.joined([spans, bare]).take(rows), int(to_trim.sum())


def _all_trimmed(spans: SpanTable, text: str) -> SpanTable:
    """Do as `whitespace.trimmed` does, for a whole table."""
    if not spans:
        return spans
    low, high = spans.start.min(), spans.end.max()
    characters = np.frombuffer(text[low:high].encode("utf-32-le"), "<U1")
    solid = (~np.strings.isspace(characters)).nonzero()[0] + low
    first, stop = solid.searchsorted(spans.start), solid.searchsorted(spans.end)
    has_words = first < stop
    bare = SpanTable(spans.start.copy(), spans.end.copy(), spans.label, spans.fragments.copy())
    bare.start[has_words] = solid[first[has_words]]
    bare.end[has_words] = solid[stop[has_words] - 1] + 1
    for row in each(spans.is_discontinuous().nonzero()[0]):
        bare.start[row], bare.end[row], _, bare.fragments[row] = trimmed(spans[row], text)
    return bare


def _meets(these: tuple[Integers, Integers], those: tuple[Integers, Integers]) -> Booleans:
    """Mark each of some ranges, as starts and ends, that shares a character with any of others."""
    start, end = these
    starts, ends = (np.sort(bounds[those[0] < those[1]]) for bounds in those)
    begun, ended = starts.searchsorted(end), ends.searchsorted(start, "right")
    return (start < end) & (begun > ended)
