"""Balanced Winnow: positive weights for each class, multiplied up or down after a mistake."""

from typing import Annotated, Self

import numpy as np

from callclass.classifiers.base import Classifier, Examples
from callclass.classifiers.parameters import Settings
from callclass.core import feedback
from callclass.core.arrays import Floats, Ints, Sparse
from callclass.core.frozen import frozen
from callclass.core.stored import Between, Shape
from callclass.features.columns import with_ones
from callclass.features.views import Features

LOWEST_WEIGHT = 1e-300
HIGHEST_WEIGHT = 1e200
# Once cooling has taken the step below this, further passes change next to nothing.
NEGLIGIBLE_STEP = 1e-3
BLOCK_ROWS = 256
# However large the weights, a pass shows no more calls than the larger of these.
MOST_CALLS_PER_ROW = 10
MOST_CALLS = 100_000


@frozen
class Winnow(Classifier):
    """A class's probability is its share of the totals `terms @ weights + bias`."""

    # The bias is last. Doubles, as common words' weights become minute.
    weights: Annotated[Floats, Shape("terms+1", "classes"), Between(LOWEST_WEIGHT, HIGHEST_WEIGHT)]
    lowest_share: Annotated[float, Between(1e-300, 1)] = LOWEST_WEIGHT

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        terms = with_ones(examples.features.counts).astype(np.float64)
        weights = np.ones((terms.shape[1], examples.class_count))
        weights[:, examples.class_weights() == 0] = LOWEST_WEIGHT
        random = np.random.default_rng(seed)
        step, margin = settings.number("epsilon"), settings.number("delta")
        for _ in feedback.track(range(settings.whole("passes")), "winnow"):
            calls = _shuffled_calls(examples.weights, random)
            for start in range(0, len(calls), BLOCK_ROWS):
                rows = calls[start : start + BLOCK_ROWS]
                learn(weights, terms[rows], examples.labels[rows], step, margin)
            step *= 1 - settings.number("cooling")
            if step < NEGLIGIBLE_STEP * settings.number("epsilon"):
                break
        return cls(weights)

    def scores(self, features: Features) -> Floats:
        totals: Floats = features.counts @ self.weights[:-1].astype(np.float64, copy=False)
        totals += self.weights[-1]
        totals /= np.einsum("ij->i", totals)[:, None]
        np.maximum(totals, self.lowest_share, out=totals)
        return np.log(totals, out=totals).astype(np.float32)


def learn(weights: Floats, terms: Sparse, labels: Ints, step: float, margin: float) -> None:
    """Show each row once, and update `weights` in place after every loss or narrow win.

    Rows that are clear wins already change nothing, so they count as shown first and cost one
    matrix product between them. The rest are judged in turn, each by the latest weights.
    """
    totals = terms @ weights
    truth = np.arange(len(labels)), labels
    true_totals = totals[truth]
    totals[truth] = 0
    doubtful = np.flatnonzero(true_totals <= (1 + margin) * totals.max(axis=1))

    offsets, all_columns = terms.indptr.tolist(), terms.indices.astype(np.intp)
    for row, label in zip(doubtful.tolist(), labels[doubtful].tolist(), strict=True):
        entries = slice(offsets[row], offsets[row + 1])
        columns = all_columns[entries]
        present = weights.take(columns, axis=0)
        row_totals = terms.data[entries].dot(present)
        true_total = row_totals[label]
        row_totals[label] = 0
        rival = row_totals.argmax()
        loses_tie = true_total == row_totals[rival] and rival < label
        if true_total < (1 + margin) * row_totals[rival] or loses_tie:
            weights[columns, label] = np.minimum(present[:, label] * (1 + step), HIGHEST_WEIGHT)
            weights[columns, rival] = np.maximum(present[:, rival] * (1 - step), LOWEST_WEIGHT)


def _shuffled_calls(weights: Floats, random: np.random.Generator) -> Ints:
    """Each row as often as its weight says; a fraction is the probability of one more repeat."""
    total = weights.sum()
    wanted = np.clip(total, len(weights), max(MOST_CALLS, MOST_CALLS_PER_ROW * len(weights)))
    repeats = (weights * (wanted / total) + random.random(len(weights))).astype(np.int64)
    return random.permutation(np.repeat(np.arange(len(weights)), repeats))
