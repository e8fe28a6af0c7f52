"""Make a grown tree smaller: by training errors, by description length, or as C4.5 does."""

import math

import numpy as np

from callclass.classifiers.base import Examples
from callclass.classifiers.tree import LEAF, Router, Tree
from callclass.classifiers.tree_growth import times_log
from callclass.core import feedback
from callclass.core.arrays import Bools, Floats, Ints, Sparse

# C4.5 interpolates in this table, rather than use the normal distribution's exact quantiles.
CONFIDENCES = (0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1.0)
DEVIATIONS = (3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0.0)
# The smaller tree wins unless it is worse by more than this.
ERROR_SLACK = 1e-3
LENGTH_SLACK = 1e-6
ESTIMATE_SLACK = 0.1


def calls_by_node(tree: Tree, examples: Examples) -> tuple[Floats, Ints]:
    """The calls of each class that reach each node, and the leaf of each row."""
    terms = examples.features.counts
    leaves = Router(tree, terms.shape[1]).leaves(terms)
    calls = np.zeros((len(tree), examples.class_count))
    np.add.at(calls, (leaves, examples.labels), examples.weights)
    for node in tree.tests_bottom_up():
        calls[node] = calls[node + 1] + calls[tree.ends[node + 1]]
    return calls, leaves


def prune_useless(tree: Tree, examples: Examples) -> Tree:
    """Make a leaf of every subtree that gets no more training calls right than a leaf would."""
    calls, _ = calls_by_node(tree, examples)
    errors = calls.sum(axis=1) - calls.max(axis=1)
    return _collapse(tree, errors, np.zeros(len(tree)), ERROR_SLACK)


def prune_by_length(tree: Tree, alternatives: Ints, examples: Examples) -> Tree:
    """Keep the tree that describes the labels in the fewest bits, as MALLET does."""
    calls, _ = calls_by_node(tree, examples)
    return _collapse(tree, description_lengths(calls) + 1, 1 + np.log2(alternatives), LENGTH_SLACK)


def description_lengths(calls: Floats) -> Floats:
    """The bits needed for the labels at each node, given a row of calls by class for each."""
    totals, half = calls.sum(axis=1), calls.shape[1] / 2
    labels = times_log(totals) - times_log(calls).sum(axis=1)
    constant = half * math.log2(math.pi) - math.lgamma(half) / math.log(2)
    lengths: Floats = labels + (half - 0.5) * np.log2(totals / 2) + constant
    return lengths


def pessimistic_errors(calls: float, errors: float, confidence: float) -> float:
    """The upper confidence limit on the errors of a leaf."""
    if calls <= 0:
        return 0.0
    if errors < 1:
        faultless = calls * (1 - math.pow(confidence, 1 / calls))
        if errors <= 0:
            return faultless
        return faultless + errors * (pessimistic_errors(calls, 1, confidence) - faultless)
    if errors + 0.5 >= calls:
        return errors + 0.67 * (calls - errors)
    squared = float(np.interp(confidence, CONFIDENCES, DEVIATIONS)) ** 2
    corrected = errors + 0.5
    spread = math.sqrt(squared * (corrected * (1 - corrected / calls) + squared / 4))
    return calls * (corrected + squared / 2 + spread) / (calls + squared)


def prune_pessimistically(tree: Tree, examples: Examples, confidence: float) -> Tree:
    """Replace tests by leaves or by their larger subtrees, until no replacement helps.

    C4.5 prunes a subtree again as soon as it is raised, which takes cubic time on long chains.
    Here that waits for the next sweep.
    """
    while True:
        sweep = _Sweep(tree, examples, confidence)
        for node in feedback.track(tree.tests_bottom_up(), "pruning"):
            sweep.prune(node)
        tree = _cut(tree, sweep.is_kept, sweep.is_leaf)
        if not sweep.has_raised:
            return tree


