"""Terms are spelt alike exactly when they match."""

import random

from runtally.evaluators.nal.narsese.canonical import canonical_text
from runtally.evaluators.nal.narsese.matching import same_term
from runtally.evaluators.nal.narsese.parser import parse_term


def test_spellings_are_equal_exactly_when_terms_match():
    rng = random.Random(0)

    def statement():
        subject, predicate = rng.sample(["#x", "#y", "#z", "a"], 2)
        return f"<{subject} {rng.choice(['-->', '<->'])} {predicate}>"

    terms = [parse_term(f"(&&,{statement()},{statement()},{statement()})") for _ in range(120)]
    spelt = [(term, canonical_text(term)) for term in terms]
    assert len({text for _, text in spelt}) < len(set(terms))
    for term, text in spelt:
        assert same_term(term, parse_term(text))
        assert all(same_term(term, other) == (text == others) for other, others in spelt)
