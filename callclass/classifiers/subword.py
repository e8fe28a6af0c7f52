"""The default: maximum entropy on words, pairs and runs of letters, by minibatch Adagrad.

The constants were chosen together, on held-out rows of samples of 200 to 75,000 rows from
nine corpora.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from callclass.classifiers.base import Classifier, Dimensions, Examples
from callclass.classifiers.parameters import Settings
from callclass.core.arrays import Floats, Ints, Sparse
from callclass.core.feedback import track
from callclass.core.rounding import rounded
from callclass.core.softmax import ABSENT
from callclass.core.stored import Arrays, Stored
from callclass.features.subwords import SubwordView, for_size
from callclass.features.views import Features

# With few rows, and with many. Few rows want a wide margin and even steps, as an SVM would take.
MARGIN = 20.0, 7.0  # taken off the true class, so that learning goes on past a bare win
RATE = 24.0, 4.0
FIRST_SQUARES = 200.0, 4.0  # Adagrad's starting sum, which keeps rare features' first steps small
DROPOUT = 0.0, 0.1
LAST_RATE_SHARE, BIAS_RATE_SHARE = 0.1, 0.3
LIST_MARGIN = 2.0  # times as wide, where each class is a question of its own
BATCH_ROWS = 256
LEAST_PASSES, MOST_PASSES, LEAST_STEPS = 4, 40, 200
_GATHERED_ROWS = 1 << 16


@dataclass(frozen=True)
class SubwordMaxEnt(Classifier):
    """Each table has a column for each class."""

    takes_lists = learns_names = True

    weights: Floats  # of the phrases
    word_weights: Floats  # of the known words, with their letters added in
    letter_weights: Floats
    bias: Floats

    def scores(self, features: Features) -> Floats:
        rows = features[SubwordView]
        scores: Floats = rows.phrases @ self.weights
        scores += self.bias
        scores += rows.words @ self.word_weights
        if rows.new:
            words, letters = rows.new
            scores += words @ (letters @ self.letter_weights)
        return scores

    def arrays(self) -> Arrays:
        return dict(vars(self))

    @classmethod
    def restore(cls, stored: Stored, size: Dimensions) -> Self:
        return cls(
            stored.floats("weights", size.phrases, size.classes),
            stored.floats("word_weights", size.words, size.classes),
            stored.floats("letter_weights", size.letters, size.classes),
            stored.floats("bias", size.classes),
        )

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        random = np.random.default_rng(seed)
        features = examples.features[SubwordView]
        all_words, spellings = features.all_words()
        classes = examples.class_count
        margin, first_rate, squares = (
            for_size(len(examples), s) for s in (MARGIN, RATE, FIRST_SQUARES)
        )
        terms, letters, bias = (
            _Adagrad(height, classes, squares)
            for height in (features.phrases.shape[1], spellings.shape[1], 1)
        )
        word_places = np.empty(spellings.shape[0], dtype=np.int32)
        if examples.members is not None:
            margin *= LIST_MARGIN
            bias.weights -= margin / 2  # most labels do not apply
        rows, weights = _spread(examples.weights)
        size = min(BATCH_ROWS, max(8, len(rows) // 16))
        steps_a_pass = -(-len(rows) // size)
        suited = np.clip(-(-LEAST_STEPS // steps_a_pass), LEAST_PASSES, MOST_PASSES)
        passes = settings.whole("passes") or int(suited)
        steps = passes * steps_a_pass
        batches = _batches(
            features.phrases, all_words, examples.labels, rows, weights, size, passes, random
        )
        for step, (phrases, words, labels, shares) in enumerate(track(batches, "training", steps)):
            rate = first_rate * (1 - (1 - LAST_RATE_SHARE) * step / steps)
            term_columns, term_rows = _compact(phrases, terms.places)
            word_columns, word_rows = _compact(words, word_places)
            letter_columns, letter_rows = _compact(spellings[word_columns], letters.places)
            term_weights, letter_weights = terms.get(term_columns), letters.get(letter_columns)
            scores = term_rows @ term_weights + word_rows @ (letter_rows @ letter_weights)
            scores += bias.weights
            slopes = examples.loss_in_place(scores, labels, shares, margin)[1]
            terms.step(term_columns, term_weights, term_rows.T @ slopes, rate)
            letters.step(
                letter_columns, letter_weights, letter_rows.T @ (word_rows.T @ slopes), rate
            )
            total = slopes.sum(axis=0, keepdims=True)
            bias.step(np.zeros(1, dtype=np.int32), bias.weights, total, rate * BIAS_RATE_SHARE)
        # Scores grow with the margin. This keeps their softmax about as sharp at any size.
        for table in terms, letters, bias:
            table.weights *= (MARGIN[1] / margin) ** 0.5
        bias.weights[0, examples.class_weights() == 0] = ABSENT
        known = features.view.spellings
        tables = terms.weights, known @ letters.weights, letters.weights[known.shape[0] :]
        return cls(rounded(tables[0]), rounded(tables[1]), rounded(tables[2]), bias.weights[0])


class _Adagrad:
    """A table of weights with one running sum of squared gradients a row."""

    def __init__(self, rows: int, classes: int, squares: float) -> None:
        self.weights = np.zeros((rows, classes), dtype=np.float32)
        self.places = np.empty(rows, dtype=np.int32)  # working space for `_compact`
        self._squares = np.full(rows, squares, dtype=np.float32)

    def get(self, rows: Ints) -> Floats:
        return self.weights.take(rows, axis=0)

    def step(self, rows: Ints, current: Floats, gradient: Floats, rate: float) -> None:
        self._squares[rows] = squares = self._squares.take(rows) + np.einsum(
            "ij,ij->i", gradient, gradient
        )
        gradient *= (rate / np.sqrt(squares))[:, None]
        current -= gradient
        self.weights[rows] = current


def _spread(weights: Floats) -> tuple[Ints, Floats]:
    """Visit a heavy row several times a pass, so that no one step rests on it alone."""
    weights = weights / np.median(weights)
    visits = np.clip(np.ceil(np.sqrt(weights)), 1, BATCH_ROWS).astype(np.int64)
    rows = np.repeat(np.arange(len(weights)), visits)
    return rows, np.minimum(weights / visits, 1e6).astype(np.float32)[rows]


def _batches(
    phrases: Sparse,
    all_words: Sparse,
    labels: Ints,
    rows: Ints,
    weights: Floats,
    size: int,
    passes: int,
    random: np.random.Generator,
) -> Iterator[tuple[Sparse, Sparse, Ints, Floats]]:
    dropout = for_size(len(labels), DROPOUT)
    stretch = _GATHERED_ROWS // size * size
    for _ in range(passes):
        order = random.permutation(len(rows))
        for visits in np.split(order, range(stretch, len(order), stretch)):
            terms, words = phrases[rows[visits]], all_words[rows[visits]]
            for matrix in terms, words:
                kept = random.random(matrix.nnz, dtype=np.float32) >= dropout
                matrix.data *= kept / np.float32(1 - dropout)
            own, shares = labels[rows[visits]], weights[visits]
            for start in range(0, len(visits), size):
                part = slice(start, start + size)
                yield terms[part], words[part], own[part], shares[part]


def _compact(matrix: Sparse, places: Ints) -> tuple[Ints, Sparse]:
    """The columns in use, and the matrix with only those, at a cost that ignores its width."""
    entries = np.arange(len(matrix.indices), dtype=np.int32)
    places[matrix.indices] = entries
    columns = matrix.indices[places.take(matrix.indices) == entries]
    places[columns] = entries[: len(columns)]
    shape = (matrix.shape[0], len(columns))
    return columns, csr_array((matrix.data, places.take(matrix.indices), matrix.indptr), shape)
