"""A binary decision tree on term values, and the way rows find their leaves.

Nodes are numbered in preorder. A row whose value of a node's term exceeds the node's threshold
passes the test and goes to the node's `above` child. Any other row goes on to the next node. So a
run of tests that ends in a leaf is a chain, and a row leaves it at the first test that it passes.
"""

from functools import cached_property
from typing import Annotated

import numpy as np

from callclass.core.arrays import Bools, Floats, Ints, Sparse, owners, ranges
from callclass.core.frozen import frozen
from callclass.core.stored import Between, Shape, require

LEAF = -1


@frozen
class Tree:
    terms: Annotated[Ints, Shape("nodes"), Between(LEAF, "terms")]  # what each node tests, or LEAF
    thresholds: Annotated[Floats, Shape("nodes"), Between(0, 1e12)]

    def __len__(self) -> int:
        return len(self.terms)

    @property
    def is_leaf(self) -> Bools:
        is_leaf: Bools = self.terms == LEAF
        return is_leaf

    def check(self) -> None:
        """Every test has its two subtrees, with no node to spare."""
        unfilled = 1 + np.cumsum(np.where(self.is_leaf, -1, 1))
        is_whole = len(self) and unfilled[-1] == 0 and (unfilled[:-1] > 0).all()
        require(is_whole, "the nodes do not make a tree")

    @cached_property
    def ends(self) -> list[int]:
        """One past the last node of each subtree. A test's `above` child is `ends[node + 1]`."""
        ends = list(range(1, len(self) + 1))
        for node in self.tests_bottom_up():
            ends[node] = ends[ends[node + 1]]
        return ends

    def tests_bottom_up(self) -> list[int]:
        tests: list[int] = np.flatnonzero(~self.is_leaf)[::-1].tolist()
        return tests

    def depth(self) -> int:
        closing = np.bincount(self.ends, minlength=len(self) + 1)[:-1]
        return int(np.cumsum(1 - closing).max()) - 1


class Router:
    """Finds leaves by looking up each row's few terms in its chain, however long the chain is.

    Pruning changes `thresholds`, `above` and `chain_ends` to try out a smaller tree in place.
    """

    def __init__(self, tree: Tree, term_count: int) -> None:
        tests = np.flatnonzero(~tree.is_leaf)
        self.thresholds = tree.thresholds.copy()
        self.above = np.full(len(tree), LEAF)
        self.above[tests] = np.array(tree.ends)[tests + 1]
        self.chains: Ints = np.cumsum(tree.is_leaf) - tree.is_leaf
        self.chain_ends = np.flatnonzero(tree.is_leaf)
        self._term_count = term_count
        keys = self.chains[tests] * term_count + tree.terms[tests]
        self._tests = tests[np.argsort(keys, kind="stable")]
        # A chain may test a term at several thresholds, so a key has a run of tests.
        keys, self._run_lengths = np.unique(keys, return_counts=True)
        self._run_starts = np.cumsum(self._run_lengths) - self._run_lengths
        self._keys = np.append(keys, np.iinfo(np.int64).max)
        self._is_tested = np.zeros(term_count, dtype=bool)
        self._is_tested[tree.terms[tests]] = True

    def leaves(self, terms: Sparse, start: int = 0) -> Ints:
        """The leaf that each row reaches from node `start`."""
        tested = np.flatnonzero(self._is_tested[terms.indices])
        rows, columns = owners(terms.indptr)[tested], terms.indices[tested]
        values = terms.data[tested]
        nodes = np.full(terms.shape[0], start)
        while True:
            chains = self.chains[nodes]
            keys = chains[rows] * self._term_count + columns
            places = self._keys.searchsorted(keys)
            found = np.flatnonzero(self._keys[places] == keys)
            lengths = self._run_lengths[places[found]]
            tests = self._tests[ranges(self._run_starts[places[found]], lengths)]
            entries = found.repeat(lengths)
            passed = (values[entries] > self.thresholds[tests]) & (tests >= nodes[rows[entries]])
            exits: Ints = self.chain_ends[chains]
            np.minimum.at(exits, rows[entries[passed]], tests[passed])
            onward = self.above[exits]
            moving = onward != LEAF
            if not moving.any():
                return exits
            nodes = np.where(moving, onward, exits)
            live = np.flatnonzero(moving[rows])
            rows, columns, values = rows[live], columns[live], values[live]
