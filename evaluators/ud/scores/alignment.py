"""The CoNLL 2018 alignment of words.

Plain words align when their spans are equal, which is found for all at once. Only the gaps between
such pairs that hold a multiword token need a word-by-word search.
"""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from runtally.evaluators.ud.reading.columns import Array, equal
from runtally.evaluators.ud.reading.fields import SPACES
from runtally.evaluators.ud.reading.words import Words

UNALIGNED = -1


class _Word(NamedTuple):
    number: int
    start: int
    end: int
    in_multiword: bool
    form: str


def equal_spans(starts: Array, ends: Array, other_starts: Array, other_ends: Array) -> Array:
    """Find each span among the other spans, which are sorted. Return its index, or `UNALIGNED`."""
    if not len(other_starts):
        return np.full(len(starts), UNALIGNED)
    at = np.minimum(np.searchsorted(other_starts, starts), len(other_starts) - 1)
    return np.where((other_starts[at] == starts) & (other_ends[at] == ends), at, UNALIGNED)


def align(gold: Words, system: Words) -> Array:
    """Return, for each gold word, the index of its system word, or `UNALIGNED`.

    The two sides must cover the same running text.
    """
    if _same_words(gold, system):
        return np.arange(len(gold))
    partner = equal_spans(gold.start, gold.end, system.start, system.end)
    partner[gold.in_multiword | system.in_multiword[partner]] = UNALIGNED
    gold_paired = partner != UNALIGNED
    system_paired = np.zeros(len(system), bool)
    system_paired[partner[gold_paired]] = True
    # A gap is numbered by the pairs before it, which is the same number in both files.
    gold_gap, system_gap = np.cumsum(gold_paired), np.cumsum(system_paired)
    searched = np.union1d(gold_gap[gold.in_multiword], system_gap[system.in_multiword])
    for left, right in zip(
        _gaps(gold, gold_gap, gold_paired, searched),
        _gaps(system, system_gap, system_paired, searched),
        strict=True,
    ):
        for stretch in _multiword_spans(left, right):
            for gold_word, system_word in _common_subsequence(*stretch):
                partner[gold_word] = system_word
    return partner


def _same_words(gold: Words, system: Words) -> bool:
    """Say whether both sides have the same words, so that there is nothing to search."""
    inner = gold.in_multiword
    return (
        np.array_equal(gold.end, system.end)
        and np.array_equal(inner, system.in_multiword)
        and bool(equal(gold.form.filter(inner), system.form.filter(inner)).all())
    )


def _gaps(words: Words, gap: Array, paired: Array, wanted: Array) -> Iterator[deque[_Word]]:
    """Yield the unpaired words of each of the `wanted` gaps, with their forms in lower case."""
    chosen = np.flatnonzero(~paired & np.isin(gap, wanted))
    columns = (chosen, words.start[chosen], words.end[chosen], words.in_multiword[chosen])
    forms = words.form.take(chosen).to_pylist()
    # Spaces leave a token's form, but not the forms of the words inside a multiword token.
    listed = [
        _Word(number, start, end, inner, (form if inner else re.sub(SPACES, "", form)).lower())
        for number, start, end, inner, form in zip(
            *(c.tolist() for c in columns), forms, strict=True
        )
    ]
    first = 0
    for last in np.searchsorted(gap[chosen], wanted, side="right").tolist():
        yield deque(listed[first:last])
        first = last


def _multiword_spans(
    gold: deque[_Word], system: deque[_Word]
) -> Iterator[tuple[list[_Word], list[_Word]]]:
    """Yield both sides' words under each run of overlapping multiword tokens."""
    while gold and system:
        if not (gold[0].in_multiword or system[0].in_multiword):
            (gold if gold[0].start <= system[0].start else system).popleft()
            continue
        opener, other = (gold[0], system) if gold[0].in_multiword else (system[0], gold)
        # One earlier word is set aside, and no more: the reference scorer's counts depend on it.
        if not other[0].in_multiword and other[0].start < opener.start:
            other.popleft()
        reach = opener.end
        taken: tuple[list[_Word], list[_Word]] = ([], [])
        while _is_within(gold, reach) or _is_within(system, reach):
            side = 0 if gold and (not system or gold[0].start <= system[0].start) else 1
            word = (gold, system)[side].popleft()
            taken[side].append(word)
            reach = max(reach, word.end) if word.in_multiword else reach
        yield taken


def _is_within(queue: deque[_Word], reach: int) -> bool:
    """Say whether the next word belongs to the run that ends at the offset `reach`."""
    return bool(queue) and (
        queue[0].start < reach if queue[0].in_multiword else queue[0].end <= reach
    )


def _common_subsequence(gold: list[_Word], system: list[_Word]) -> Iterator[tuple[int, int]]:
    """Yield the indexes of the word pairs in a longest common subsequence of the forms.

    Of several, it is the one that udeval picks: it matches early, and drops gold words first.
    """
    # longest[g][s] is the length for gold[g:] and system[s:].
    longest = [[0] * (len(system) + 1) for _ in range(len(gold) + 1)]
    for g in range(len(gold) - 1, -1, -1):
        row, below = longest[g], longest[g + 1]
        for s in range(len(system) - 1, -1, -1):
            same = gold[g].form == system[s].form
            row[s] = below[s + 1] + 1 if same else max(below[s], row[s + 1])
    g = s = 0
    while longest[g][s]:
        same = gold[g].form == system[s].form
        if same:
            yield gold[g].number, system[s].number
        drop_gold = longest[g + 1][s] == longest[g][s]
        g, s = g + (same or drop_gold), s + (same or not drop_gold)
