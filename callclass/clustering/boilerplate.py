"""Signatures, disclaimers and stock phrases: runs of words that recur whatever a text is about.

A request recurs too, but the rest of its texts are then alike, or hardly say anything.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack

from callclass.clustering.text_vectors import mean_cosines, tf_idf
from callclass.core.arrays import Bools, Floats, Ints, Sparse, filter_runs, owners
from callclass.core.hashing import sequence_keys
from callclass.text.tokens import Tokens

# In words. A short run must also stand, in most of its texts, equally far from the start or end.
SHORT_RUN, LONG_RUN, IN_PLACE = 3, 8, 0.8
SHARES = 0.32, 0.16, 0.08, 0.04, 0.02  # of the texts; the commonest runs are tested first
FEWEST_TEXTS = 10
FEWEST_OTHER_WORDS = 3
MOST_LIKENESS = 0.01  # the mean cosine between the rests of the texts that have a run


def is_boilerplate(tokens: Tokens, counts: Floats) -> Bools:
    """For each token. The rows are distinct texts, and `counts` says how often each is said."""
    return _in_stock_runs(tokens, counts, SHORT_RUN) | _in_stock_runs(tokens, counts, LONG_RUN)


def _in_stock_runs(tokens: Tokens, counts: Floats, length: int) -> Bools:
    rows = owners(tokens.offsets)
    starts = np.flatnonzero(rows[: 1 - length] == rows[length - 1 :])
    keys = sequence_keys(tokens.ids[starts + step] for step in range(length))
    distinct, runs = np.unique(keys, return_inverse=True)
    has_run = csr_array((np.ones(len(runs)), (runs, rows[starts])), (len(distinct), len(tokens)))
    has_run.data[:] = 1
    uses = np.diff(has_run.indptr)
    is_open = uses >= max(FEWEST_TEXTS, SHARES[-1] * len(tokens))
    if length == SHORT_RUN and is_open.any():
        edges = tokens.offsets[rows[starts]], tokens.offsets[rows[starts] + 1]
        in_place = [csr_array((np.ones(len(runs)), (runs, abs(starts - edge)))) for edge in edges]
        is_open &= hstack(in_place, format="csr").max(axis=1).toarray().ravel() >= IN_PLACE * uses
    is_found = np.zeros(len(rows), dtype=np.bool_)
    for share in SHARES:
        tested = np.flatnonzero(is_open & (uses >= share * len(tokens)))
        if len(tested):
            # The runs that are nearly as common may be parts of the same phrase.
            common = starts[uses[runs] >= share * len(tokens) / 2]
            rest = without(tokens, _covered(common, length, len(rows)))
            stock = starts[np.isin(runs, tested[_go_with_anything(has_run[tested], rest, counts)])]
            # A run that overlaps a commoner one joins it to a word of the request.
            stock = stock[~is_found[stock] & ~is_found[stock + length - 1]]
            is_found |= _covered(stock, length, len(rows))
            is_open[tested] = False
    return is_found


def without(tokens: Tokens, is_dropped: Bools) -> Tokens:
    offsets = filter_runs(tokens.offsets, ~is_dropped)
    return replace(tokens, ids=tokens.ids[~is_dropped], offsets=offsets)


def _covered(starts: Ints, length: int, size: int) -> Bools:
    is_covered = np.zeros(size, dtype=np.bool_)
    is_covered[starts[:, None] + np.arange(length)] = True
    return is_covered


def _go_with_anything(has_run: Sparse, rest: Tokens, counts: Floats) -> Bools:
    """For each run: most of its calls say more, and what they say is no more alike than any two."""
    says_more = np.diff(rest.offsets) >= FEWEST_OTHER_WORDS
    if not says_more.any():
        return np.zeros(has_run.shape[0], dtype=np.bool_)
    is_added = 2 * (has_run @ (counts * says_more)) > has_run @ counts
    rows = np.flatnonzero(says_more)
    vectors, has_run = tf_idf(rest.take(rows)), has_run[:, rows]
    mean, sizes = vectors.mean(axis=0), has_run.sum(axis=1).clip(2)
    # Over pairs of different texts, the mean of (a - mean) . (b - mean).
    likeness = mean_cosines(has_run, vectors) - 2 * has_run @ (vectors @ mean) / sizes + mean @ mean
    are_stock: Bools = is_added & (likeness < MOST_LIKENESS)
    return are_stock
