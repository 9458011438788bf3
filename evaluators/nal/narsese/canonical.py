"""One spelling for all the terms that `matching.same_term` takes for equal."""

from collections.abc import Iterator
from itertools import chain, groupby, islice, permutations, product

from runtally.evaluators.nal.narsese.matching import UNORDERED, shape_of
from runtally.evaluators.nal.narsese.syntax import Term

# Enough for six unordered parts that differ only in their variables. A term with more is still
# spelt correctly, but its spelling may depend on the order in which it was given.
_MOST_ORDERS = 720


def canonical_text(term: Term) -> str:
    """Spell a term in standard Narsese, with unordered parts sorted and variables numbered."""
    return min(str(_renumbered(order, {})) for order in islice(_orders(term), _MOST_ORDERS))


def _orders(term: Term) -> Iterator[Term]:
    """Yield the term with its unordered parts sorted by shape, in every order of equal shapes."""
    if not term.parts:
        yield term
        return
    arrangements: Iterator[tuple[Term, ...]] = iter([term.parts])
    if term.head in UNORDERED:
        ties = groupby(sorted(term.parts, key=shape_of), key=shape_of)
        choices = product(*(islice(permutations(tie), _MOST_ORDERS) for _, tie in ties))
        arrangements = (tuple(chain(*choice)) for choice in choices)
    for arrangement in arrangements:
        for parts in product(*(islice(_orders(part), _MOST_ORDERS) for part in arrangement)):
            yield Term(term.head, parts)


def _renumbered(term: Term, names: dict[str, str]) -> Term:
    """Number the variables from 1 as they appear. `names` gathers the new name of each."""
    if term.is_variable:
        return Term(names.setdefault(term.head, f"{term.head[0]}{len(names) + 1}"))
    return Term(term.head, tuple(_renumbered(part, names) for part in term.parts))