class _Sweep:
    """One pass from the leaves to the root. The nodes keep their numbers until it is over."""

    def __init__(self, tree: Tree, examples: Examples, confidence: float) -> None:
        self.ends, self.confidence = tree.ends, confidence
        self.router = Router(tree, examples.features.counts.shape[1])
        self.calls, leaves = calls_by_node(tree, examples)
        # Sorted by leaf, the rows under any node lie together.
        order = leaves.argsort(kind="stable")
        self.terms: Sparse = examples.features.counts[order]
        self.labels, self.weights = examples.labels[order], examples.weights[order]
        self.first_rows = leaves[order].searchsorted(np.arange(len(tree) + 1))
        self.leaf_estimates = self._estimates(self.calls)
        self.subtree_estimates = self.leaf_estimates.copy()
        self.is_kept, self.is_leaf = np.ones(len(tree), dtype=bool), tree.is_leaf
        self.has_raised = False

    def _estimates(self, calls: Floats) -> Floats:
        pairs = zip(calls.sum(axis=1).tolist(), calls.max(axis=1).tolist(), strict=True)
        return np.array([pessimistic_errors(n, n - right, self.confidence) for n, right in pairs])

    def prune(self, node: int) -> None:
        below, above = node + 1, self.ends[node + 1]
        below_is_larger = self.calls[below].sum() > self.calls[above].sum()
        larger, smaller = (below, above) if below_is_larger else (above, below)
        leaves, calls = self._leaves_after_moving(smaller, larger)
        estimates = self._estimates(calls)

        as_is = self.subtree_estimates[below] + self.subtree_estimates[above]
        raised = self.subtree_estimates[larger] + (estimates - self.leaf_estimates[leaves]).sum()
        chain = self.router.chains[node]
        if self.leaf_estimates[node] <= min(as_is, raised) + ESTIMATE_SLACK:
            self.is_leaf[node], self.is_kept[below : self.ends[node]] = True, False
            self.router.chain_ends[chain], self.router.above[node] = node, LEAF
        elif raised <= as_is + ESTIMATE_SLACK:
            self.has_raised = True
            self.subtree_estimates[node] = raised
            self.calls[leaves], self.leaf_estimates[leaves] = calls, estimates
            self.is_kept[node] = self.is_kept[smaller : self.ends[smaller]] = False
            if below_is_larger:
                self.router.thresholds[node] = np.inf
            else:
                self.router.chain_ends[chain] = node
        else:
            self.subtree_estimates[node] = as_is

    def _leaves_after_moving(self, source: int, target: int) -> tuple[Ints, Floats]:
        """Send one subtree's rows down another: the leaves they reach, and those leaves' calls."""
        if self.is_leaf[target]:
            return np.array([target]), self.calls[[target]] + self.calls[source]
        rows = slice(self.first_rows[source], self.first_rows[self.ends[source]])
        reached = self.router.leaves(self.terms[rows], target)
        leaves, places = np.unique(reached, return_inverse=True)
        calls = self.calls[leaves]
        np.add.at(calls, (places, self.labels[rows]), self.weights[rows])
        return leaves, calls


def _collapse(tree: Tree, leaf_costs: Floats, test_costs: Floats, slack: float) -> Tree:
    """Make a leaf of each test that costs, with its subtrees, as much as a leaf would."""
    costs = leaf_costs.copy()
    is_kept, is_leaf = np.ones(len(tree), dtype=bool), tree.is_leaf
    for node in tree.tests_bottom_up():
        as_test = test_costs[node] + costs[node + 1] + costs[tree.ends[node + 1]]
        if costs[node] <= as_test + slack:
            is_leaf[node], is_kept[node + 1 : tree.ends[node]] = True, False
        else:
            costs[node] = as_test
    return _cut(tree, is_kept, is_leaf)


def _cut(tree: Tree, is_kept: Bools, is_leaf: Bools) -> Tree:
    terms, thresholds = np.where(is_leaf, LEAF, tree.terms), np.where(is_leaf, 0, tree.thresholds)
    return Tree(terms[is_kept], thresholds[is_kept])
