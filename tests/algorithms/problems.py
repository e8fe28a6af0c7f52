"""Small seeded problems, and shorthand for fitting and restoring classifiers on them."""

import numpy as np
from scipy.sparse import csr_array

from callclass.classifiers.base import Classifier, Examples
from callclass.classifiers.registry import configure, implementation
from callclass.core.restoring import Stored
from callclass.core.softmax import softmax_in_place
from callclass.core.storing import arrays_of
from callclass.data.calls import Calls
from callclass.features.featuriser import Featuriser
from callclass.features.term_counts import TermCounts
from callclass.features.views import Features
from callclass.text.recipe import Recipe


def features_of(rows, bags=None):
    views = {"counts": csr_array(np.array(rows, dtype=np.float32))}
    if bags is not None:
        views["bags"] = np.array(bags, dtype=np.uint64)
    return Features(views, known=np.ones(len(rows)))


def examples_of(rows, labels, weights=None, class_count=None, bags=None):
    weights = np.ones(len(labels)) if weights is None else np.array(weights, dtype=float)
    class_count = class_count or int(max(labels)) + 1
    return Examples(features_of(rows, bags), np.array(labels), weights, class_count)


def text_examples(texts, labels, weights=None):
    """Texts as the default algorithm sees them, and the featuriser for more."""
    calls, recipe, classes = Calls.of(texts), Recipe(ngrams=2), int(max(labels)) + 1
    terms = calls.terms(recipe)
    featuriser = Featuriser.fit(recipe, ["subwords"], TermCounts.of(terms), terms, classes)
    weights = np.ones(len(labels)) if weights is None else np.array(weights, dtype=float)
    return Examples(featuriser.transform(calls), np.array(labels), weights, classes), featuriser


def random_examples(seed=0, rows=120, terms=12, classes=3, fractions=False):
    """Counts whose rates depend on the class, with whole weights from 1 to 3."""
    random = np.random.default_rng(seed)
    labels = random.permutation(rows) % classes
    counts = random.poisson(random.gamma(0.7, 0.6, (classes, terms))[labels])
    values = counts * random.random(counts.shape) if fractions else counts
    return examples_of(values, labels, random.integers(1, 4, rows), classes)


def repeated(examples):
    """The same calls, each as a row of its own."""
    rows = np.repeat(np.arange(len(examples)), examples.weights.astype(int))
    features = examples.features.take(rows)
    return Examples(features, examples.labels[rows], np.ones(len(rows)), examples.class_count)


def fit(name, examples, seed=0, **parameters):
    settings = configure(name, parameters)
    return implementation(name).fit(examples, settings, seed)


def stored(classifier):
    return arrays_of(classifier, Classifier)


def restore(arrays, examples):
    sizes = {"classes": examples.class_count, "terms": examples.features.counts.shape[1]}
    return Stored(arrays, sizes=sizes).read(Classifier)


def probabilities(classifier, features):
    return softmax_in_place(classifier.scores(features))


def accuracy(classifier, examples):
    right = classifier.scores(examples.features).argmax(axis=1) == examples.labels
    return np.average(right, weights=examples.weights)
