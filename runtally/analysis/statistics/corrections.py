"""Adjusting p-values when many are looked at together."""

from collections.abc import Sequence


def holm(p_values: Sequence[float], tests: int = 0) -> list[float]:
    """Apply Holm's correction, so that any false alarm among all the tests has a chance of 5%.

    Args:
        p_values: The tests that were made.
        tests: The size of the whole family, if these were picked from a larger one.
    """
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (max(tests, len(p_values)) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def against_the_best(p_values: Sequence[float]) -> list[float]:
    """Adjust the tests of each other system against the best of a table.

    The best was picked from the same data, so any pair could have been among these. The
    correction is therefore over all pairs.
    """
    systems = len(p_values) + 1
    return holm(p_values, systems * (systems - 1) // 2)
