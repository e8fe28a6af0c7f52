"""Which calls of a pool have one of the labelled reasons, and which have some other.

A hidden example shows how a call of a labelled reason scores, and with its class taken away, how
any other call does. The pool is fitted as a mixture of the two. Each row is judged by the pool's
calls around it, so that written examples and spoken calls are measured on one scale.
"""

from collections.abc import Sequence

import numpy as np

from callclass.clustering.propagation import NEIGHBOUR_SHARE
from callclass.core.arrays import Bools, Floats, Ints, Sparse
from callclass.core.frozen import frozen
from callclass.model.head import MOST_FADED
from callclass.model.logistic import fit_rising, sigmoid

HOPS = 3
LABELLED_WEIGHT = 1e-3  # labelled neighbours count only where the pool has none near
MIXTURE_STEPS = 200


@frozen
class BestScores:
    """The mean best score around each row, with one fold of the examples hidden."""

    hidden: Floats
    hidden_without_class: Floats
    pool: Floats

    @staticmethod
    def of(scores: Floats, graph: Sparse, labels: Ints, hidden: Ints) -> "BestScores":
        """The rows are the examples, which have `labels`, and then the pool."""
        rows, (second, best) = np.arange(len(scores)), np.partition(scores, -2)[:, -2:].T
        # Column c has the best score if class c is taken away, and the last one if none is.
        table = np.repeat(best[:, None], scores.shape[1] + 1, axis=1).astype(np.float32)
        # With few classes the runner-up is far below any real call, so a faded score stands in.
        table[rows, scores.argmax(axis=1)] = np.maximum(second, best * MOST_FADED / 2)
        weights = np.where(rows < len(labels), LABELLED_WEIGHT, 1).astype(np.float32)[:, None]
        means = _around(table * weights, graph) / _around(weights, graph).clip(1e-12)
        return BestScores(
            means[hidden, -1], means[hidden, labels[hidden]], means[len(labels) :, -1]
        )


def in_scope(
    by_classifier: Sequence[BestScores], by_similarity: Sequence[BestScores], is_scarce: Bools
) -> Floats:
    """The probability that each call of the pool has a labelled reason.

    The classifier is the better judge of a call, unless that call's class `is_scarce`. Unfamiliar
    wording makes either judge put the share of labelled reasons too low, so the higher one holds.
    """
    likelihoods = _likelihoods(by_classifier), _likelihoods(by_similarity)
    share = max(map(_mixture_share, likelihoods))
    first, second = (_posterior(each, share) for each in likelihoods)
    return np.where(is_scarce, np.maximum(first, second), first)


def _likelihoods(folds: Sequence[BestScores]) -> Floats:
    """Folds x calls: the probability of a labelled reason, if half of all calls had one."""
    best = np.concatenate([f.hidden for f in folds] + [f.hidden_without_class for f in folds])
    centre, is_in_scope = np.median(best), np.arange(len(best)) < len(best) // 2
    slope, intercept = fit_rising(
        (best - centre)[:, None], 1.0 * is_in_scope, np.ones(len(best)), np.zeros(2)
    )
    return sigmoid(slope * (np.array([fold.pool for fold in folds]) - centre) + intercept)


def _mixture_share(likelihoods: Floats) -> float:
    """Of the calls that have a labelled reason, by EM."""
    share = 0.5
    for _ in range(MIXTURE_STEPS):
        share = float(_posterior(likelihoods, share).mean())
    return share


def _posterior(likelihoods: Floats, share: float) -> Floats:
    inside, outside = share * likelihoods, (1 - share) * (1 - likelihoods)
    posterior: Floats = (inside / (inside + outside)).mean(axis=0)
    return posterior


def _around(values: Floats, graph: Sparse) -> Floats:
    spread: Floats = graph @ values
    for _ in range(HOPS - 1):
        spread = graph @ (NEIGHBOUR_SHARE * spread + (1 - NEIGHBOUR_SHARE) * values)
    return spread
