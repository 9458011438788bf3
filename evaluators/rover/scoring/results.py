"""Turning the vote into results: one for each system on each line."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.formats.brat import Annotations
from runtally.evaluators.rover.formats.span_table import SpanTable, each
from runtally.evaluators.rover.scoring.counting import FIELDS, Cell, count, unpacked
from runtally.evaluators.rover.voting.document_state import DocumentState
from runtally.evaluators.rover.voting.vote import VOTE, CorpusVote
from runtally.plugin import ALL, NO_GROUP, Case, Counts, Result, Status

_LONGEST_NAME = 300

# The entities of one line, as `SpanTable.packed` gives them.
_Packed = list[tuple[Any, ...]]


def group_of(label: str) -> str:
    """Name a label's group. The name `all` is taken by the total, so that label is marked."""
    return f"{label} (label)" if label == ALL else label


class Scorer:
    """Scores the systems and the vote. `threshold` is that of approximate matches."""

    def __init__(self, vote: CorpusVote, threshold: float) -> None:
        self._vote = vote
        self._threshold = threshold
        self._has_gold = vote.corpus.gold_folder is not None
        self._vote_at = FIELDS if self._has_gold else 0
        size = self._vote_at + FIELDS + 2
        # Few cells differ, and sharing them saves most of the memory.
        self._counts: Callable[[int], Counts] = lru_cache(1 << 16)(lambda n: unpacked(n, size))

    def results(self, state: DocumentState) -> Iterator[Result]:
        """Yield a document's results, system by system so that few counts are held at once."""
        document = state.document
        spans = self._vote.reference(state)
        reference = None if spans is None else Annotations(SpanTable.of(spans))
        cases = self._cases(state, reference or Annotations())
        for system in self._vote.scored_on(document):
            if system == VOTE:
                yield from self._vote_results(state, reference, cases)
            else:
                yield from self._system_results(document, system, reference, cases)

    def _cases(self, state: DocumentState, reference: Annotations) -> list[Case]:
        """Make a case of each line, with the gold's and the vote's entities as its detail."""
        document = state.document
        cases = []
        golden = _by_line(document, document.gold or Annotations())
        for line, tags, (gold, placed), (voted, _) in zip(
            document.lines, _tags(state), golden, _by_line(document, reference), strict=True
        ):
            first = gold or voted
            cases.append(
                Case(
                    key=f"{document.name}:{line.number}",
                    group=group_of(first[0][0]) if first else NO_GROUP,
                    position=document.position(line),
                    fingerprint=xxh3_64_hexdigest(f"{line.text}{[*map(list, placed)]}".encode()),
                    name=line.text[:_LONGEST_NAME].lstrip("\ufeff"),
                    tags=tags,
                    detail={
                        "text": document.digest,
                        "start": line.start,
                        "gold": gold if document.gold else None,
                        "vote": voted,
                    },
                )
            )
        return cases

    def _system_results(
        self,
        document: Document,
        system: str,
        reference: Annotations | None,
        cases: Sequence[Case],
    ) -> Iterator[Result]:
        """Score one system's lines against the gold and the vote's `reference`."""
        if system in document.absent:
            yield from self._error_results(system, cases, document.absent[system])
            return
        answer = document.answers[system]
        references = ({0: document.gold} if self._has_gold else {}) | {self._vote_at: reference}
        cells = count(document, references, answer, self._threshold)
        judged = bool(document.gold if self._has_gold else reference)
        entities = _by_line(document, answer)
        for case, cell, given in zip(cases, cells, entities, strict=True):
            yield self._result(system, case, cell, given, judged)

    def _vote_results(
        self,
        state: DocumentState,
        reference: Annotations | None,
        cases: Sequence[Case],
    ) -> Iterator[Result]:
        """Score the vote's own lines against the gold, and count their ties."""
        document = state.document
        if reference is None:
            yield from self._error_results(VOTE, cases, f"no voter has a file for {document.name}")
            return
        cells = count(document, {0: document.gold}, reference, self._threshold)
        entities = _by_line(document, reference)
        ties = np.fromiter(chain.from_iterable(state.ties()), np.int64).reshape(-1, 2)
        indexes, is_open = document.line_indexes(ties[:, 0]), ties[:, 1] > 0
        tallies = (np.bincount(some, minlength=len(cases)) for some in (indexes[is_open], indexes))
        for case, cell, given, still_open, total in zip(
            cases, cells, entities, *map(each, tallies), strict=True
        ):
            result = self._result(VOTE, case, cell, given, bool(document.gold))
            if total:
                _add_ties(result, still_open, total)
            if not self._has_gold:
                result.status = "fail" if still_open else "pass"
                result.message = f"{still_open} open of {total} tied" if still_open else ""
            yield result

    def _result(
        self, system: str, case: Case, cell: Cell, entities: tuple[_Packed, _Packed], judged: bool
    ) -> Result:
        """Make one line's result. It is skipped unless there was a reference to be `judged` by."""
        counts = self._counts(sum(cell.values()))
        _, spurious, missed = counts[:3]
        status: Status = "skip" if not judged else "fail" if spurious or missed else "pass"
        message = f"{missed} missed, {spurious} spurious" if status == "fail" else ""
        given, placed = entities
        return Result(
            system,
            case,
            status,
            counts,
            {group_of(label): self._counts(cell[label]) for label in sorted(cell)} or None,
            message=message if judged else "there is no reference for this text",
            detail={"entities": given} if given else None,
            answer=xxh3_64_hexdigest(repr(placed).encode()),
            severity=(missed or 0) + (spurious or 0) if status == "fail" else None,
        )

    def _error_results(self, system: str, cases: Sequence[Case], why: str) -> Iterator[Result]:
        """Yield an error for each line of a document that a system has no file for.

        The first leaves every label's sums undefined, since partial ones would look whole.
        """
        unknown = (None,) * len(self._counts(0))
        spoilt: dict[str, Counts] | None = dict.fromkeys(self._groups, unknown)
        for case in cases:
            yield Result(system, case, "error", None, spoilt or None, message=why)
            spoilt = None

    @cached_property
    def _groups(self) -> list[str]:
        """The group of every label in the run."""
        labels = {
            label
            for state in self._vote.states
            for found in filter(None, (state.document.gold, *state.document.answers.values()))
            for label in found.scored().label
        }
        for state in self._vote.states:
            labels.update(span.label for span in self._vote.reference(state) or ())
        return sorted(map(group_of, labels))


