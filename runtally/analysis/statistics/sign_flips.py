"""The paired test on single cases: could each case's two results as well have changed places?"""

import math
from typing import Literal

import numpy as np

from runtally.analysis.statistics.samples import Integers, Numbers

# Up to this many differing cases, every way to swap them is counted.
_MOST_EXACT = 24
# Sums in another order differ in their last bits, and a tie must count as one.
_TIE = 1e-9


def sign_flip_test(
    shifts: Numbers, times: Integers
) -> tuple[float, Literal["mcnemar", "permutation"]]:
    """Give the two-sided p that shifts with signs drawn at random add up to as much as these do.

    Args:
        shifts: What a case of each row adds to the difference. None is zero.
        times: How many cases each row stands for.

    Returns:
        The p-value, and `mcnemar` if the shifts are all of one size, else `permutation`.
    """
    sizes = np.abs(shifts)
    if not len(sizes) or sizes.min() >= sizes.max() * (1 - _TIE):
        return mcnemar(int(times[shifts > 0].sum()), int(times[shifts < 0].sum())), "mcnemar"
    observed = abs(times @ shifts)
    if times.sum() <= _MOST_EXACT:
        return _exact(np.repeat(sizes, times), observed - sizes.max() * _TIE), "permutation"
    # The normal approximation, with a continuity correction since shifts are often whole counts.
    score = max(observed - sizes.min(), 0) / math.sqrt(times @ sizes**2)
    return math.erfc(score / math.sqrt(2)), "permutation"


def mcnemar(gained: int, lost: int) -> float:
    """McNemar's exact test: the chance of so uneven a split from a fair coin, two-sided."""
    from scipy.special import bdtr

    if abs(gained - lost) <= 1:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(gained, lost), gained + lost, 0.5)))


def _exact(sizes: Numbers, least: float) -> float:
    """Count the sums that reach `least`, as pairs of sums of two halves: 2^12 twice, not 2^24."""
    if least <= 0:
        return 1.0
    first, second = (_all_sums(half) for half in np.array_split(sizes, 2))
    reaching = len(second) - np.searchsorted(np.sort(second), least - first)
    return float(2 * reaching.sum() / (len(first) * len(second)))


def _all_sums(sizes: Numbers) -> Numbers:
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums - size, sums + size])
    return sums
