"""95% intervals and paired tests."""

import math

import numpy as np

from callclass.arrays import Bools, Floats

_Z = 1.959964


def wilson_interval(right: int, rows: int) -> tuple[float, float]:
    centre = right + _Z**2 / 2
    radius = _Z * math.sqrt(right * (rows - right) / rows + _Z**2 / 4)
    return max(0.0, (centre - radius) / (rows + _Z**2)), min(
        1.0, (centre + radius) / (rows + _Z**2)
    )


def mcnemar(ours: Bools, theirs: Bools) -> tuple[int, int, float]:
    """The rows fixed and broken, and the exact two-sided p-value that the two differ by chance."""
    fixed, broken = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
    changed = fixed + broken
    steps = np.arange(1, min(fixed, broken) + 1)
    log_ways = np.append(0, np.cumsum(np.log((changed + 1 - steps) / steps)))
    tail = np.exp(log_ways - changed * math.log(2)).sum()
    return fixed, broken, min(1.0, 2 * float(tail))


def mean_interval(values: Floats) -> tuple[float, float]:
    """Student's interval for the mean of two or more accuracies."""
    from scipy.special import stdtrit

    radius = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values))
    return max(0.0, float(values.mean() - radius)), min(1.0, float(values.mean() + radius))


def paired_t_test(differences: Floats) -> float:
    from scipy.special import stdtr

    error = differences.std(ddof=1) / math.sqrt(len(differences))
    if not error:
        return float(not differences.any())
    return 2 * float(stdtr(len(differences) - 1, -abs(differences.mean()) / error))
