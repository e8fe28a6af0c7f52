"""A test of whether shares changed, where the true shares also vary from period to period.

A column's log odds vary with a standard deviation that is unknown, so its counts are overdispersed.
The model is hierarchical: the columns' deviations come from one gamma distribution, whose mean and
shape are unknown too. All are integrated out on a grid, which gives a posterior predictive p-value.
So a column with little history borrows from the others, and what stays unknown widens the test.
"""

from functools import cache

import numpy as np
from scipy.special import erfc, gammainc, softmax, xlogy

from callclass.core.arrays import Bools, Floats, Ints
from callclass.core.frozen import frozen

# The standard deviations that are tried. The least keeps trifles quiet however many the calls.
DEVIATIONS = np.geomspace(0.05, 2, 24)
# The prior: their mean is log-normal, and the shapes run from very unlike columns to equal ones.
_PRIOR_MEAN, _PRIOR_LOG_SPREAD = 0.15, 0.7
_SHAPES = 2.0, 4.0, 8.0, 32.0
_UNLIKE_COLUMNS = 3  # expected, however many there are
# A real change is an outlier, which must not hide the next one or another column's.
_OUTLIER_RATE, _OUTLIER_SCALE = 0.002, 1.5
_ENOUGH_CALLS = 3  # expected of a column, for its log odds to be roughly normal
_ENOUGH_COLUMNS = 3  # of two, each only mirrors the other
_MEDIAN_PERIODS = 11  # odd, so that the median is on one side of a step or the other


@frozen
class Change:
    """Of one period against its baseline. Arrays are columns x `DEVIATIONS`."""

    tail_areas: Floats  # the two-sided p-value, were that the column's deviation
    log_likelihoods: Floats
    is_peer: Bools  # for each column: whether its change says how much the others vary

    @staticmethod
    def of(
        counts: Ints, calls: int, past_counts: Ints, past_calls: Ints, overlaps: Bools
    ) -> "Change":
        """`past_counts` is periods x columns, and every period has calls.

        `overlaps` marks the columns that share their calls with another.
        """
        share, sizes = counts / calls, np.array([[calls], [past_calls.sum()]], dtype=np.float64)
        mean = past_counts.sum(axis=0) / past_calls.sum()
        # A spike or a step pulls the mean from the median.
        median = np.median((past_counts / past_calls[:, None])[-_MEDIAN_PERIODS:], axis=0)
        is_peer = (median * calls >= _ENOUGH_CALLS) & ~overlaps
        is_peer &= is_peer.sum() >= _ENOUGH_COLUMNS
        shifted = _shifted(median, share, is_peer)
        draws = 1 + np.square(past_calls / sizes[1]).sum()  # this period's, and its baseline's
        extra_variances = draws * np.square(DEVIATIONS)

        # A change must depart from every share that could be called usual.
        centres = np.array([mean, median, shifted])
        nearest = np.clip(share, centres.min(axis=0), centres.max(axis=0))
        squares, sampling = _difference(share, nearest, sizes)
        tail_areas = erfc(np.sqrt(squares / (sampling + extra_variances) / 2))

        # The nearest centre would understate the variation, so that is learnt from a fixed one.
        squares, sampling = _difference(share, shifted, sizes)
        variances = sampling + extra_variances
        ordinary = np.exp(-squares / variances / 2) / np.sqrt(2 * np.pi * variances)
        outlying = 1 / (np.pi * _OUTLIER_SCALE * (1 + squares / _OUTLIER_SCALE**2))  # Cauchy
        densities = (1 - _OUTLIER_RATE) * ordinary + _OUTLIER_RATE * outlying
        pooled = (counts + past_counts.sum(axis=0)) / sizes.sum()
        is_informative = sizes.min() * pooled * (1 - pooled) >= _ENOUGH_CALLS
        return Change(tail_areas, np.log(densities) * is_informative[:, None], is_peer)

    def p_values(self, past_log_likelihoods: Floats) -> Floats:
        """Each column's, given every column's past and its peers' present."""
        log_prior, populations = _prior(len(self.is_peer))
        past = softmax(past_log_likelihoods, axis=1)
        present = self.log_likelihoods * self.is_peer[:, None]
        with_present = softmax(past_log_likelihoods + present, axis=1)
        evidence = np.log(with_present @ populations.T)  # columns x populations
        from_others = softmax(log_prior + evidence.sum(axis=0) - evidence, axis=1)
        posterior = (from_others @ populations) * past
        p_values: Floats = (posterior * self.tail_areas).sum(axis=1) / posterior.sum(axis=1)
        return p_values


def _shifted(usual: Floats, share: Floats, is_peer: Bools) -> Floats:
    """The usual shares, scaled by the peers' median change.

    When one reason surges, every other share falls alike, and that is no change of theirs.
    """
    if not is_peer.any():
        return usual
    ratios = share[is_peer] / usual[is_peer]
    shifts = np.full(len(usual), np.median(ratios))
    # The median column would seem never to vary, so it goes by its nearest neighbour.
    middle, neighbour = np.argsort(np.abs(ratios - shifts[0]))[:2]
    shifts[np.flatnonzero(is_peer)[middle]] = ratios[neighbour]
    return (usual * shifts).clip(max=1)


def _difference(share: Floats, usual: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """The squared difference in log odds and its sampling variance, each as columns x 1.

    The variance is that at which a normal test agrees with the likelihood-ratio test, which is
    the better one for small counts. With no difference that is 0 / 0, and its limit stands in.
    """
    shares, half_call = np.array([share, usual]), 0.5 / sizes[0]
    squares = np.square(np.diff(np.log((shares + half_call) / (1 - shares + half_call)), axis=0))[0]
    pooled = (shares * sizes).sum(axis=0) / sizes.sum()
    found, expected = np.array([shares, 1 - shares]), np.array([[pooled], [1 - pooled]])
    deviance = 2 * (sizes * xlogy(found, found / expected.clip(1e-300))).sum(axis=(0, 1))
    limit = (1 / (sizes * pooled * (1 - pooled)).clip(1e-9)).sum(axis=0)
    variances = np.divide(squares, deviance, out=limit, where=deviance > 1e-6)
    return squares[:, None], variances[:, None]


@cache
def _prior(columns: int) -> tuple[Floats, Floats]:
    """Each gamma distribution's log prior, and the probability it gives each of `DEVIATIONS`."""
    means, shapes = (
        grid.reshape(-1, 1) for grid in np.meshgrid(np.geomspace(0.02, 1, 28), _SHAPES)
    )
    edges = np.concatenate([[0], np.sqrt(DEVIATIONS[1:] * DEVIATIONS[:-1]), [np.inf]])
    populations = np.diff(gammainc(shapes, edges * shapes / means))
    log_prior = -np.square(np.log(means[:, 0] / _PRIOR_MEAN) / _PRIOR_LOG_SPREAD) / 2
    # Steady peers do not show that a column is steady, and its past may show any deviation.
    unlike = np.diff(gammainc(_SHAPES[0], edges * _SHAPES[0] / _PRIOR_MEAN))
    populations += unlike * _UNLIKE_COLUMNS / columns + 1e-3 / len(DEVIATIONS)
    return log_prior, populations / populations.sum(axis=1, keepdims=True)
