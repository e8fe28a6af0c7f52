"""Guess the labels of a pool's calls, and check the guessing on labels that are hidden in turn."""

from dataclasses import replace
from itertools import product

import numpy as np

from callclass.classifiers.base import Verdict
from callclass.classifiers.registry import DEFAULT_ALGORITHM, configure
from callclass.clustering.propagation import Neighbourhood, class_similarity, propagate
from callclass.clustering.text_vectors import text_vectors, with_encoder
from callclass.core.arrays import Bools, Floats, Ints
from callclass.core.feedback import track
from callclass.core.frozen import frozen
from callclass.core.softmax import softmax_in_place
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.data.labels import UNLABELLED
from callclass.data.splits import first_of_each_class
from callclass.features.views import EncoderView
from callclass.learning.scope import BestScores, in_scope
from callclass.learning.trainer import Trainer
from callclass.learning.training_options import TrainingOptions
from callclass.model.held_out import HeldOut
from callclass.model.one_of import OneOf

MOST_ANCHORS = 20_000
FOLDS, ENOUGH_HIDDEN, MOST_HIDDEN = 5, 400, 1000
# With this many hidden labels, their verdict on the beliefs is half heeded.
HALF_TRUSTED = 30
# A call of another reason does more harm if it is learnt than a right guess does good.
TRUST_POWER = 6
# Guesses that are right less often than this must beat the classifier, to be worth learning.
LEAST_ACCURACY = 0.6


@frozen
class Guesses:
    """A row for each call of the pool."""

    beliefs: Floats  # the probability of each class, if the call has one of them
    in_scope: Floats  # the probability that it has
    unaided: Floats  # what the labelled rows alone say: the confidence, in their answer's column

    @property
    def trust(self) -> Floats:
        return self.in_scope**TRUST_POWER

    def soft_labels(self, rows: Ints) -> Floats:
        """With a last column for none of the classes. An untrusted guess changes no confidence."""
        trust = self.trust[rows, None]
        classes = trust * self.beliefs[rows] + (1 - trust) * self.unaided[rows]
        return np.column_stack([classes, np.maximum(1 - classes.sum(axis=1), 0).round(5)])


@frozen
class _Trial:
    """What guessing made of one fold of hidden labels."""

    held: HeldOut  # by the classifier of the other labels
    beliefs: Floats
    by_classifier: BestScores
    by_similarity: BestScores


def guess_labels(
    dataset: Dataset, pool: Calls, counts: Floats, wanted: Floats, options: TrainingOptions
) -> Guesses | None:
    """None if they would be wrong too often to learn from.

    `counts` has the calls that each row of the pool stands for, and `wanted` the share of each
    class's guesses that will be learnt.
    """
    anchors, seed = _anchors(dataset, options.seed), options.seed
    calls, labels = anchors.row_calls().followed_by(pool), anchors.labels.ids
    vectors = text_vectors(calls.tokens(options.recipe), seed)
    settings = options.settings if options.encoder else configure(DEFAULT_ALGORITHM)
    first_options = TrainingOptions(settings, options.recipe, encoder=options.encoder, seed=seed)
    trainer = Trainer(anchors, first_options)
    features = trainer.featuriser.transform(calls)
    if options.encoder:
        vectors = with_encoder(vectors, features[EncoderView])
    rows = Neighbourhood.of(vectors, np.concatenate([anchors.weights, counts]))

    def with_pool(shown: Ints) -> Ints:
        return np.pad(shown, (0, len(pool)), constant_values=UNLABELLED)

    def trial(is_hidden: Bools) -> _Trial:
        shown, hidden = with_pool(np.where(is_hidden, UNLABELLED, labels)), is_hidden.nonzero()[0]
        classifier = trainer.fit(~is_hidden)
        scores = classifier.scores(features)
        similarity = np.add(*class_similarity(rows.vectors, shown, len(anchors.names)))
        return _Trial(
            trainer.held_out(classifier, is_hidden),
            propagate(rows, shown, scores)[hidden],
            BestScores.of(scores, rows.graph, labels, hidden),
            BestScores.of(similarity, rows.graph, labels, hidden),
        )

    verdict = trainer.fit().verdict(features)
    scores = verdict.scores[len(anchors) :]
    beliefs = propagate(rows, with_pool(labels), verdict.scores)[len(anchors) :]
    trials = list(map(trial, track(_hidden_folds(anchors, seed), "checking")))
    if not trials:
        unchecked = Guesses(beliefs, np.ones(len(pool)), beliefs)
        return unchecked if _is_plausible(beliefs, scores) else None
    held = HeldOut.joined([each.held for each in trials])
    hidden_beliefs = np.concatenate([each.beliefs for each in trials])
    # The classifier underrates a class with unusually few labels, so it has no say there.
    is_scarce = _scarce_classes(anchors)[beliefs.argmax(axis=1)]
    mixed = _mixed(beliefs, scores, *_fitted_mix(held, hidden_beliefs, wanted))
    beliefs = np.where(is_scarce[:, None], beliefs, mixed)
    certainty = np.average(beliefs.max(axis=1), weights=wanted[beliefs.argmax(axis=1)])
    if certainty < LEAST_ACCURACY and not _is_borne_out(hidden_beliefs, held):
        return None
    judges = [each.by_classifier for each in trials], [each.by_similarity for each in trials]
    unaided = _unaided(held, verdict, features.known)[len(anchors) :]
    return Guesses(beliefs, in_scope(*judges, is_scarce), unaided)


