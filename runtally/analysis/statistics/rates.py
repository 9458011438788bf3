"""Intervals for proportions."""

import math

from runtally.records.metrics import Rate

# The normal distribution's 97.5th percentile.
_Z = 1.959963984540054


def wilson_rate(part: float, whole: float) -> Rate:
    """Give a proportion Wilson's 95% interval, which holds for few cases and for 0 of n.

    There is no interval if `part` is not between 0 and `whole`, as with a mean error.
    """
    if not whole or not 0 <= part <= whole:
        return Rate(part, whole)
    centre = part + _Z**2 / 2
    spread = _Z * math.sqrt(part * (whole - part) / whole + _Z**2 / 4)
    low, high = (centre - spread) / (whole + _Z**2), (centre + spread) / (whole + _Z**2)
    return Rate(part, whole, low if part else 0.0, high if part < whole else 1.0)
