"""The default: a linear model of words, pairs and runs of letters.

A small file is solved to its optimum. A larger one gets maximum entropy by minibatch Adagrad, whose
constants were chosen together, on held-out rows of samples of 200 to 75,000 rows from nine corpora.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self, cast

import numpy as np

from callclass.classifiers.adagrad import DenseTable, SparseTable
from callclass.classifiers.base import Classifier, Examples
from callclass.classifiers.batches import Batches
from callclass.classifiers.parameters import Settings
from callclass.classifiers.weight_tables import (
    MOST_SPARSE,
    Table,
    combined,
    dense,
    largest,
    product,
    round_table_in_place,
)
from callclass.core.arrays import Floats, Ints, Sparse
from callclass.core.feedback import track
from callclass.core.softmax import ABSENT
from callclass.core.stored import Shape
from callclass.features.subwords import MOST_DENSE_CLASSES, SubwordRows, SubwordView, for_size
from callclass.features.views import Features, View
from callclass.text.variants import Variants

MOST_SMALL_ROWS, MOST_SMALL_TERMS = 1000, 20_000  # beyond these, Adagrad is much quicker
# Adagrad's, with few rows and with many. Few rows want a wide margin and even steps.
MARGIN = 20.0, 7.0  # taken off the true class, so that learning goes on past a bare win
RATE = 24.0, 5.0
FIRST_SQUARES = 200.0, 8.0  # Adagrad's starting sum, which keeps rare features' first steps small
DROPOUT = 0.0, 0.1
LAST_RATE_SHARE = 0.1, 0.3
BIAS_RATE_SHARE = 0.3
LIST_MARGIN = 2.0  # times as wide, where each class is a binary problem
SPARSE_RATE = 1.5  # times as high, where a step meets only some of the classes
USUAL_PASSES, MOST_PASSES = 2, 14
LEAST_STEPS, ENOUGH_STEPS = 200, 8000  # a first pass of enough steps needs no second
CLASS_VISITS, MOST_CLASS_PASSES = 300, 5  # a class with few rows needs more passes


@dataclass(frozen=True)
class SubwordMaxEnt(Classifier):
    takes_lists = learns_names = reads_blocks = is_linear = True

    weights: Annotated[Table, Shape("phrases", "classes")]  # of the phrases
    # Of the known words, with their letters added in.
    word_weights: Annotated[Table, Shape("words", "classes")]
    letter_weights: Annotated[Table, Shape("letters", "classes")]
    bias: Annotated[Floats, Shape("classes")]

    def scores(self, features: Features) -> Floats:
        rows = features[SubwordView]
        scores = dense(product(rows.phrases, self.weights))
        scores += self.bias
        scores += dense(product(rows.words, self.word_weights))
        if rows.new:
            words, letters = rows.new
            scores += dense(product(words, product(letters, self.letter_weights)))
        return scores

    def variant_scores(self, view: View[Any], variants: Variants, blank: Floats) -> Floats:
        from callclass.classifiers.subword_variants import variant_scores

        tables = self.word_weights, self.letter_weights, self.weights
        return variant_scores(cast(SubwordView, view), variants, blank, *tables)

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        from callclass.classifiers.sparsemax import fit_sparsemax

        passes = settings.whole("passes")
        phrases, letters, bias = (
            fit_sparsemax(examples, passes)
            if _is_small(examples)
            else _fit_adagrad(examples, passes, seed)
        )
        known = examples.features.take(slice(0, 0))[SubwordView].view.spellings
        return cls(
            round_table_in_place(phrases),
            round_table_in_place(combined(known, letters)),
            round_table_in_place(letters[known.shape[0] :]),
            np.where(examples.class_weights() > 0, bias, ABSENT),
        )


def _is_small(examples: Examples) -> bool:
    """A trial on some of the rows is judged as all of them would be."""
    return (
        round(len(examples) / examples.share) <= MOST_SMALL_ROWS
        and examples.class_count <= MOST_DENSE_CLASSES
        and examples.features.is_whole
        and len(examples.features[SubwordView].view.vocabulary) <= MOST_SMALL_TERMS
    )


def _fit_adagrad(examples: Examples, passes: float, seed: int) -> tuple[Table, Table, Floats]:
    """Weights for the phrases and for the columns of `spellings`, and the bias."""
    random = np.random.default_rng(seed)
    margin, first_rate, last_share, squares, dropout = (
        for_size(len(examples), setting)
        for setting in (MARGIN, RATE, LAST_RATE_SHARE, FIRST_SQUARES, DROPOUT)
    )
    batches = Batches(examples, random)
    passes = passes or _suited_passes(examples, batches)
    blank = examples.features.take(slice(0, 0))[SubwordView]
    phrases, letters = _empty_tables(examples, blank, squares, random)
    bias, offsets = np.zeros((2, examples.class_count), dtype=np.float32)
    bias_squares = squares
    competing: Ints = np.arange(examples.class_count)
    if is_sparse := isinstance(phrases, SparseTable):
        # Sampled softmax: only a batch's classes compete, so correct for how often they do.
        offsets -= np.log(batches.class_probabilities())
        first_rate *= SPARSE_RATE
    if examples.members is not None:
        margin *= LIST_MARGIN
        bias -= margin / 2  # most labels do not apply

    steps = round(passes * len(batches))
    visits = batches.passes(passes, may_repeat=not is_sparse)
    for step, batch in enumerate(track(visits, "training", steps)):
        rate = first_rate * (1 - (1 - last_share) * min(step / steps, 1))
        if is_sparse:
            competing = examples.classes_of(batch.labels)
        if dropout:
            batch.phrases.drop_out(dropout, random)
            batch.words.drop_out(dropout, random)
        of_words = batch.spellings.rows @ letters.take(batch.spellings.columns, competing)
        scores = batch.words.rows @ of_words
        scores += batch.phrases.rows @ phrases.take(batch.phrases.columns, competing)
        scores += (bias + offsets)[competing]
        labels, weights = batch.labels, batch.weights
        _, slopes = examples.loss_in_place(scores, labels, weights, margin, competing)
        phrases.step(batch.phrases.columns, batch.phrases.transposed @ slopes, rate)
        by_word = batch.words.transposed @ slopes
        letters.step(batch.spellings.columns, batch.spellings.transposed @ by_word, rate)
        total = slopes.sum(axis=0)
        bias_squares += float(np.square(total).sum())
        bias[competing] -= rate * BIAS_RATE_SHARE / bias_squares**0.5 * total

    # Scores grow with the margin. This keeps their softmax about as sharp at any size.
    scale = (MARGIN[1] / margin) ** 0.5
    return phrases.finished(scale), letters.finished(scale), bias * scale


def _suited_passes(examples: Examples, batches: Batches) -> float:
    """A trial on some of the rows takes as many as all of them would."""
    steps, visits = len(batches) / examples.share, batches.visits / examples.share
    for_rows = max(LEAST_STEPS, min(USUAL_PASSES * steps, ENOUGH_STEPS)) / steps
    for_classes = min(CLASS_VISITS * examples.class_count / visits, MOST_CLASS_PASSES)
    return min(max(1, for_rows, for_classes), MOST_PASSES)


def _empty_tables(
    examples: Examples, blank: SubwordRows, squares: float, random: np.random.Generator
) -> Sequence[DenseTable | SparseTable]:
    """For the phrases, and for the columns of `spellings`."""
    if examples.class_count <= MOST_DENSE_CLASSES:
        widths = blank.phrases.shape[1], blank.view.spellings.shape[1]
        return [DenseTable(width, examples.class_count, squares) for width in widths]
    # Means, so that a small class keeps its features if there is not room for all.
    members = examples.membership()
    members.data /= np.bincount(members.indices)[members.indices]
    means: list[Sparse] = []
    for rows, features in examples.features.blocks(random):
        block, by_class = features[SubwordView], members[rows].T.tocsr()
        words, spellings = block.all_words()
        sums = [by_class @ block.phrases.tocsr(), (by_class @ words) @ spellings]
        if means:
            sums = [matrix + earlier for matrix, earlier in zip(sums, means, strict=True)]
        means = [largest(matrix, MOST_SPARSE) for matrix in sums]
    return [SparseTable(matrix, squares) for matrix in means]