def _unaided(held: HeldOut, verdict: Verdict, known: Floats) -> Floats:
    head = OneOf(label_of_class=np.arange(held.scores.shape[1])).first_fitted(held)
    answers, table = head.rank(verdict, known, 1), np.zeros_like(verdict.scores)
    np.put_along_axis(table, answers.labels, answers.probabilities, axis=1)
    return table


def _is_plausible(beliefs: Floats, scores: Floats) -> bool:
    """With no label to hide: the guesses are mostly sure, or the classifier mostly agrees."""
    agreement = np.mean(beliefs.argmax(axis=1) == scores.argmax(axis=1))
    return bool(max(beliefs.max(axis=1).mean(), agreement) >= 0.5)


def _is_borne_out(beliefs: Floats, held: HeldOut) -> bool:
    """The hidden labels are easy to tell, or the beliefs beat the classifier by McNemar's test."""
    truth = held.true_labels()
    is_right = held.scores.argmax(axis=1) == truth
    lead = 1.0 * (beliefs.argmax(axis=1) == truth) - is_right
    return bool(is_right.mean() >= LEAST_ACCURACY or lead.sum() > 2 * np.linalg.norm(lead))


def _scarce_classes(anchors: Dataset) -> Bools:
    """Those with under half the labels that the median labelled row's class has, or only one."""
    labels = anchors.labels.take(anchors.test_weights > 0)
    examples = labels.counts()
    is_scarce: Bools = examples < max(2, np.median(examples[labels.ids]) / 2)
    return is_scarce


def _mixed(beliefs: Floats, scores: Floats, belief_power: float, score_weight: float) -> Floats:
    """A product of two experts: the propagated beliefs, and the classifier of the labelled rows."""
    return softmax_in_place(belief_power * np.log(beliefs + 1e-5) + score_weight * scores)


def _fitted_mix(held: HeldOut, beliefs: Floats, wanted: Floats) -> tuple[float, float]:
    """The mix with the least log loss on the hidden labels, as far as there are enough of them."""
    rows = np.arange(0, len(beliefs), 1 + len(beliefs) // MOST_HIDDEN)
    beliefs, scores, truth = beliefs[rows], held.scores[rows], held.true_labels()[rows]
    hidden = np.bincount(truth, minlength=len(wanted))
    weights = wanted[truth] / hidden[truth]

    def loss(mix: tuple[float, float]) -> float:
        right = _mixed(beliefs, scores, *mix)[np.arange(len(truth)), truth]
        return float(-weights @ np.log(right + 1e-3))

    mixes = list(product(np.linspace(0, 1.6, 9).tolist(), np.linspace(0, 1, 11).tolist()))
    power, weight = min(mixes, key=loss)
    effective_rows = weights.sum() ** 2 / (weights @ weights)
    heeded = float(effective_rows / (effective_rows + HALF_TRUSTED))
    return 1 + heeded * (power - 1), heeded * weight


def _anchors(dataset: Dataset, seed: int) -> Dataset:
    """The distinct labelled rows, up to a limit for each class, standing for all its calls."""
    classes = len(dataset.names)
    pairs = dataset.labels.ids.astype(np.int64) * len(dataset.calls) + dataset.call_of_row
    _, rows, pair_of_row = np.unique(pairs, return_index=True, return_inverse=True)
    calls = np.bincount(pair_of_row, dataset.weights / np.median(dataset.weights))
    labels = dataset.labels.ids[rows]
    kept = first_of_each_class(labels, MOST_ANCHORS // classes, seed)
    chosen = labels[kept]
    scales = np.bincount(labels, calls)[chosen] / np.bincount(chosen, calls[kept])[chosen]
    return replace(dataset.take(rows[kept]), weights=calls[kept] * scales)


def _hidden_folds(anchors: Dataset, seed: int) -> list[Bools]:
    """Labels to hide in turn. A class's only one stays, so with one a class there are none."""
    folds = anchors.held_out_folds(FOLDS, seed)
    needed = 1 + int(np.searchsorted(np.bincount(folds + 1)[1:].cumsum(), ENOUGH_HIDDEN))
    return [folds == fold for fold in np.unique(folds[folds >= 0])[:needed]]
