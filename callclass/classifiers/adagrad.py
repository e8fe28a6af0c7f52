"""The default's fit to a large file: maximum entropy with a margin, by minibatch Adagrad.

The constants were chosen together, on held-out rows of samples of 200 to 75,000 rows from
nine corpora.
"""

import numpy as np

from callclass.classifiers.adagrad_tables import DenseTable, SparseTable, WordTable
from callclass.classifiers.base import Examples
from callclass.classifiers.batches import Batches
from callclass.classifiers.weight_tables import MOST_SPARSE, Table, largest
from callclass.core.arrays import Floats, Sparse
from callclass.core.feedback import track
from callclass.core.hashing import distinct
from callclass.features.columns import membership
from callclass.features.subwords import SubwordView, for_size

# With few rows, and with many. Few rows want a wide margin and even steps, as an SVM would take.
MARGIN = 20.0, 7.0  # taken off the true class, so that learning goes on past a bare win
RATE = 24.0, 6.0
FIRST_SQUARES = 200.0, 8.0  # Adagrad's starting sum, which keeps rare features' first steps small
DROPOUT = 0.0, 0.1
LAST_RATE_SHARE = 0.1, 0.15
BIAS_RATE_SHARE = 0.3
LIST_MARGIN = 2.0  # times as wide, where each class is a binary problem
SPARSE_RATE = 1.4  # times as high, where a step meets only some of the classes
USUAL_PASSES, MOST_PASSES = 2, 14
LEAST_STEPS, ENOUGH_STEPS = 200, 8000  # a first pass of enough steps needs no second
CLASS_VISITS, MOST_CLASS_PASSES = 300, 5  # a class with few rows needs more passes


def fit_adagrad(
    examples: Examples, passes: float, seed: int, *, is_sparse: bool
) -> tuple[Table, Table, Floats]:
    """Weights for the phrases and for the columns of `spellings`, and the bias.

    Phrases and words take a step for each batch, and letters one for each group of batches.
    """
    random, classes = np.random.default_rng(seed), examples.class_count
    margin, first_rate, last_share, first_squares, dropout = (
        for_size(len(examples), setting)
        for setting in (MARGIN, RATE, LAST_RATE_SHARE, FIRST_SQUARES, DROPOUT)
    )
    no_rows = examples.features.take(slice(0, 0))[SubwordView]  # all may not fit in memory
    ties = _ties(no_rows.view.spellings)
    batches = Batches(examples, ties, random, samples_classes=is_sparse)
    # The gradient of n tied columns is n times that of one, and the step must be the same.
    tied = np.ones(no_rows.phrases.width), np.bincount(ties.indices)
    squares = [(first_squares * count**2).astype(np.float32) for count in tied]
    phrases, letters = (
        map(SparseTable, _class_means(examples, ties, random), squares)
        if is_sparse
        else (DenseTable(np.zeros((len(sums), classes), np.float32), sums) for sums in squares)
    )
    bias, offsets = np.zeros((2, classes), dtype=np.float32)
    bias_squares = first_squares
    if is_sparse:
        # Sampled softmax: only a batch's classes compete, so correct for how often they do.
        offsets -= np.log(batches.class_probabilities())
        first_rate *= SPARSE_RATE
    if examples.members is not None:
        margin *= LIST_MARGIN
        bias -= margin / 2  # most labels do not apply

    passes = passes or _suited_passes(examples, batches)
    step, steps = 0, round(passes * len(batches))
    for group in track(batches.passes(passes), "training", round(passes * batches.groups)):
        competing = group.classes
        words = WordTable(letters, group.letters, group.spellings, competing)
        for batch in group.batches:
            rate = first_rate * (1 - (1 - last_share) * min(step / steps, 1))
            step += 1
            scores = (bias + offsets)[competing]
            parts = (phrases, batch.phrases), (words, batch.words)
            for table, part in parts:
                if dropout:
                    part.drop_out(dropout, random)
                scores = scores + part.rows @ table.take(part.columns, competing)
            labels, weights = batch.labels, batch.weights
            _, slopes = examples.loss_in_place(scores, labels, weights, margin, competing)
            for table, part in parts:
                table.step(part.columns, part.transposed @ slopes, rate)
            total = slopes.sum(axis=0)
            bias_squares += float(np.square(total).sum())
            bias[competing] -= rate * BIAS_RATE_SHARE / bias_squares**0.5 * total
        words.step_letters(rate)

    # Scores grow with the margin. This keeps their softmax about as sharp at any size.
    scale = (MARGIN[1] / margin) ** 0.5
    return phrases.finished(scale), letters.finished(scale, ties.indices), bias * scale


def _suited_passes(examples: Examples, batches: Batches) -> float:
    """A trial on some of the rows takes as many as all of them would."""
    steps, visits = len(batches) / examples.share, batches.visits / examples.share
    for_rows = max(LEAST_STEPS, min(USUAL_PASSES * steps, ENOUGH_STEPS)) / steps
    for_classes = min(CLASS_VISITS * examples.class_count / visits, MOST_CLASS_PASSES)
    return min(max(1, for_rows, for_classes), MOST_PASSES)


def _ties(spellings: Sparse) -> Sparse:
    """Its columns x the distinct ones.

    Most runs of letters occur in just the same words as some others, and would get the same
    weights, which are therefore learnt once. A random projection shows which they are.
    """
    keys = np.random.default_rng(0).random(spellings.shape[0]) @ spellings
    # A run that no known word has may occur in any of the others.
    keys = np.where(keys > 0, keys, -np.arange(len(keys)))
    firsts, numbers = distinct(keys.view(np.uint64))
    return membership(numbers, np.ones(len(keys), np.float32), len(firsts))


def _class_means(examples: Examples, ties: Sparse, random: np.random.Generator) -> list[Sparse]:
    """Classes x phrases, and x tied letters, but only the largest entries.

    With sums, a small class would lose its features to the large ones.
    """
    members = examples.membership()
    members.data /= np.bincount(members.indices)[members.indices]
    means: list[Sparse] = []
    for rows, features in examples.features.blocks(random):
        block, by_class = features[SubwordView], members[rows].T.tocsr()
        words, spellings = block.all_words()
        sums = [by_class @ block.phrases.tocsr(), (by_class @ words) @ (spellings @ ties)]
        if means:
            sums = [matrix + earlier for matrix, earlier in zip(sums, means, strict=True)]
        means = [largest(matrix, MOST_SPARSE) for matrix in sums]
    return means
