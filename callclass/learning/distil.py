"""Give the default algorithm what an encoder knows of single words.

A linear model of a sum of word vectors is a table of weights for each word. That table
is added to the default's, and gains rows for the encoder's words that training never saw.
"""

import unicodedata
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
from scipy.sparse import csr_array

from callclass.classifiers.blend import LIST_MIX, tuned_mix
from callclass.classifiers.registry import DEFAULT_ALGORITHM, configure
from callclass.classifiers.subword import SubwordMaxEnt
from callclass.classifiers.vector_scorers import VectorMaxEnt
from callclass.classifiers.weight_tables import (
    MOST_SPARSE,
    Table,
    combined,
    largest,
    round_table_in_place,
    stacked,
)
from callclass.core.arrays import Bools, Floats, numbered, pick, row_blocks, unit_rows
from callclass.core.softmax import ABSENT
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.features.subwords import SubwordView
from callclass.learning.scorers import folds_of
from callclass.learning.trainer import Trainer
from callclass.learning.training_options import TrainingOptions
from callclass.model.predictor import Scorer

if TYPE_CHECKING:
    from callclass.encoder.encoder import Encoder

USUAL_MIX = np.array([0.25, 0.75], dtype=np.float32)  # of the default, and of the word vectors
MOST_BORROWED_WEIGHTS = 1 << 23
LEAST_SCRIPT_SHARE = 0.05  # of the training words, for the encoder's words in that script to count


class Student(Trainer):
    """Its classifiers are the default's kind, and need no encoder."""

    def __init__(self, dataset: Dataset, options: TrainingOptions) -> None:
        encoder = cast("Encoder", options.encoder)
        settings = configure(DEFAULT_ALGORITHM, options.settings.flat())
        super().__init__(dataset, replace(options, settings=settings, encoder=None))
        self._view = cast(SubwordView, self.featuriser.views[0])
        vocabulary = self._view.vocabulary
        known = pick(vocabulary.words, vocabulary.ngrams[0][0])
        spellings = _spellings(encoder, options, _scripts(known, self._counts.word_uses(known)))
        seen = set(vocabulary.words)
        unseen = [term for term in spellings if term not in seen]
        self._borrowed = unseen[: MOST_BORROWED_WEIGHTS // len(dataset.names)]
        vectors = encoder.encode([spellings.get(term, term) for term in known + self._borrowed])
        vectors = unit_rows(vectors - vectors.mean(axis=0))
        self._known_vectors, self._borrowed_vectors = np.split(vectors, [len(known)])
        self._mix = LIST_MIX
        if not dataset.labels.is_multi_label:
            mixes = [self._tuned_mix(held) for held in folds_of(self)]
            self._mix = np.mean(mixes or [USUAL_MIX], axis=0)

    def fit(self, rows: Bools | None = None) -> SubwordMaxEnt:
        plain, (share, vector_share) = cast(SubwordMaxEnt, super().fit(rows)), self._mix
        weights, bias = (vector_share * part for part in self._fit_vectors(rows))
        return SubwordMaxEnt(
            round_table_in_place(plain.weights * share),
            _with_vectors(plain.word_weights * share, self._known_vectors, weights),
            round_table_in_place(plain.letter_weights * share),
            np.where(plain.bias > ABSENT, plain.bias * share + bias, ABSENT),
        )

    def with_borrowed_words(self, scorer: Scorer) -> Scorer:
        """Each scores by its letters, as any new word does, and by its vector."""
        fitted, view = cast(SubwordMaxEnt, scorer.classifier), self._view.borrowing(self._borrowed)
        letters = view.letters.of_words(self._borrowed)[0].tocsr()
        by_letters = combined(letters, fitted.letter_weights)
        weights = self._mix[1] * self._fit_vectors(None)[0]
        more = _with_vectors(by_letters, self._borrowed_vectors, weights)
        table = round_table_in_place(stacked([fitted.word_weights, more]))
        views = view, *scorer.featuriser.views[1:]
        featuriser = replace(scorer.featuriser, vocabulary=view.vocabulary, views=views)
        return Scorer(featuriser, scorer.head, replace(fitted, word_weights=table))

    def _fit_vectors(self, rows: Bools | None) -> tuple[Floats, Floats]:
        """Dimensions x classes, and the bias."""
        examples = self.examples(np.ones(len(self.dataset), np.bool_) if rows is None else rows)
        sums = examples.features[SubwordView].words @ self._known_vectors
        return VectorMaxEnt.fit(sums, examples).linearised(sums)

    def _tuned_mix(self, held: Bools) -> Floats:
        """Vectors count for less where they say little, as where a word is one letter of Thai."""
        examples, (weights, bias) = self.examples(held), self._fit_vectors(~held)
        if not len(examples):
            return USUAL_MIX
        by_vectors = examples.features[SubwordView].words @ self._known_vectors @ weights + bias
        parts = [super().fit(~held).scores(examples.features), by_vectors]
        return tuned_mix(parts, examples, USUAL_MIX)


def _spellings(encoder: "Encoder", options: TrainingOptions, scripts: set[str]) -> dict[str, str]:
    """The encoder's words as the recipe leaves them, each with the first word that gives it."""
    words = [word for word in encoder.words() if _script(word) in scripts]
    tokens = Calls.of(words).tokens(options.recipe)
    alone = np.flatnonzero(np.diff(tokens.offsets) == 1)
    spellings: dict[str, str] = {}
    for term, row in zip(pick(tokens.words, tokens.ids[tokens.offsets[alone]]), alone, strict=True):
        spellings.setdefault(term, words[row])
    return spellings


def _scripts(words: list[str], uses: Floats) -> set[str]:
    scripts, numbers = numbered(list(map(_script, words)))
    totals = np.bincount(numbers, uses, len(scripts))
    return set(pick(scripts, np.flatnonzero(totals >= LEAST_SCRIPT_SHARE * totals.sum())))


def _script(word: str) -> str:
    """Such as LATIN, THAI or CJK."""
    return unicodedata.name(word[0], "").partition(" ")[0]


def _with_vectors(table: Table, vectors: Floats, weights: Floats) -> Table:
    """`table + vectors @ weights`, as a table of the same kind."""
    if isinstance(table, np.ndarray):
        return round_table_in_place(table + vectors @ weights)
    blocks = list(row_blocks(len(vectors), weights.shape[1], MOST_SPARSE)) or [slice(0, 0)]
    sums = (csr_array(table[block] + vectors[block] @ weights) for block in blocks)
    parts = [largest(part, MOST_SPARSE // len(blocks)) for part in sums]
    return round_table_in_place(stacked(parts))
