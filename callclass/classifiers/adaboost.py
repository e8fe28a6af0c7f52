"""AdaBoost.M2: a vote among classifiers, each trained on what the earlier ones confused."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Annotated, Self

import numpy as np

from callclass.classifiers.base import Classifier, Examples
from callclass.classifiers.naive_bayes import NaiveBayes, PackedBayes
from callclass.classifiers.parameters import Settings
from callclass.classifiers.registry import implementation
from callclass.core import feedback
from callclass.core.arrays import Floats, Ints, row_blocks
from callclass.core.frozen import frozen
from callclass.core.softmax import softmax_in_place
from callclass.core.stored import Between, SharesWithFirst, require
from callclass.core.storing import arrays_of
from callclass.features.views import Features

PERFECT_LOSS = 1e-6
HELD_OUT_SHARE, ENOUGH_HELD_OUT, MOST_TRIALS = 0.15, 500, 4
# Floors that keep every row in every round, and arithmetic away from slow denormal numbers.
LOWEST_SHARE = 1e-10
LOWEST_WEIGHT = 1e-30
MOST_BYTES = 500_000_000


@frozen
class Member:
    classifier: Classifier
    weight: Annotated[float, Between(-1e3, 1e3)]  # ln(1 / beta)


@frozen
class AdaBoost(Classifier):
    members: Annotated[tuple[Member, ...], SharesWithFirst]
    hard: bool
    lowest_share: Annotated[float, Between(1e-30, 1)] = LOWEST_SHARE  # of the votes

    @classmethod
    def fit(cls, examples: Examples, settings: Settings, seed: int) -> Self:
        rounds = settings.whole("rounds")
        if settings.choice("keep") == "best" and rounds > 1:
            rounds = _best_rounds(examples, settings, seed)
        members = islice(boost(examples, settings, seed), rounds)
        kept = _within_memory(feedback.track(members, "boosting", rounds))
        return cls(tuple(kept), settings.choice("vote") == "hard")

    def scores(self, features: Features) -> Floats:
        first, *others = self.members
        votes = _votes(first, features, self.hard)
        for member in others:
            votes += _votes(member, features, self.hard)
        votes /= sum(abs(member.weight) for member in self.members)
        return np.log(np.maximum(votes, self.lowest_share))

    def facts(self) -> dict[str, int | float]:
        return {"rounds_kept": len(self.members)}

    def check(self) -> None:
        require(self.members and self.members[0].weight > 1e-30, "the first round has no weight")


class Confusions:
    """The distribution over (row, wrong class) pairs, as `weights[:, None] * shares`."""

    def __init__(self, labels: Ints, weights: Floats, class_count: int) -> None:
        self.truth = np.arange(len(labels)), labels
        self.weights = weights / weights.sum()
        self.shares = np.full((len(labels), class_count), 1 / max(1, class_count - 1), np.float32)
        self.shares[self.truth] = 0

    def pseudo_loss(self, probabilities: Floats) -> float:
        losses = 1 - probabilities[self.truth] + np.einsum("ij,ij->i", self.shares, probabilities)
        return float(np.sum(self.weights * losses)) / 2

    def update_in_place(self, probabilities: Floats, alpha: float) -> None:
        """Multiply each pair by beta ^ ((1 + p(right) - p(wrong)) / 2). It overwrites p."""
        weights = self.weights * np.exp(-alpha / 2 * probabilities[self.truth])
        probabilities *= alpha / 2
        self.shares *= np.exp(probabilities, out=probabilities)
        growth = np.einsum("ij->i", self.shares)
        self.shares /= growth[:, None]
        np.maximum(self.shares, LOWEST_SHARE, out=self.shares)
        self.shares[self.truth] = 0
        weights *= growth
        self.weights = np.maximum(weights / weights.sum(), LOWEST_WEIGHT)


def boost(examples: Examples, settings: Settings, seed: int) -> Iterator[Member]:
    """Yield a member a round, until one is perfect or no better than chance.

    With `keep=all` a member worse than chance gets a negative weight instead, as in MALLET.
    The weights always add up to the number of calls, so round one is the base algorithm itself.
    """
    assert settings.base is not None
    learner, base = _learner(settings.scorer), settings.base
    confusions = Confusions(examples.labels, examples.weights, examples.class_count)
    probabilities = np.empty_like(confusions.shares)
    blocks = [
        (rows, examples.features.take(rows)) for rows in row_blocks(*probabilities.shape, 1 << 22)
    ]
    weighted = examples
    for number in range(settings.whole("rounds")):
        classifier = learner.fit(weighted, base, seed + number)
        for rows, features in blocks:
            probabilities[rows] = softmax_in_place(classifier.scores(features))
        loss = confusions.pseudo_loss(probabilities)
        loss_limit = 1 - PERFECT_LOSS if number and settings.choice("keep") == "all" else 0.5
        if not PERFECT_LOSS <= loss < loss_limit:
            if number == 0:
                yield Member(classifier, 1.0)
            return
        alpha = math.log((1 - loss) / loss)
        yield Member(classifier, alpha)
        confusions.update_in_place(probabilities, alpha)
        weighted = examples.reweighted(confusions.weights * examples.weights.sum())


def _learner(name: str) -> type[Classifier]:
    learner: type[Classifier] = implementation(name)
    return PackedBayes if learner is NaiveBayes else learner


def _votes(member: Member, features: Features, hard: bool) -> Floats:
    scores = member.classifier.scores(features)
    if hard:
        votes: Floats = np.zeros_like(scores)
        votes[np.arange(len(votes)), scores.argmax(axis=1)] = 1
    else:
        votes = softmax_in_place(scores)
    votes *= member.weight
    return votes


def _best_rounds(examples: Examples, settings: Settings, seed: int) -> int:
    """The fewest rounds that get the most held-out calls right.

    One split of a few calls is too noisy, so a small set is split several times.
    """
    random = np.random.default_rng(seed)
    calls = np.ceil(np.minimum(examples.weights, 1e15)).astype(np.int64)
    count = min(MOST_TRIALS, math.ceil(ENOUGH_HELD_OUT / (HELD_OUT_SHARE * calls.sum())))
    # Calls are held out rather than rows, because new traffic repeats the training texts too.
    shares = [random.binomial(calls, HELD_OUT_SHARE) / calls for _ in range(count)]
    trials = [_right_by_round(examples, share, settings, seed) for share in shares]
    best_rounds, most_right = 1, -1.0
    by_round = map(sum, zip(*trials, strict=False))
    totals = feedback.track(by_round, "choosing rounds", settings.whole("rounds"))
    for rounds, right in enumerate(totals, 1):
        if right > most_right:
            best_rounds, most_right = rounds, right
        elif rounds - best_rounds >= settings.whole("patience"):
            break
    return best_rounds


def _right_by_round(
    examples: Examples, held_share: Floats, settings: Settings, seed: int
) -> Iterator[float]:
    held_out = examples.reweighted(examples.weights * held_share)
    training = examples.reweighted(examples.weights * (1 - held_share))
    votes = np.zeros((len(held_out), examples.class_count), dtype=np.float32)
    for member in boost(training, settings, seed) if len(held_out) and len(training) else []:
        votes += _votes(member, held_out.features, settings.choice("vote") == "hard")
        yield float(held_out.weights[votes.argmax(axis=1) == held_out.labels].sum())


def _within_memory(members: Iterable[Member]) -> Iterator[Member]:
    """Stop before a base with large models, such as maxent, uses up all the memory."""
    size = 0
    for number, member in enumerate(members):
        size += sum(array.nbytes for array in arrays_of(member.classifier).values())
        if number and size > MOST_BYTES:
            feedback.note(
                f"boosting stopped after {feedback.counted(number, 'round')}: "
                f"more would need over {MOST_BYTES // 10**6} MB"
            )
            return
        yield member
