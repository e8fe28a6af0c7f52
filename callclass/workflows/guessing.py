"""Guess the labels of a pool's utterances, and how likely each guess is to be right."""

from dataclasses import dataclass

import numpy as np

from callclass.arrays import Bools, Floats, Ints
from callclass.classifiers.registry import DEFAULT_ALGORITHM, configure
from callclass.clustering.self_training import UNLABELLED, Neighbourhood, self_train, sharpened
from callclass.evaluation.splits import first_of_each_class, held_out_folds
from callclass.feedback import track
from callclass.model.extractor import Utterances
from callclass.workflows.corpus import Corpus
from callclass.workflows.text_vectors import text_vectors, with_encoder
from callclass.workflows.training import Plan, Trainer

MOST_ANCHORS = 20_000
FOLDS, ENOUGH_HIDDEN = 5, 400
# With this many hidden labels, their verdict on the beliefs is half heeded.
HALF_TRUSTED = 30
# With no label to hide, a misleading example goes unseen. An encoder is seldom misled.
UNCHECKED_POWER = 0.97


@dataclass(frozen=True)
class Guesses:
    labels: Ints
    sureness: Floats  # for ranking and weighting the guesses
    beliefs: Floats  # utterances x classes: the chance of each being the true label
    calls: Floats

    def take(self, rows: Ints) -> "Guesses":
        return Guesses(*(column[rows] for column in vars(self).values()))


def guess_labels(
    corpus: Corpus, usable: Ints, pool: Utterances, calls: Floats, plan: Plan
) -> Guesses:
    """Learn from the `usable` rows of the corpus. `calls` counts each of the pool's utterances."""
    anchors = _anchors(corpus.take(usable), plan.seed)
    utterances = plan.extractor.joined([anchors.utterances.take(anchors.said), pool])
    vectors = text_vectors(plan.extractor.tokens(utterances), plan.seed)
    settings = plan.settings if plan.encoder else configure(DEFAULT_ALGORITHM)
    hinter = Trainer(anchors, Plan(settings, plan.extractor, seed=plan.seed, encoder=plan.encoder))
    features = hinter.featuriser.features(utterances, hinter.featuriser.terms(utterances))
    if features.vectors is not None:
        vectors = with_encoder(vectors, features.vectors)
    rows = Neighbourhood.of(vectors, np.concatenate([anchors.weights, calls]))

    def beliefs_given(shown: Bools) -> Floats:
        labels = np.full(len(utterances), UNLABELLED)
        labels[: len(anchors)][shown] = anchors.labels[shown]
        return self_train(rows, labels, hinter.fit(shown).scores(features))

    beliefs = beliefs_given(np.ones(len(anchors), dtype=np.bool_))[len(anchors) :]
    folds = _hidden_folds(anchors.labels, plan.seed) if plan.calibrate else []
    power = 1.0 if plan.encoder else UNCHECKED_POWER
    if folds:
        trials = [beliefs_given(~hide)[: len(anchors)][hide] for hide in track(folds, "checking")]
        truth = np.concatenate([anchors.labels[hide] for hide in folds])
        power = _honest_power(np.concatenate(trials), truth)
    return Guesses(beliefs.argmax(axis=1), beliefs.max(axis=1), sharpened(beliefs, power), calls)


def _anchors(corpus: Corpus, seed: int) -> Corpus:
    """The distinct labelled rows, up to a limit for each class, standing for all its calls."""
    classes = len(corpus.names)
    pairs = corpus.labels.astype(np.int64) * len(corpus.utterances) + corpus.said
    _, rows, pair_of_row = np.unique(pairs, return_index=True, return_inverse=True)
    calls = np.bincount(pair_of_row, corpus.weights / np.median(corpus.weights))
    labels = corpus.labels[rows]
    kept = first_of_each_class(labels, MOST_ANCHORS // classes, seed)
    labels, chosen = labels[kept], corpus.take(rows[kept])
    scales = (
        np.bincount(corpus.labels[rows], calls)[labels] / np.bincount(labels, calls[kept])[labels]
    )
    return Corpus(chosen.utterances, chosen.said, labels, calls[kept] * scales, corpus.names)


def _hidden_folds(labels: Ints, seed: int) -> list[Bools]:
    """Labels to hide in turn. A class's only one stays, so with one a class there are none."""
    folds = held_out_folds(labels, FOLDS, seed)
    needed = 1 + int(np.searchsorted(np.bincount(folds + 1)[1:].cumsum(), ENOUGH_HIDDEN))
    return [folds == fold for fold in np.unique(folds[folds >= 0])[:needed]]


def _honest_power(beliefs: Floats, truth: Ints) -> float:
    """The power at which the mean top belief matches the accuracy on hidden labels."""
    accuracy = (beliefs.argmax(axis=1) == truth).mean()
    powers = np.geomspace(0.5, 4, 25)
    gaps = [
        abs(sharpened(beliefs, power).max(axis=1).mean() - accuracy) for power in powers.tolist()
    ]
    trust = len(truth) / (len(truth) + HALF_TRUSTED)
    return float(powers[np.argmin(gaps)] ** trust)
