"""NAL's truth functions, on (frequency, confidence) pairs.

The evidential horizon is 1. A structural rule counts as a premise of confidence 0.9.
"""

from collections.abc import Callable

Truth = tuple[float, float]

# That of an input which gives none.
DEFAULT_TRUTH = ("1.0", "0.9")
_RELIANCE = 0.9

# Every truth function by its name, with the number of its premises.
FUNCTIONS: dict[str, tuple[Callable[..., Truth], int]] = {}


def _function(function: Callable[..., Truth]) -> Callable[..., Truth]:
    FUNCTIONS[function.__name__] = function, function.__code__.co_argcount
    return function


def _or(x: float, y: float) -> float:
    return 1 - (1 - x) * (1 - y)


def _confidence(evidence: float) -> float:
    return evidence / (evidence + 1)


@_function
def deduction(a: Truth, b: Truth) -> Truth:
    """Chain two statements."""
    return a[0] * b[0], a[0] * b[0] * a[1] * b[1]


@_function
def abduction(a: Truth, b: Truth) -> Truth:
    """Relate two subjects. `a` has the conclusion's subject, and gives the frequency."""
    return a[0], _confidence(b[0] * a[1] * b[1])


@_function
def induction(a: Truth, b: Truth) -> Truth:
    """Relate two predicates. `a` has the conclusion's predicate, and gives the frequency."""
    return abduction(a, b)


@_function
def exemplification(a: Truth, b: Truth) -> Truth:
    """Chain two statements, and turn the result round."""
    return 1, _confidence(a[0] * b[0] * a[1] * b[1])


@_function
def comparison(a: Truth, b: Truth) -> Truth:
    """Find two terms similar by what they share."""
    either = _or(a[0], b[0])
    return a[0] * b[0] / either if either else 0, _confidence(either * a[1] * b[1])


@_function
def analogy(a: Truth, b: Truth) -> Truth:
    """Carry `a` over the similarity or the equivalence `b`."""
    return a[0] * b[0], b[0] * a[1] * b[1]


@_function
def resemblance(a: Truth, b: Truth) -> Truth:
    """Chain two similarities."""
    return a[0] * b[0], _or(a[0], b[0]) * a[1] * b[1]


@_function
def revision(a: Truth, b: Truth) -> Truth:
    """Pool the evidence for one statement. It is undefined if both are certain, or both empty."""
    first, second = a[1] * (1 - b[1]), b[1] * (1 - a[1])
    both = first + second
    return (first * a[0] + second * b[0]) / both, both / (both + (1 - a[1]) * (1 - b[1]))


@_function
def intersection(a: Truth, b: Truth) -> Truth:
    """Conclude that both hold."""
    return a[0] * b[0], a[1] * b[1]


@_function
def union(a: Truth, b: Truth) -> Truth:
    """Conclude that either holds."""
    return _or(a[0], b[0]), a[1] * b[1]


@_function
def difference(a: Truth, b: Truth) -> Truth:
    """Conclude that `a` holds and `b` does not."""
    return intersection(a, negation(b))


@_function
def identity(a: Truth) -> Truth:
    """Keep a value as it is."""
    return a


@_function
def negation(a: Truth) -> Truth:
    """Exchange the positive and the negative evidence."""
    return 1 - a[0], a[1]


@_function
def conversion(a: Truth) -> Truth:
    """Turn a statement round."""
    return 1, _confidence(a[0] * a[1])


@_function
def contraposition(a: Truth) -> Truth:
    """Turn an implication round, and negate its sides."""
    return 0, _confidence((1 - a[0]) * a[1])


@_function
def structural_deduction(a: Truth) -> Truth:
    """Deduce with a structural rule as the second premise."""
    return deduction(a, (1, _RELIANCE))


@_function
def structural_intersection(a: Truth) -> Truth:
    """Keep the frequency, and discount the confidence, as ONA does when it rewrites a term."""
    return intersection(a, (1, _RELIANCE))


@_function
def analytic_deduction(a: Truth) -> Truth:
    """Deduce with a certain second premise."""
    return deduction(a, (1, 1))


@_function
def analytic_abduction(a: Truth) -> Truth:
    """Abduce with a certain second premise."""
    return abduction(a, (1, 1))


@_function
def reduce_disjunction(whole: Truth, part: Truth) -> Truth:
    """Conclude one part of a disjunction from the other's being false."""
    return analytic_deduction(intersection(whole, negation(part)))


@_function
def reduce_conjunction(whole: Truth, part: Truth) -> Truth:
    """Blame one part of a false conjunction, given the other."""
    return negation(analytic_deduction(intersection(negation(whole), part)))


@_function
def anonymous_analogy(whole: Truth, part: Truth) -> Truth:
    """Take a known term for the dependent variable of a conjunction."""
    return analogy(part, (whole[0], _confidence(whole[1])))
