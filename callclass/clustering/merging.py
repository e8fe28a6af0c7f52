"""Groups of very different sizes, and how many there are, by merging many small ones.

Ward's criterion favours groups of one size, and average linkage lets one swallow the rest. This
lies between: merging costs the squared distance of two means times the root of n m / (n + m).
"""

import numpy as np

from callclass.clustering.kmeans import centres_of, kmeans, lloyd
from callclass.core.arrays import Floats, Ints, Sparse, unit_rows
from callclass.features.columns import group_sums

# Merging stops at this cost. It is lower for few rows, whose groups are too small to reach it.
MOST_COSTS, AT_WEIGHTS = (1.7, 2.1), (100, 600)
FULL_WEIGHT = 3500  # more rows than this show the same groups more sharply, and no more of them
MOST_SMALL_GROUPS, ROWS_A_SMALL_GROUP = 400, 5
HOPS, SETTLING_ROUNDS = 2, 3


def find_groups(
    vectors: Floats, graph: Sparse, weights: Floats, count: int | None, seed: int
) -> Ints:
    """Each unit row's group. `graph` averages over neighbours, which damps the rows' noise."""
    for _ in range(HOPS):
        vectors = unit_rows(vectors + graph @ vectors)
    rows = len(vectors)
    small = min(rows, max(min(MOST_SMALL_GROUPS, rows // ROWS_A_SMALL_GROUP), 2 * (count or 15)))
    groups = kmeans(vectors, weights, small, seed)
    weights = weights * min(1, FULL_WEIGHT / weights.sum())
    sizes = np.bincount(groups, weights).astype(np.float64)
    groups = merged(group_sums(vectors, groups, small, weights), sizes, count)[groups]
    seed_rows = np.unique(groups, return_index=True)[1]
    centres = centres_of(vectors, weights, groups)
    return lloyd(vectors, weights, centres, seed_rows, SETTLING_ROUNDS)


def merged(sums: Floats, sizes: Floats, count: int | None) -> Ints:
    """Merge the cheapest pair until there are `count` groups, or until that costs too much."""
    sums, sizes, groups = sums.astype(np.float64), sizes.copy(), np.arange(len(sizes))
    means = sums / sizes[:, None]

    def costs_of(group: int) -> Floats:
        squares = np.einsum("ij,ij->i", means, means)
        distances = squares + squares[group] - 2 * means @ means[group]
        costs = distances * np.sqrt(sizes * sizes[group] / (sizes + sizes[group]))
        return np.where((sizes > 0) & (np.arange(len(sizes)) != group), costs, np.inf)

    costs = np.array([costs_of(group) for group in range(len(sizes))])
    most_cost = np.interp(sizes.sum(), AT_WEIGHTS, MOST_COSTS)
    for _ in range(len(sizes) - (count or 1)):
        kept, gone = divmod(int(costs.argmin()), len(sizes))
        if count is None and costs[kept, gone] > most_cost:
            break
        sums[kept] += sums[gone]
        sizes[kept], sizes[gone] = sizes[kept] + sizes[gone], 0
        means[kept], groups[groups == gone] = sums[kept] / sizes[kept], kept
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = costs_of(kept)
    return np.unique(groups, return_inverse=True)[1]
