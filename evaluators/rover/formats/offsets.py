"""Checking offsets against the text column, and recognising other ways of counting them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from runtally.evaluators.rover.formats.spans import Range


class EntityLine(NamedTuple):
    """An entity as its line has it: fragments in the order written, and the text column.

    `refutes_shift` marks the result of a `Recount` whose shift this entity shows to be wrong.
    Such an entity matches no text.
    """

    line: int
    name: str
    label: str
    ranges: tuple[Range, ...]
    words: str
    refutes_shift: bool = False


class _Shift(NamedTuple):
    """A convention that moves every span alike: what to add to its start and to its end."""

    start: int
    end: int
    description: str
    cause: str


_SHIFTS = (
    _Shift(
        0,
        1,
        "the ends are inclusive",
        "The end looks inclusive; in BRAT it is one past the last character",
    ),
    _Shift(-1, -1, "they count from 1", "The offsets look counted from 1; in BRAT they start at 0"),
    _Shift(
        -1,
        0,
        "they count from 1 with inclusive ends",
        "The offsets look counted from 1, with the end included",
    ),
)


@dataclass(frozen=True)
class _CountingRule:
    """A way of counting offsets, which gives another `width` to whatever `pattern` finds."""

    description: str
    pattern: re.Pattern[str]
    width: Callable[[str], int]


_BOM = (_CountingRule("the byte-order mark is not counted", re.compile(r"\A\ufeff"), lambda _: 0),)
_LINE_ENDS = (
    _CountingRule("CRLF counts as one character", re.compile(r"\r\n"), lambda _: 1),
    _CountingRule("a line end counts as two characters", re.compile(r"(?<!\r)\n"), lambda _: 2),
)
_UNITS = (
    _CountingRule("they count UTF-16 units", re.compile(r"[\U00010000-\U0010ffff]"), lambda _: 2),
    _CountingRule(
        "they count UTF-8 bytes",
        re.compile(r"(?!\A\ufeff)[^\x00-\x7f]|\A\ufeff"),
        lambda character: len(character.encode()),
    ),
)
# Without a text column, these are the traps that would go unseen.
RISKY_TEXT = re.compile(r"\A\ufeff|\r\n|[\U00010000-\U0010ffff]")


class Recount:
    """Turns offsets that were counted by other rules, and perhaps shifted, into BRAT's."""

    def __init__(
        self, text: str, rules: Sequence[_CountingRule], shift: _Shift | None = None
    ) -> None:
        self._text, self._convention = text, shift
        self.description = " and ".join(part.description for part in (*rules, shift) if part)
        # Where two rules claim one character, the first has it.
        stretches = {
            found.start(): (found.end(), rule.width(found[0]))
            for rule in reversed(rules)
            for found in rule.pattern.finditer(text)
        }
        self._from, self._drifts = [0], [0]
        for start, (end, width) in sorted(stretches.items()):
            drift = self._drifts[-1] + end - start - width
            self._from.append(end - drift)
            self._drifts.append(drift)

    def __call__(self, entity: EntityLine) -> EntityLine:
        unshifted = self._recounted(entity, 0, 0)
        if not (shift := self._convention):
            return unshifted
        shifted = self._recounted(entity, shift.start, shift.end)
        outside = any(a + shift.start < 0 for a, _ in entity.ranges) or any(
            end > len(self._text) for _, end in shifted.ranges
        )
        # A right span that is stretched over the next space still fits, loosely. It must not
        # pass for evidence, or one wrong line would move all the right ones.
        spoilt = fits(unshifted, self._text) and not is_exact(
            shifted._replace(words=entity.words.strip()), self._text
        )
        return shifted._replace(refutes_shift=bool(entity.words.strip()) and (outside or spoilt))

    def _recounted(self, entity: EntityLine, to_start: int, to_end: int) -> EntityLine:
        ranges = tuple(
            (self._moved(max(start + to_start, 0)), self._moved(max(end + to_end, 0)))
            for start, end in entity.ranges
        )
        return entity._replace(ranges=ranges)

    def _moved(self, offset: int) -> int:
        """Convert one offset, by the drift that has built up before it."""
        return offset + self._drifts[bisect_right(self._from, offset) - 1]


def recounts(text: str) -> Iterator[Recount]:
    """Yield each way of counting that this text can tell from the right one, simplest first."""
    families = [
        [None, *(rule for rule in family if rule.pattern.search(text))]
        for family in (_BOM, _LINE_ENDS, _UNITS)
    ]
    mixes = [[rule for rule in mix if rule] for mix in product(*families)]
    mixes.sort(key=len)
    for rules in mixes[1:]:
        yield Recount(text, rules)
    for rules, shift in product(mixes, _SHIFTS):
        yield Recount(text, rules, shift)


def found_at(entity: EntityLine, text: str) -> str:
    """Return the text at an entity's offsets, with a space between its fragments."""
    return " ".join(text[start:end] for start, end in entity.ranges)


def is_exact(entity: EntityLine, text: str) -> bool:
    """Tell whether an entity's text column is the text at its offsets.

    White space may be of another kind, since a line of BRAT cannot hold a line break.
    """
    if entity.refutes_shift:
        return False
    found = found_at(entity, text)
    return found == entity.words or _spaced(found) == _spaced(entity.words)


def fits(entity: EntityLine, text: str) -> bool:
    """Tell whether an entity's text column is compatible with its offsets.

    Unlike `is_exact`, this accepts a column that is empty, trimmed, or cut short by a line break.
    """
    if entity.refutes_shift:
        return False
    found = found_at(entity, text)
    first_line = re.split(r"[\r\n]", found.lstrip(), maxsplit=1)[0]
    return not entity.words.strip() or entity.words.split() in (found.split(), first_line.split())


def likely_cause(entity: EntityLine, text: str) -> str:
    """Say why an entity's offsets may disagree with its text column."""
    for shift in _SHIFTS:
        moved = tuple((max(a + shift.start, 0), b + shift.end) for a, b in entity.ranges)
        if is_exact(entity._replace(ranges=moved), text):
            return shift.cause
    found = found_at(entity, text)
    if entity.words.encode("ascii", "ignore").split() == found.encode("ascii", "ignore").split():
        return "The column looks wrongly encoded"
    return "Check that it was made from this text"


def _spaced(words: str) -> str:
    return re.sub(r"\s", " ", words)