def _tags(state: DocumentState) -> Iterator[dict[str, Any]]:
    """Yield each line's tags: its document, and the kinds of disagreement in its regions."""
    document, regions = state.document, state.regions
    order, sizes = document.order_by_line(np.asarray(regions.starts))
    # Lines with equal tags share them, to save memory.
    shared: dict[tuple[str, ...], dict[str, Any]] = {}
    numbers = each(order)
    for size in each(sizes):
        kinds: dict[str, None] = {}
        for number in islice(numbers, size):
            kinds[regions.kinds[number]] = None
            if regions.outcomes[number].tied:
                kinds["tie"] = None
        tags = {"document": document.name, "disagreement": list(kinds)}
        yield shared.setdefault(tuple(kinds), tags)


def _add_ties(result: Result, still_open: int, total: int) -> None:
    """Put a line's ties in its counts, and in one group's, so that groups add up to the whole."""
    assert result.counts is not None
    result.counts = (*result.counts[:-2], still_open, total)
    if result.group_counts:
        group, counts = next(iter(result.group_counts.items()))
        result.group_counts = {**result.group_counts, group: (*counts[:-2], still_open, total)}


def _by_line(document: Document, annotations: Annotations) -> Iterator[tuple[_Packed, _Packed]]:
    """Yield the entities that start on each line: as they are, and counted from the line's start.

    The second form is for hashes, so that an edit further up leaves a line's hashes the same.
    """
    spans = annotations.scored()
    if not spans:
        return (([], []) for _ in document.lines)
    order, sizes = document.order_by_line(spans.start)
    if annotations.strays:  # The others are in order already.
        spans = spans.take(order)
    given, placed = spans.packed(), spans.packed(document.line_origins(spans.start))
    return ((list(islice(given, size)), list(islice(placed, size))) for size in each(sizes))
