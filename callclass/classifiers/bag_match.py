"""Look an utterance up by its bag of stems, and fall back on naive Bayes."""

from typing import Annotated, Self

import numpy as np
from scipy.sparse import csr_array

from callclass.classifiers.base import Classifier, Examples, Verdict
from callclass.classifiers.naive_bayes import NaiveBayes
from callclass.classifiers.parameters import Settings
from callclass.core.arrays import Floats, Keys, Sparse
from callclass.core.frozen import frozen
from callclass.core.softmax import softmax_in_place
from callclass.core.stored import Between, Shape, require
from callclass.features.views import BagView, Features

EMPTY_BAG = 0
# Enough to survive single precision, and too little to change a confidence.
WINNING_MARGIN = 1e-4


@frozen
class BagMatch(Classifier):
    bags: Annotated[Keys, Shape("bags")]  # ascending
    calls: Annotated[Sparse, Shape("bags", "classes"), Between(0, 1e20)]
    fallback: NaiveBayes
    winning_margin: Annotated[float, Between(0, 1)] = WINNING_MARGIN

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        keys = examples.features[BagView]
        rows = np.flatnonzero(keys != EMPTY_BAG)
        bags, bag_of_row = np.unique(keys[rows], return_inverse=True)
        calls = csr_array(
            (examples.weights[rows], (bag_of_row, examples.labels[rows])),
            shape=(len(bags), examples.class_count),
        )
        return cls(bags, calls.astype(np.float32), NaiveBayes.fit(examples, settings, seed))

    def scores(self, features: Features) -> Floats:
        return self.verdict(features).scores

    def verdict(self, features: Features) -> Verdict:
        keys = features[BagView]
        places = np.searchsorted(self.bags, keys)
        matched = places < len(self.bags)
        matched[matched] = self.bags[places[matched]] == keys[matched]
        calls = self.calls[places[matched]].toarray()

        scores = self.fallback.scores(features)
        scores[matched] = _matched_scores(calls, scores[matched], self.winning_margin)
        support = np.zeros(len(keys), dtype=np.float32)
        support[matched] = np.log1p(calls.sum(axis=1))
        answers = np.array(["no", "yes"], dtype=object)[matched.view(np.uint8)]
        return Verdict(scores, support, {"matched": answers.tolist()})

    def facts(self) -> dict[str, int | float]:
        ambiguous = int(np.count_nonzero(np.diff(self.calls.indptr) > 1))
        return {"bags": len(self.bags), "ambiguous_bags": ambiguous}

    def check(self) -> None:
        require((self.bags[1:] > self.bags[:-1]).all(), "bags is out of order")


def _matched_scores(calls: Floats, fallback_scores: Floats, margin: float) -> Floats:
    """Log shares of each bag's calls, with the fallback's probabilities counted as one more call.

    So a bag seen often is surer than a bag seen once. The fallback can break a tie for the
    majority, but never overrule it.
    """
    rows = np.arange(len(calls))
    is_majority = calls == calls[rows, calls.argmax(axis=1)][:, None]
    winners = np.where(is_majority, fallback_scores, -np.inf).argmax(axis=1)
    shares = softmax_in_place(fallback_scores)
    shares += calls
    shares /= np.einsum("ij->i", shares)[:, None]
    scores: Floats = np.log(np.maximum(shares, np.finfo(np.float32).tiny, out=shares), out=shares)
    scores[rows, winners] = scores[rows, scores.argmax(axis=1)] + margin
    return scores
