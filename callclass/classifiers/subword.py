"""The default: a linear model of words, pairs and runs of letters.

A small file is solved to its optimum. A larger one gets maximum entropy by minibatch Adagrad.
"""

from typing import Annotated, Any, Self, cast

import numpy as np

from callclass.classifiers.base import Classifier, Examples
from callclass.classifiers.parameters import Settings
from callclass.classifiers.weight_tables import (
    Table,
    combined,
    dense,
    round_table_in_place,
)
from callclass.core.arrays import Floats
from callclass.core.frozen import frozen
from callclass.core.softmax import ABSENT
from callclass.core.stored import Shape
from callclass.features.subwords import MOST_DENSE_CLASSES, SubwordView
from callclass.features.views import Features, View
from callclass.text.variants import Variants

MOST_SMALL_ROWS, MOST_SMALL_TERMS = 1000, 20_000  # beyond these, Adagrad is much quicker


@frozen
class SubwordMaxEnt(Classifier):
    takes_lists = learns_names = reads_blocks = is_linear = True

    weights: Annotated[Table, Shape("phrases", "classes")]  # of the phrases
    # Of the known words, with their letters added in.
    word_weights: Annotated[Table, Shape("words", "classes")]
    letter_weights: Annotated[Table, Shape("letters", "classes")]
    bias: Annotated[Floats, Shape("classes")]

    def scores(self, features: Features) -> Floats:
        rows = features[SubwordView]
        scores = dense(rows.phrases @ self.weights)
        scores += self.bias
        scores += dense(rows.words @ self.word_weights)
        if rows.new:
            words, letters = rows.new
            scores += dense(words @ (letters @ self.letter_weights))
        return scores

    def variant_scores(self, view: View[Any], variants: Variants, blank: Floats) -> Floats:
        from callclass.classifiers.subword_variants import variant_scores

        tables = self.word_weights, self.letter_weights, self.weights
        return variant_scores(cast(SubwordView, view), variants, blank, *tables)

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        # Prediction does without these.
        from callclass.classifiers.adagrad import fit_adagrad
        from callclass.classifiers.sparsemax import fit_sparsemax

        passes, is_sparse = settings.whole("passes"), examples.class_count > MOST_DENSE_CLASSES
        phrases, letters, bias = (
            fit_sparsemax(examples, passes)
            if _is_small(examples) and not is_sparse
            else fit_adagrad(examples, passes, seed, is_sparse=is_sparse)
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
        and examples.features.is_whole
        and len(examples.features[SubwordView].view.vocabulary) <= MOST_SMALL_TERMS
    )
