"""NAL's truth functions, on (frequency, confidence) pairs.

The evidential horizon is 1. A structural rule counts as a premise of confidence 0.9.
"""

RELIANCE = 0.9


def _or(x, y):
    return 1 - (1 - x) * (1 - y)


def _confidence(evidence):
    return evidence / (evidence + 1)


def revision(a, b):
    weights = [c / (1 - c) for _, c in (a, b)]
    return (weights[0] * a[0] + weights[1] * b[0]) / sum(weights), _confidence(sum(weights))


def identity(a):
    return a


def negation(a):
    return 1 - a[0], a[1]


def conversion(a):
    return 1, _confidence(a[0] * a[1])


def contraposition(a):
    return 0, _confidence((1 - a[0]) * a[1])


def deduction(a, b):
    return a[0] * b[0], a[0] * b[0] * a[1] * b[1]


def analogy(a, b):
    """`b` is the similarity or the equivalence."""
    return a[0] * b[0], b[0] * a[1] * b[1]


def resemblance(a, b):
    return a[0] * b[0], _or(a[0], b[0]) * a[1] * b[1]


def abduction(a, b):
    """`a` gives the frequency: it has the conclusion's subject, or in induction its predicate."""
    return a[0], _confidence(b[0] * a[1] * b[1])


induction = abduction


def exemplification(a, b):
    return 1, _confidence(a[0] * b[0] * a[1] * b[1])


def comparison(a, b):
    either = _or(a[0], b[0])
    return a[0] * b[0] / either, _confidence(either * a[1] * b[1])


def intersection(a, b):
    return a[0] * b[0], a[1] * b[1]


def union(a, b):
    return _or(a[0], b[0]), a[1] * b[1]


def difference(a, b):
    return intersection(a, negation(b))


def analytic_deduction(a):
    return deduction(a, (1, 1))


def analytic_abduction(a):
    return abduction(a, (1, 1))


def structural_deduction(a):
    return deduction(a, (1, RELIANCE))


def reduce_disjunction(whole, part):
    return analytic_deduction(intersection(whole, negation(part)))


def reduce_conjunction(whole, part):
    return negation(analytic_deduction(intersection(negation(whole), part)))


def anonymous_analogy(whole, part):
    return analogy(part, (whole[0], _confidence(whole[1])))
