"""The default's scores for variants of rows, at a cost that does not grow with a row's length.

Each block of the view (the words, and each length of phrase) adds

    scale * sum(sqrt(count) * weights)

over its terms. A variant has its row's sum but for the few terms that change, and another scale.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array, hstack

from callclass.classifiers.weight_tables import Table, dense, stacked
from callclass.core.arrays import Floats, Ints, Sparse, renumbered, run_lengths, run_sums
from callclass.core.sparse_rows import SparseRows
from callclass.features.columns import membership
from callclass.features.subwords import SubwordView
from callclass.features.vocabulary import counted_rows
from callclass.text.variants import Variants

# Variants x something, and that x classes. Their product is a part of the scores.
Factors: TypeAlias = tuple[Sparse, Table]
_ROUNDING = 1e-6  # when less than this share of something is left, nothing is


def variant_scores(
    view: SubwordView,
    variants: Variants,
    blank: Floats,
    of_words: Table,
    of_letters: Table,
    of_phrases: Table,
) -> Floats:
    numbers = view.vocabulary.word_numbers(variants.terms)
    entries, tables = zip(
        (membership(variants.rows, np.ones(len(variants.rows), np.float32), len(blank)), blank),
        *_word_factors(view, variants, numbers, of_words, of_letters),
        *_phrase_factors(view, variants, numbers, of_phrases),
        strict=True,
    )
    return dense(csr_array(hstack(entries, format="csr")) @ stacked(tables))


def _word_factors(
    view: SubwordView, variants: Variants, numbers: Ints, of_words: Table, of_letters: Table
) -> Iterator[Factors]:
    """Known words and new ones share a scale, so they are columns of one block."""
    terms, columns = variants.terms, view.vocabulary.word_columns(numbers)
    used = renumbered(terms.ngrams[0].ids[0])[0]
    is_known = columns.take(used) >= 0
    known, places = renumbered(columns.take(used[is_known]))
    new, letters, new_squares = view.new_words(terms.words, used[~is_known])
    columns[used[is_known]], columns[new] = places, len(known) + np.arange(len(new))
    squares = np.append(view.word_squares.take(known), new_squares)
    counts, changes = (
        counted_rows(columns.take(part.ngrams[0].ids[0]), part.ngrams[0], len(squares))
        for part in (terms, variants.changes)
    )
    block = _Block(counts, changes, variants.rows)
    in_rows, in_changes = squares.take(counts.indices), squares.take(changes.indices)
    scales = view.word_scales(
        block.totals(in_rows * counts.data, in_changes * changes.data),
        block.totals(in_rows, -in_changes * (block.after == 0)),
    )
    table = stacked([of_words[known], letters.tocsr() @ of_letters])
    yield from block.factors(scales, np.ones(len(squares), np.float32), table)


def _phrase_factors(
    view: SubwordView, variants: Variants, numbers: Ints, of_phrases: Table
) -> Iterator[Factors]:
    starts = view.vocabulary.starts
    for length, idf in enumerate(view.idf_by_length[1:], 2):
        squares = np.square(np.append(view.idf[0], idf))
        counts, totals = [], []
        for ngrams in variants.terms.of_length(length), variants.changes.of_length(length):
            columns = view.vocabulary.columns(ngrams.ids, numbers)
            counts.append(counted_rows(columns, ngrams, len(idf)))
            totals.append(_sums(squares.take(columns + 1) * ngrams.values, ngrams.offsets))
        scales = view.phrase_scales(_remaining(totals[0].take(variants.rows), totals[1]))
        block = _Block(counts[0], counts[1], variants.rows)
        yield from block.factors(scales, idf, of_phrases, starts[length - 1] - starts[1])


class _Block:
    def __init__(self, counts: SparseRows, changes: SparseRows, rows: Ints) -> None:
        self._counts, self._changes, self._rows = counts, changes, rows
        # The counts of the terms that change.
        cells = rows.repeat(run_lengths(changes.indptr)), changes.indices
        self.before = counts.tocsr()[cells] if len(changes.data) else changes.data
        self.after = _remaining(self.before, changes.data)

    def totals(self, in_rows: Floats, in_changes: Floats) -> Floats:
        """For each variant, from a value for each entry."""
        whole = _sums(in_rows, self._counts.indptr).take(self._rows)
        return _remaining(whole, _sums(in_changes, self._changes.indptr))

    def factors(
        self, scales: Floats, idf: Floats, table: Table, start: int = 0
    ) -> Iterator[Factors]:
        """For the rows' sums, and for the changes. The block's weights begin at `start`."""
        counts, changes, scales = self._counts, self._changes, scales.astype(np.float32)
        used, columns = renumbered(np.append(counts.indices, changes.indices))
        in_rows, in_changes = np.split(columns, [len(counts.indices)])
        weights = table[start + used]
        values = np.sqrt(counts.data) * idf.take(counts.indices)
        sums = SparseRows(values, in_rows, counts.indptr, len(used)).tocsr() @ weights
        yield membership(self._rows, scales, counts.shape[0]), sums
        steps = (np.sqrt(self.after) - np.sqrt(self.before)) * idf.take(changes.indices)
        steps *= scales.repeat(run_lengths(changes.indptr))
        yield SparseRows(steps, in_changes, changes.indptr, len(used)).tocsr(), weights


def _sums(values: Floats, offsets: Ints) -> Floats:
    return run_sums(values.astype(np.float64), offsets)


def _remaining(whole: Floats, change: Floats) -> Floats:
    left: Floats = whole + change
    return np.where(left > _ROUNDING * whole, left, 0)
