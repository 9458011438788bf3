"""Comparing terms by structure, and truth values and tenses across reasoners' spellings."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import count
from typing import NamedTuple

from runtally.evaluators.nal.narsese.syntax import Term
from runtally.plugin import InputError

# Parts that differ only in their variables may have to be tried in every order.
MOST_PAIRINGS = 200_000

UNORDERED = frozenset(["{}", "[]", "&", "|", "&&", "||", "&|", "<->", "<=>", "<|>"])
_LEAST_DECIMALS = 2

_Renaming = dict[str, str]


class _Node(NamedTuple):
    """A term with its shape, and only those of its parts that have variables."""

    term: Term
    shape: str
    parts: list["_Node"]

    @classmethod
    def of(cls, term: Term) -> "_Node":
        parts = [n for n in map(cls.of, term.parts) if n.parts or n.term.is_variable]
        return cls(term, shape_of(term), parts)


def same_term(expected: Term, found: Term) -> bool:
    """Tell whether two terms are equal but for the order of unordered parts and variables' names.

    Raises:
        InputError: Deciding would take more than `MOST_PAIRINGS` tries.
    """
    if shape_of(expected) != shape_of(found):
        return False
    return any(True for _ in _renamings(_Node.of(expected), _Node.of(found), {}, count(1)))


def same_numbers(expected: Sequence[str], found: Sequence[str], tolerance: Decimal) -> bool:
    """Tell whether the numbers that both sides give agree.

    Each pair is compared at the coarser of its two precisions, and at two decimals at least.
    `tolerance` is a difference that is always allowed.
    """
    for wanted, got in zip(map(Decimal, expected), map(Decimal, found), strict=False):
        decimals = max(_LEAST_DECIMALS, min(_decimals(wanted), _decimals(got)))
        if abs(wanted - got) > max(tolerance, Decimal(5).scaleb(-decimals - 1)):
            return False
    return True


def same_tense(expected: str, found: str) -> bool:
    """Tell whether a printed tense is the expected one, in either of its spellings."""
    return expected in (found, standard_tense(found))


def standard_tense(tense: str) -> str:
    """Write OpenNARS 3.0.4's offsets from now, such as :+5: and :-5:, as future and past."""
    return {":+": ":/:", ":-": ":\\:"}.get(tense[:2], tense)


def _decimals(number: Decimal) -> int:
    return -int(number.as_tuple().exponent)


def shape_of(term: Term) -> str:
    """Spell a term with its variables reduced to their kind and its unordered parts sorted."""
    if not term.parts:
        return term.head[0] if term.is_variable else term.head
    shapes = [shape_of(part) for part in term.parts]
    return f"({term.head} {' '.join(sorted(shapes) if term.head in UNORDERED else shapes)})"


def _renamings(
    expected: _Node, found: _Node, so_far: _Renaming, tries: Iterator[int]
) -> Iterator[_Renaming]:
    """Each renaming that makes two terms of one shape equal.

    Sorting alone would not do: the order of parts depends on their variables' names, and the
    names on that order.
    """
    if next(tries) > MOST_PAIRINGS:
        raise InputError(
            f"comparing an output with the expected term takes over {MOST_PAIRINGS:,} tries",
            hint="Expect a term with fewer unordered parts that differ only in their variables.",
        )
    ours, theirs = expected.term.head, found.term.head
    if not expected.term.is_variable:
        ordered = ours not in UNORDERED
        yield from _pair_up(expected.parts, found.parts, so_far, tries, ordered=ordered)
    elif so_far.get(ours) == theirs:
        yield so_far
    elif ours not in so_far and theirs not in so_far.values():
        yield so_far | {ours: theirs}


def _pair_up(
    left: list[_Node], right: list[_Node], so_far: _Renaming, tries: Iterator[int], *, ordered: bool
) -> Iterator[_Renaming]:
    """Yield each renaming under which the left parts pair off with the right ones."""
    if not left:
        yield so_far
        return
    for index, candidate in enumerate(right[:1] if ordered else right):
        if candidate.shape == left[0].shape:
            others = right[:index] + right[index + 1 :]
            for renaming in _renamings(left[0], candidate, so_far, tries):
                yield from _pair_up(left[1:], others, renaming, tries, ordered=ordered)
