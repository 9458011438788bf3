"""Rebuilding the rows of the view `rover_entities`.

The entities come from the stored results, not from reading the files and voting again, so they
are the ones that the run scored, whatever has been repaired or decided since.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any

from runtally.evaluators.rover.corpus.files import CORPUS_RECORD, SPLIT_AT_LINES
from runtally.evaluators.rover.formats.brat import why_stray
from runtally.evaluators.rover.formats.span_table import SpanTable
from runtally.evaluators.rover.formats.spans import Span, unpack
from runtally.evaluators.rover.scoring.matching import BITS, EXACT, MODES, match, match_strays
from runtally.plugin import ItemChunk, Result, RunView
from runtally.plugin.files.text import decode_exactly
from runtally.plugin.garbage import rare_garbage_collection

# An entity, and which of its repeats it is, counted from 1.
_Entity = tuple[Span, int]


def read_entities(view: RunView) -> Iterator[ItemChunk]:
    """Yield the rows of `rover_entities`, one system on one document at a time."""
    # A match may cross lines, so a document's results are needed together.
    for _, results in groupby(view.read_results(), _document_name):
        by_system = defaultdict(list)
        for result in results:
            if result.counts is not None:
                by_system[result.system].append(result)
        text = None
        for lines in by_system.values():
            case = lines[0].case
            text = text or decode_exactly(view.read_text(case.detail["text"]), case.key)
            with rare_garbage_collection():
                columns = _SystemOnDocument(view, text, lines).columns()
            yield columns


class _SystemOnDocument:
    """Matches one system's stored entities in a document with the gold's and the vote's."""

    def __init__(self, view: RunView, text: str, lines: Sequence[Result]) -> None:
        assert view.run is not None
        self._text = text
        self._threshold = view.run.options["threshold"]
        self._result_of: dict[Span, Result] = {}
        self._spans: dict[str, list[Span]] = {"system": [], "gold": [], "vote": []}
        for result in lines:
            stored = result.case.detail | {"system": (result.detail or {}).get("entities")}
            for source, spans in self._spans.items():
                for span in unpack(stored[source] or ()):
                    spans.append(span)
                    self._result_of[span] = result
        split = view.records[CORPUS_RECORD].get(SPLIT_AT_LINES, False)
        self._strays = {span for span in self._result_of if why_stray(span, text, split=split)}
        names = view.run.layout.counts
        self._main_reference = "gold" if "exact.tp" in names else "vote"
        # A text may have no gold file or no voter, and the vote is not compared with itself.
        # Nothing was counted then, which tells that from a reference with no entities.
        sums = map(sum, zip(*(result.counts or () for result in lines), strict=True))
        self._compared = {
            "vote" if name.startswith("vote.") else "gold"
            for name, total in zip(names, sums, strict=True)
            if total and not name.startswith("ties.")
        }

    def columns(self) -> dict[str, list[Any]]:
        """Return the view's columns, with each entity that the system, gold or vote has."""
        has = {source: dict.fromkeys(_numbered(spans)) for source, spans in self._spans.items()}
        entities = sorted(has["system"] | has["gold"] | has["vote"])
        spans = [span for span, _ in entities]
        results = [self._result_of[span] for span in spans]
        columns: dict[str, list[Any]] = {
            "system": [result.system for result in results],
            "position": [result.case.position for result in results],
            "document": [_document_name(result) for result in results],
            "label": [span.label for span in spans],
            "start_offset": [span.start for span in spans],
            "end_offset": [span.end for span in spans],
            "line_offsets": list(map(_line_offsets, spans, results)),
            "text": [span.words(self._text) for span in spans],
            "occurrence": [occurrence for _, occurrence in entities],
            "is_stray": [span in self._strays for span in spans],
        }
        for source, found in has.items():
            columns[f"in_{source}"] = [entity in found for entity in entities]
        for reference in ("gold", "vote"):
            matches = self._match(reference) if reference in self._compared else {}
            modes = [matches.get(entity) for entity in entities]
            columns[f"{reference}_matches"] = list(map(_mode_names, modes))
            if reference == self._main_reference:
                columns["outcome"] = list(map(_outcome, modes, columns["in_system"]))
        return columns

    def _match(self, reference: str) -> Mapping[_Entity, int]:
        """Map the entities of both sides to the modes in which they have a partner, as bits."""
        sides = [sorted(self._spans[source]) for source in (reference, "system")]
        sound = [[span for span in side if span not in self._strays] for side in sides]
        strays = [[span for span in side if span in self._strays] for side in sides]
        wanted, given = map(SpanTable.of, sound)
        matched = match(wanted, given, lambda span: span.words(self._text), self._threshold)
        modes = [side.tolist() for side in matched]
        modes += match_strays(*strays)
        return {
            entity: bits
            for spans, found in zip([*sound, *strays], modes, strict=True)
            for entity, bits in zip(_numbered(spans), found, strict=True)
        }


def _document_name(result: Result) -> str:
    return result.case.key.rpartition(":")[0]


def _line_offsets(span: Span, result: Result) -> str:
    origin = result.case.detail["start"]
    return ";".join([f"{start - origin} {end - origin}" for start, end in span.ranges])


def _numbered(spans: Sequence[Span]) -> Iterator[_Entity]:
    """Number the repeats of each span. Matching pairs the first on each side, then the second."""
    seen: dict[Span, int] = {}
    for span in spans:
        seen[span] = occurrence = seen.get(span, 0) + 1
        yield span, occurrence


def _outcome(bits: int | None, in_system: bool) -> str | None:
    """Name an entity's part in the exact counts, from the modes in which it has a partner."""
    if bits is None:
        return None
    return "tp" if bits & EXACT else "fp" if in_system else "fn"


@cache
def _mode_names(bits: int | None) -> list[str] | None:
    if bits is None:
        return None
    return [mode for mode, bit in zip(MODES, BITS, strict=True) if bits & bit]
