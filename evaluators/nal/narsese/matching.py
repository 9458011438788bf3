"""Whether two terms are the same, and whether two truth values agree."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from runtally.evaluators.nal.narsese.syntax import Term

_UNORDERED = frozenset(["{}", "[]", "&", "|", "&&", "||", "&|", "<->", "<=>", "<|>"])
_LEAST_DECIMALS = 2

_Renaming = dict[str, str]


def same_term(expected: Term, found: Term) -> bool:
    """Equal up to the order of unordered parts and a one-to-one renaming of variables."""
    return _shape(expected) == _shape(found) and any(True for _ in _renamings(expected, found, {}))


def same_numbers(expected: Sequence[str], found: Sequence[str], tolerance: Decimal) -> bool:
    """Each number is compared at the coarser precision of the two. A missing one matches any."""
    for wanted, got in zip(map(Decimal, expected), map(Decimal, found), strict=False):
        decimals = max(_LEAST_DECIMALS, min(_decimals(wanted), _decimals(got)))
        if abs(wanted - got) > max(tolerance, Decimal(5).scaleb(-decimals - 1)):
            return False
    return True


def same_tense(expected: str, found: str) -> bool:
    """OpenNARS 3.0.4 spells the future and the past as offsets, such as :+5: and :-5:."""
    return expected in (found, {":+": ":/:", ":-": ":\\:"}.get(found[:2]))


def _decimals(number: Decimal) -> int:
    return -int(number.as_tuple().exponent)


def _shape(term: Term) -> str:
    """The term with its variables reduced to their kind and its unordered parts sorted."""
    if not term.parts:
        return term.head[0] if term.is_variable else term.head
    shapes = [_shape(part) for part in term.parts]
    return f"({term.head} {' '.join(sorted(shapes) if term.head in _UNORDERED else shapes)})"


def _renamings(expected: Term, found: Term, so_far: _Renaming) -> Iterator[_Renaming]:
    """Each renaming that makes two terms of one shape equal.

    Sorting alone would not do: the order of parts depends on their variables' names, and the
    names on that order.
    """
    if expected.is_variable:
        if so_far.get(expected.head) == found.head:
            yield so_far
        elif expected.head not in so_far and found.head not in so_far.values():
            yield so_far | {expected.head: found.head}
    elif not _has_variable(expected):
        yield so_far
    else:
        left, right = (list(filter(_has_variable, term.parts)) for term in (expected, found))
        yield from _pair_up(left, right, so_far, ordered=expected.head not in _UNORDERED)


def _pair_up(
    left: list[Term], right: list[Term], so_far: _Renaming, *, ordered: bool
) -> Iterator[_Renaming]:
    if not left:
        yield so_far
        return
    shape = _shape(left[0])
    for index, candidate in enumerate(right[:1] if ordered else right):
        if _shape(candidate) == shape:
            others = right[:index] + right[index + 1 :]
            for renaming in _renamings(left[0], candidate, so_far):
                yield from _pair_up(left[1:], others, renaming, ordered=ordered)


def _has_variable(term: Term) -> bool:
    return any(part.is_variable for part in term.walk())
