"""Quinlan's C4.5 on term values."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from scipy.sparse import csr_array

from callclass.classifiers import tree_pruning
from callclass.classifiers.base import Classifier, Examples
from callclass.classifiers.parameters import Settings
from callclass.classifiers.tree import LEAF, Router, Tree
from callclass.classifiers.tree_growth import grow
from callclass.core.arrays import Floats, Ints, Sparse
from callclass.core.frozen import frozen
from callclass.core.stored import Between, Shape, Size, require
from callclass.features.views import Features

# Every leaf gets this share of a call more, divided like all calls, so no class is ruled out.
SMOOTHING = 0.5


@frozen
class C45(Classifier):
    term_count: Annotated[int, Size("terms")]
    tree: Tree
    calls: Annotated[Sparse, Shape("leaves", "classes"), Between(0, 1e20)]
    smoothing: Annotated[float, Between(0, 1e3)] = SMOOTHING

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        by_ratio = settings.choice("criterion") == "ratio"
        tree, alternatives = grow(examples, by_ratio, settings.whole("min-calls"))
        if settings.choice("prune") == "mdl":
            tree = tree_pruning.prune_by_length(tree, alternatives, examples)
        tree = tree_pruning.prune_useless(tree, examples)
        if settings.choice("prune") == "pessimistic":
            tree = tree_pruning.prune_pessimistically(tree, examples, settings.number("confidence"))
        calls, _ = tree_pruning.calls_by_node(tree, examples)
        return cls(examples.features.counts.shape[1], tree, csr_array(calls[tree.is_leaf]))

    @cached_property
    def _router(self) -> Router:
        return Router(self.tree, self.term_count)

    @cached_property
    def _prior(self) -> Floats:
        return self.calls.sum(axis=0) / self.calls.sum()

    def scores(self, features: Features) -> Floats:
        # Each chain ends in one leaf, so they are numbered alike.
        reached = self._router.chains[self._router.leaves(features.counts)]
        leaves, places = np.unique(reached, return_inverse=True)
        calls = self.calls[leaves].toarray()
        # Scaled down for fractional weights, so that it cannot outweigh the leaf's calls.
        calls += self.smoothing * np.minimum(1, calls.max(axis=1, keepdims=True)) * self._prior
        np.maximum(calls, 1e-30, out=calls)
        shares = calls / calls.sum(axis=1, keepdims=True)
        scores: Floats = np.log(shares).astype(np.float32).take(places, axis=0)
        return scores

    def check(self) -> None:
        require(self.calls.shape[0] == self.tree.is_leaf.sum(), "calls has the wrong shape")
        require(0 < self.calls.sum() < np.inf, "calls is out of range")

    def facts(self) -> dict[str, int | float]:
        return {"nodes": len(self.tree), "leaves": self.calls.shape[0], "depth": self.tree.depth()}

    def rules(self, terms: Sequence[str], labels: Sequence[str]) -> dict[str, list[object]]:
        """A rule for each leaf. The first that fits an utterance gives its label.

        In that order a rule need not name the hundreds of words that must be absent, because
        earlier rules have taken every utterance that has them.
        """
        paths = list(self._paths())
        leaves: Ints = self._router.chains[[leaf for leaf, _ in paths]]
        calls = self.calls[leaves].toarray()
        totals = calls.sum(axis=1)
        winners = np.where(calls == calls.max(axis=1, keepdims=True), self._prior, -1).argmax(1)
        return {
            "rule": list(range(1, len(paths) + 1)),
            "label": [labels[winner] for winner in winners],
            "conditions": [_in_words(passed, terms) for _, passed in paths],
            "calls": [int(n) if n.is_integer() else round(n, 4) for n in totals.tolist()],
            "share_right": (calls.max(axis=1) / np.maximum(totals, 1e-30)).round(4).tolist(),
        }

    def _paths(self) -> Iterator[tuple[int, dict[int, float]]]:
        """Each leaf, `above` sides first, with the threshold that each term passed on the way."""
        waiting: list[tuple[int, dict[int, float]]] = [(0, {})]
        while waiting:
            node, passed = waiting.pop()
            term, threshold = int(self.tree.terms[node]), float(self.tree.thresholds[node])
            if term == LEAF:
                yield node, passed
            else:
                waiting.append((node + 1, passed))
                strictest = max(threshold, passed.get(term, 0))
                waiting.append((self.tree.ends[node + 1], passed | {term: strictest}))


def _in_words(passed: dict[int, float], terms: Sequence[str]) -> str:
    """Spell out `"card" and "not" > 1.5`. A bare term is one that occurs at all."""
    conditions = (
        f"[{terms[term]}]" if threshold == 0.5 else f"[{terms[term]}] > {threshold:.4g}"
        for term, threshold in passed.items()
    )
    return " and ".join(conditions) or "anything else"
