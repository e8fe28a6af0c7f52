"""Featurise a data set once, and fit classifiers to any of its rows."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from callclass.classifiers.base import Classifier, Examples, Verdict
from callclass.classifiers.registry import implementation
from callclass.core.arrays import Bools, Floats, Ints, Sparse, pick, row_blocks
from callclass.core.parallel import in_threads
from callclass.data.dataset import Dataset
from callclass.data.labels import Labels
from callclass.features.call_blocks import CallBlocks
from callclass.features.context import ContextView
from callclass.features.featuriser import Featuriser, known_share, most_terms
from callclass.features.selection import best_terms
from callclass.features.subwords import SubwordView
from callclass.features.term_counts import TermCounts
from callclass.features.views import EncoderView, View
from callclass.learning.training_options import TrainingOptions
from callclass.model.held_out import HeldOut

MOST_SCORES = 1 << 23
LENGTH_SAMPLE = 10_000  # calls


class Trainer:
    def __init__(self, dataset: Dataset, options: TrainingOptions) -> None:
        self.dataset, self.options = dataset, options
        self._labels = dataset.labels.hardened()
        self._members = _members(self._labels)
        self._example_of_row, self._call_of_example, self._set_of_example = _as_examples(
            dataset.call_of_row, self._labels.ids, len(dataset.calls)
        )
        self._example_count = np.count_nonzero(np.bincount(self._example_of_row, dataset.weights))
        reads_blocks = implementation(options.settings.name).reads_blocks and not options.select
        self._blocks = CallBlocks(
            dataset.calls, options.recipe, options.seed, may_split=reads_blocks
        )
        parts = in_threads(self._count_terms, range(len(self._blocks)))
        self._counts = TermCounts.total(parts, 2 * most_terms(len(dataset.names)))
        self._fit_featuriser(np.ones(len(dataset), dtype=np.bool_))

    def wordless_classes(self) -> list[str]:
        """The classes whose every row has lost all its words, or never had any."""
        has_words = self._features.known[self.dataset.call_of_row] > 0
        is_wordless = (self._labels.counts() > 0) & (self._labels.take(has_words).counts() == 0)
        return pick(self.dataset.names, np.flatnonzero(is_wordless))

    def examples(self, rows: Bools) -> Examples:
        weights = self._example_weights(rows)
        kept = weights > 0
        calls, sets = self._call_of_example[kept], self._set_of_example[kept]
        is_every_call = len(calls) == len(self._features) and kept[: len(calls)].all()
        features = self._features if is_every_call else self._features.take(calls)
        classes, share = len(self.dataset.names), len(calls) / self._example_count
        return Examples(features, sets, weights[kept], classes, self._members, share)

    def fit(self, rows: Bools | None = None) -> Classifier:
        """On these rows, or all."""
        examples = self.examples(np.ones(len(self.dataset), np.bool_) if rows is None else rows)
        settings = self.options.settings
        kind: type[Classifier] = implementation(settings.name)
        return kind.fit(examples, settings, self.options.seed)

    def held_out(self, classifier: Classifier, held: Bools) -> HeldOut:
        """What a classifier that was fitted to the other rows makes of these."""
        rows, known, parts = np.flatnonzero(held), self._known_without(held), []
        for part in self._in_blocks(np.arange(len(rows))):
            verdict = classifier.verdict(self._features.take(self.dataset.call_of_row[rows[part]]))
            parts.append(self._as_held_out(verdict, known[part], rows[part]))
        return HeldOut.joined(parts)

    def verdicts(self, classifier: Classifier, rows: Ints) -> Iterator[tuple[Ints, HeldOut]]:
        """The same for any number of rows, a block at a time, but for their known words."""
        features = self._features.take(self.dataset.call_of_row[rows])
        for places, block in features.blocks(np.random.default_rng(0)):
            for part in row_blocks(len(places), len(self.dataset.names), MOST_SCORES):
                judged, verdict = rows[places[part]], classifier.verdict(block.take(part))
                yield judged, self._as_held_out(verdict, block.known[part], judged)

    def without_labels_of(self, held: Bools) -> "Trainer":
        """A trainer whose features owe nothing to these rows' labels."""
        if not self.options.select:
            return self
        trainer = copy(self)
        trainer._fit_featuriser(~held)
        return trainer

    def _known_without(self, held: Bools) -> Floats:
        """The share of each held row's words that the other rows have."""
        is_trained = np.zeros(len(self.dataset.calls), dtype=np.bool_)
        is_trained[self.dataset.call_of_row[~held]] = True
        calls, places = np.unique(self.dataset.call_of_row[held], return_inverse=True)
        terms = self.dataset.calls.take(calls).terms(replace(self.options.recipe, ngrams=1))
        lost = sum(
            np.bincount(terms.ngrams[0].take(part).merged().ids[0], minlength=len(terms.words))
            for part in self._in_blocks(np.flatnonzero(~is_trained[calls]))
        )
        return known_share(terms, self._counts.word_uses(terms.words) > lost)[places]

    def _in_blocks(self, rows: Ints) -> list[Ints]:
        """In parts of under a block's share of the rows, which is what memory allows at once."""
        return np.array_split(rows, 1 + len(self._blocks) * len(rows) // (len(self.dataset) + 1))

    def _as_held_out(self, verdict: Verdict, known: Floats, rows: Ints) -> HeldOut:
        labels, weights = self.dataset.labels.take(rows), self.dataset.test_weights[rows]
        return HeldOut.of(verdict, known, labels, weights)

    def _example_weights(self, rows: Bools) -> Floats:
        weights = self.dataset.weights * rows
        if self.options.balance:
            strata = self._labels.strata()
            totals = np.bincount(strata, weights)
            even = totals.sum() / np.count_nonzero(totals)
            weights = weights * even / np.where(totals > 0, totals, 1)[strata]
        totals = np.bincount(self._example_of_row, weights, len(self._set_of_example))
        return totals.astype(float, copy=False)

    def _count_terms(self, block: int) -> TermCounts:
        terms = self._blocks.terms(block)
        if SubwordView.name not in self.options.views:  # the papers' algorithms count plain n-grams
            terms = terms.without_extras(self.options.recipe.ngrams or 1)
        return TermCounts.of(terms)

    def _fit_featuriser(self, rows: Bools) -> None:
        """It sees every call, but the labels of only these rows."""
        options, terms, selected = self.options, self._blocks.terms(0), None
        if options.select:
            matrix = self._counts.vocabulary.counts(terms)[self._call_of_example]
            examples = matrix, self._set_of_example, self._example_weights(rows)
            selected = best_terms(*examples, self._labels.set_count, options.select, options.top)
        others: list[View[Any]] = [EncoderView(options.encoder)] if options.encoder else []
        if kinds := len(options.parts.context_column):
            others.append(ContextView.fit(self.dataset.calls, kinds))
        sample = terms.take(np.arange(0, len(terms), 1 + len(terms) // LENGTH_SAMPLE))
        classes = len(self.dataset.names)
        self.featuriser = Featuriser.fit(
            options.recipe, options.views, self._counts, sample, classes, selected, others
        )
        self._features = self._blocks.features(self.featuriser)


def _members(labels: Labels) -> Sparse | None:
    """Label sets x classes, if the classes do not exclude each other."""
    arrays = labels.shares.astype(np.float32), labels.classes, labels.offsets
    return (
        csr_array(arrays, (labels.set_count, len(labels.names))) if labels.is_multi_label else None
    )


def _as_examples(calls: Ints, sets: Ints, call_count: int) -> tuple[Ints, Ints, Ints]:
    """Each row's example, and each example's call and label set. Equal rows are one example.

    Example i is of call i, and the calls' further labels come last.
    """
    lowest = np.full(call_count, sets.max(), dtype=np.int32)
    np.minimum.at(lowest, calls, sets)
    others = np.flatnonzero(sets != lowest[calls])
    width = int(sets.max()) + 1
    pairs = calls[others].astype(np.int64) * width + sets[others]
    distinct_pairs, places = np.unique(pairs, return_inverse=True)
    more_calls, more_sets = np.array(np.divmod(distinct_pairs, width), dtype=np.int32)
    examples = calls.astype(np.int32)
    examples[others] = len(lowest) + places
    every_call = np.arange(len(lowest), dtype=np.int32)
    return examples, np.append(every_call, more_calls), np.append(lowest, more_sets)
