"""Finding a stretch of a text again after the text was edited."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from runtally.evaluators.rover.formats.spans import Range

# A line without the white space or byte-order mark around it.
_LINE = re.compile(r"[^\s\ufeff](?:[^\r\n]*\S)?")
_TOKEN = re.compile(r"\w+|[^\s\ufeff]")
# Lines that have less than this in common are taken for different lines, not for an edit.
_LEAST_LIKENESS = 0.5

_Found = re.Match[str]


class Unchanged(NamedTuple):
    """A stretch of the old text that the new one has `shift` characters further on."""

    start: int
    end: int
    shift: int
    line_edited: bool


def are_alike(old: str, new: str) -> bool:
    """Tell whether two texts have at least half of their words in common."""
    these, those = Counter(_TOKEN.findall(old)), Counter(_TOKEN.findall(new))
    return 2 * (these & those).total() >= _LEAST_LIKENESS * (these.total() + those.total())


class Alignment:
    """Compares two versions of a text by lines, and by words within the lines that differ."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old, new
        self._unchanged: list[Unchanged] = []
        # Each edited stretch of the old text, with what took its place.
        self._edits: list[tuple[Range, Range]] = []
        old_lines, new_lines = list(_LINE.finditer(old)), list(_LINE.finditer(new))
        matcher = SequenceMatcher(None, _strings(old_lines), _strings(new_lines))
        differing = []
        for tag, a, b, c, d in matcher.get_opcodes():
            if tag == "equal":
                self._keep(old_lines[a:b], new_lines[c:d], line_edited=False)
            else:
                differing.append((old_lines[a:b], new_lines[c:d]))
        moved = self._keep_moved_lines(differing)
        for these, those in differing:
            self._align_words(
                [line for line in these if line[0] not in moved],
                [line for line in those if line[0] not in moved],
            )
        self._unchanged.sort()
        self._starts = [stretch.start for stretch in self._unchanged]

    def find(self, start: int, end: int) -> Unchanged | None:
        """Return where a range of the old text has gone, or None if its own words were edited."""
        words = self._old[start:end]
        first = self._at(end - len(words.lstrip().lstrip("\ufeff")))
        last = self._at(start + len(words.rstrip()) - 1)
        if first is None or last is None or first.shift != last.shift:
            return None
        there = self._new[max(start + first.shift, 0) : end + first.shift]
        if re.sub(r"\s", " ", there) != re.sub(r"\s", " ", words):
            return None
        return Unchanged(start, end, first.shift, first.line_edited or last.line_edited)

    def successors(self, start: int, end: int) -> list[Range]:
        """Return the ranges of the new text that hold what became of an old range."""
        found = [new for (low, high), new in self._edits if low < end and start < high]
        near = self._unchanged[max(bisect_right(self._starts, start) - 1, 0) :]
        for low, high, shift, _ in near:
            if low >= end:
                break
            if high > start:
                found.append((max(low, start) + shift, min(high, end) + shift))
        return found

    def _at(self, offset: int) -> Unchanged | None:
        """Return the unchanged stretch that holds an offset of the old text, if any does."""
        index = bisect_right(self._starts, offset) - 1
        return (
            self._unchanged[index] if index >= 0 and offset < self._unchanged[index].end else None
        )

    def _keep(self, old: Sequence[_Found], new: Sequence[_Found], *, line_edited: bool) -> None:
        """Record that some lines or words of the old text are these of the new."""
        self._unchanged += [
            Unchanged(*before.span(), after.start() - before.start(), line_edited)
            for before, after in zip(old, new, strict=True)
        ]

    def _keep_moved_lines(self, differing: Sequence[tuple[list[_Found], list[_Found]]]) -> set[str]:
        """Match the lines that were taken out in one place and put in at one other."""
        removed = [line for lines, _ in differing for line in lines]
        added = [line for _, lines in differing for line in lines]
        times_removed, times_added = Counter(_strings(removed)), Counter(_strings(added))
        moved = {m[0]: m for m in added if times_added[m[0]] == times_removed[m[0]] == 1}
        sources = [line for line in removed if line[0] in moved]
        self._keep(sources, [moved[line[0]] for line in sources], line_edited=False)
        return set(moved)

    def _align_words(self, old_lines: Sequence[_Found], new_lines: Sequence[_Found]) -> None:
        """Match the words of lines that differ, unless they have too few in common."""
        if not (old_lines and new_lines):
            return
        if _strings(old_lines) == _strings(new_lines):  # Very frequent lines, which difflib skips.
            self._keep(old_lines, new_lines, line_edited=False)
            return
        old = [token for line in old_lines for token in _TOKEN.finditer(self._old, *line.span())]
        new = [token for line in new_lines for token in _TOKEN.finditer(self._new, *line.span())]
        steps = Levenshtein.opcodes(_strings(old), _strings(new))
        shared = sum(step.src_end - step.src_start for step in steps if step.tag == "equal")
        if shared < _LEAST_LIKENESS * min(len(old), len(new)):
            self._edits.append((_extent(old), _extent(new)))
            return
        for step in steps:
            these, those = old[step.src_start : step.src_end], new[step.dest_start : step.dest_end]
            if step.tag == "equal":
                self._keep(these, those, line_edited=True)
            elif step.tag == "replace":
                self._edits.append((_extent(these), _extent(those)))


def _strings(matches: Sequence[_Found]) -> list[str]:
    return [match[0] for match in matches]


def _extent(matches: Sequence[_Found]) -> Range:
    return matches[0].start(), matches[-1].end()
