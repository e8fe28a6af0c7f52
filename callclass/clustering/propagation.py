"""Class beliefs for unlabelled rows, from a few labelled ones and any dense row vectors.

Each round scores the rows against class centres, corrects the class sizes, and lets
neighbouring rows pull each other into agreement. The next round takes its centres from that.
"""

import numpy as np

from callclass.clustering.neighbours import neighbour_graph
from callclass.core.arrays import Floats, Ints, Sparse, unit_rows
from callclass.core.frozen import frozen
from callclass.core.softmax import softmax_in_place
from callclass.data.labels import UNLABELLED
from callclass.features.columns import group_sums

NEIGHBOURS = 15
ROUNDS = 2
HOPS = 8
NEIGHBOUR_SHARE = 0.85
SHARPNESS = 14.0  # turns cosines into scores
SIZING_SHARPER = 1.4  # vague beliefs would make every class look the same size
HINT_SHARE, HINTING_ROWS = 0.7, 4  # a classifier of fewer rows a class gets less weight
# A centre made of few examples lies further from its class than one made of many.
FEW_EXAMPLES_BONUS = 8.0
# Noise alone spreads the log sizes of equal classes by EVEN. Real skew spreads them further.
EVEN, NEUTRAL = 0.45, 0.75
MOST_LEVELLING = 0.9
SINKHORN_STEPS = 12
# Levelling leaves beliefs underconfident, and favouring large classes overconfident. These make
# the top belief roughly the probability of being right, given one label a class.
CALIBRATION_POWER, POWER_BY_LEVELLING = 1.05, 0.15


@frozen
class Neighbourhood:
    """Rows with their graph, which takes most of the time and needs no labels."""

    vectors: Floats
    graph: Sparse
    calls: Floats  # how many calls each row stands for

    @staticmethod
    def of(vectors: Floats, calls: Floats) -> "Neighbourhood":
        """The vectors have unit length. Each is moved towards its neighbours to damp noise."""
        graph = neighbour_graph(vectors, NEIGHBOURS)
        return Neighbourhood(unit_rows(vectors + graph @ vectors), graph, calls.astype(np.float32))


def propagate(rows: Neighbourhood, labels: Ints, hints: Floats) -> Floats:
    """Rows x classes beliefs, each row summing to 1.

    `labels` is UNLABELLED for the pool. `hints` holds the scores of a classifier fitted to
    the labelled rows alone: with several labels a class, it sees distinctions that the
    vectors blur.
    """
    class_count = hints.shape[1]
    known = np.flatnonzero(labels != UNLABELLED)
    to_examples, bonus = class_similarity(rows.vectors, labels, class_count)
    hint_share = HINT_SHARE * min(1, len(known) / class_count / HINTING_ROWS) ** 0.5
    fixed = (hint_share * hints + bonus).astype(np.float32)
    sizes = _Sizes(
        np.where(labels == UNLABELLED, rows.calls, 0),
        np.bincount(labels[known], rows.calls[known], class_count).astype(np.float64),
    )
    sizing_scores = (SIZING_SHARPER * to_examples + bonus / 2).astype(np.float32)
    levelling = sizes.levelling(softmax_in_place(sizing_scores))

    def clamped(beliefs: Floats) -> Floats:
        beliefs[known] = 0
        beliefs[known, labels[known]] = 1
        return beliefs

    def spread(similarities: Floats) -> Floats:
        beliefs = clamped(sizes.corrected(softmax_in_place(similarities + fixed), levelling))
        initial = (1 - NEIGHBOUR_SHARE) * beliefs
        for _ in range(HOPS):
            beliefs = clamped(NEIGHBOUR_SHARE * (rows.graph @ beliefs) + initial)
        return beliefs

    beliefs = spread(to_examples)
    for _ in range(ROUNDS - 1):
        members = clamped(sizes.corrected(np.square(beliefs), levelling))
        to_members = rows.vectors @ unit_rows(members.T @ rows.vectors).T * SHARPNESS
        # The examples keep half the weight, or a small class drifts into a large one beside it.
        beliefs = spread((to_members + to_examples) / 2)
    return sharpened(beliefs, CALIBRATION_POWER + POWER_BY_LEVELLING * levelling)


def class_similarity(vectors: Floats, labels: Ints, class_count: int) -> tuple[Floats, Floats]:
    """Each row's score against each class's examples, and what to add for having few of them."""
    known = np.flatnonzero(labels != UNLABELLED)
    examples = np.bincount(labels[known], minlength=class_count)
    sums = group_sums(vectors[known], labels[known], class_count, np.ones(len(known)))
    bonus = np.where(examples > 0, FEW_EXAMPLES_BONUS / np.sqrt(examples.clip(1)), -1e3)
    return vectors @ unit_rows(sums).T * SHARPNESS, bonus


def sharpened(beliefs: Floats, power: float) -> Floats:
    raised: Floats = beliefs**power
    raised /= raised.sum(axis=1, keepdims=True)
    return raised


@frozen
class _Sizes:
    """Class sizes in calls: the labelled ones, and each class's share of the pool."""

    pool_calls: Floats  # by row
    labelled_calls: Floats  # by class

    def levelling(self, beliefs: Floats) -> float:
        """How far to push the classes towards one size. Below zero, it favours large ones."""
        sizes = self.pool_calls @ beliefs + self.labelled_calls
        spread = np.log(sizes[self.labelled_calls > 0]).std()
        return MOST_LEVELLING * float(np.clip((NEUTRAL - spread) / (NEUTRAL - EVEN), -1, 1))

    def corrected(self, beliefs: Floats, levelling: float) -> Floats:
        """Scale the columns by damped Sinkhorn steps, then each row to sum to 1."""
        present = self.labelled_calls > 0
        factors = present.astype(np.float32)
        for _ in range(SINKHORN_STEPS):
            sizes = (self.pool_calls / (beliefs @ factors)) @ beliefs * factors
            wanted = (factors[present] / (sizes + self.labelled_calls)[present]) ** levelling
            factors[present] = np.maximum(wanted / wanted.max(), 1e-6)
        scaled: Floats = beliefs * factors
        scaled /= scaled.sum(axis=1, keepdims=True)
        return scaled
