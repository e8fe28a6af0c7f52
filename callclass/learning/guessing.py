"""Guess the labels of a pool's calls, and how likely each guess is to be right."""

from dataclasses import replace

import numpy as np

from callclass.classifiers.registry import DEFAULT_ALGORITHM, configure
from callclass.clustering.propagation import UNLABELLED, Neighbourhood, propagate, sharpened
from callclass.clustering.text_vectors import text_vectors, with_encoder
from callclass.core.arrays import Bools, Floats, Ints
from callclass.core.feedback import track
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.data.splits import first_of_each_class, held_out_folds
from callclass.features.views import EncoderView
from callclass.learning.options import TrainingOptions
from callclass.learning.trainer import Trainer

MOST_ANCHORS = 20_000
FOLDS, ENOUGH_HIDDEN = 5, 400
# With this many hidden labels, their verdict on the beliefs is half heeded.
HALF_TRUSTED = 30
# With no label to hide, a misleading example goes unseen. An encoder is seldom misled.
UNCHECKED_POWER = 0.97


def guess_labels(
    dataset: Dataset, pool: Calls, counts: Floats, options: TrainingOptions
) -> tuple[Floats, Floats]:
    """For each call of the pool: how sure the guess is, and the chance of each class."""
    anchors, seed = _anchors(dataset, options.seed), options.seed
    calls = anchors.calls.take(anchors.call_of_row).followed_by(pool)
    vectors = text_vectors(calls.tokens(options.recipe), seed)
    settings = options.settings if options.encoder else configure(DEFAULT_ALGORITHM)
    hinter = Trainer(
        anchors, TrainingOptions(settings, options.recipe, encoder=options.encoder, seed=seed)
    )
    features = hinter.featuriser.transform(calls)
    if options.encoder:
        vectors = with_encoder(vectors, features[EncoderView])
    rows = Neighbourhood.of(vectors, np.concatenate([anchors.weights, counts]))

    def beliefs_given(shown: Bools) -> Floats:
        labels = np.full(len(calls), UNLABELLED)
        labels[: len(anchors)][shown] = anchors.labels[shown]
        return propagate(rows, labels, hinter.fit(shown).scores(features))

    beliefs = beliefs_given(np.ones(len(anchors), dtype=np.bool_))[len(anchors) :]
    folds = _hidden_folds(anchors.labels, seed) if options.calibrate else []
    power = 1.0 if options.encoder else UNCHECKED_POWER
    if folds:
        trials = [beliefs_given(~hide)[: len(anchors)][hide] for hide in track(folds, "checking")]
        truth = np.concatenate([anchors.labels[hide] for hide in folds])
        power = _honest_power(np.concatenate(trials), truth)
    return beliefs.max(axis=1), sharpened(beliefs, power)


def _anchors(dataset: Dataset, seed: int) -> Dataset:
    """The distinct labelled rows, up to a limit for each class, standing for all its calls."""
    classes = len(dataset.names)
    pairs = dataset.labels.astype(np.int64) * len(dataset.calls) + dataset.call_of_row
    _, rows, pair_of_row = np.unique(pairs, return_index=True, return_inverse=True)
    calls = np.bincount(pair_of_row, dataset.weights / np.median(dataset.weights))
    labels = dataset.labels[rows]
    kept = first_of_each_class(labels, MOST_ANCHORS // classes, seed)
    labels, chosen = labels[kept], dataset.take(rows[kept])
    scales = (
        np.bincount(dataset.labels[rows], calls)[labels] / np.bincount(labels, calls[kept])[labels]
    )
    return replace(chosen, weights=calls[kept] * scales)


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
