"""`CallClassifier`, in scikit-learn's own checks and tools."""

import random

import numpy as np
import pytest
from harness import CALLS, texts_and_labels
from model_kinds import live_rows

import callclass

pytest.importorskip("sklearn", "1.6")

from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import InputTags
from sklearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.validation import check_is_fitted, validate_data

from callclass.sklearn import CallClassifier

TEXTS, LABELS = (np.array(column[::2]) for column in texts_and_labels(CALLS))
# These test how a table of numbers is checked, and a text has no such columns.
NOT_FOR_TEXTS = "n_features_in", "sparse", "complex", "dtype_object", "empty_data", "1d", "nan_inf"
# Held-out rows calibrate it, and a copy of a row is held out apart, where a weight cannot be.
NOT_FOR_TEXTS += ("sample_weight_equivalence",)


def as_texts(table):
    """A word for each number, which says its column and roughly its size."""
    steps = np.rint(np.asarray(table, float) * 2).astype(int).clip(-12, 13) + 12
    return [
        " ".join(chr(97 + column % 26) + chr(97 + step) * 2 for column, step in enumerate(row))
        for row in steps.tolist()
    ]


class OnNumbers(CallClassifier):
    """The checks have only tables of numbers, and skip an estimator that takes none."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(as_texts(validate_data(self, X)), y, sample_weight)

    def _rank(self, texts, top):
        check_is_fitted(self)
        return super()._rank(as_texts(validate_data(self, texts, reset=False)), top)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags()
        return tags


def checks_that_apply():
    for given in CallClassifier(), OnNumbers():
        for estimator, check in estimator_checks_generator(given):
            name = getattr(check, "func", check).__name__
            if not any(part in name for part in NOT_FOR_TEXTS):
                yield pytest.param(estimator, check, id=name)


@pytest.mark.parametrize(("estimator", "check"), list(checks_that_apply()))
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_its_parameters_are_the_keywords_of_train():
    left_out = "weights", "label_separator", "label_map"
    defaults = callclass.train.__kwdefaults__
    assert CallClassifier().get_params() == {n: defaults[n] for n in defaults if n not in left_out}


@pytest.mark.parametrize(
    ("algorithm", "rows"), [("subword", 2), ("subword", None), ("c45", 40), ("majority", None)]
)
def test_its_probabilities_are_a_distribution_whose_best_is_the_apis_answer(algorithm, rows):
    order = np.random.default_rng(0).permutation(len(TEXTS))[:rows]
    texts, labels, calls = TEXTS[order], LABELS[order], live_rows(random.Random(0))
    fitted = CallClassifier(algorithm=algorithm).fit(texts, labels)
    answers = callclass.train(texts, labels, algorithm=algorithm).predict_all(calls)
    table, expected = fitted.predict_proba(calls), [answer.predicted for answer in answers]
    assert list(fitted.classes_) == sorted(set(labels))
    assert list(fitted.predict(calls)) == list(fitted.classes_[table.argmax(axis=1)]) == expected
    assert table.min() >= 0 and table.sum(axis=1) == pytest.approx(1)
    for best, answer in zip(table.max(axis=1), answers, strict=True):
        assert answer.confidence < 0.5 or best == pytest.approx(answer.confidence, abs=0.0001)


def test_a_class_that_training_merges_or_drops_keeps_its_column():
    texts, labels = ["my bill", "pay it", "no picture", "hello"], ["bill", "Bill", " tv", "hi"]
    fitted = CallClassifier().fit(texts, labels, [2, 1, 1, 0])
    assert list(fitted.predict(["no picture"])) == [" tv"]
    assert (fitted.predict_proba(["my bill"]) > 0).sum() == 2 and len(fitted.classes_) == 4


def test_it_works_in_a_pipeline_a_search_and_cross_validation():
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), CallClassifier())
    grid = {"callclassifier__algorithm": ["majority", "naive-bayes"]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss").fit(TEXTS, LABELS)
    assert search.best_params_ == {"callclassifier__algorithm": "naive-bayes"}
    table = cross_val_predict(pipeline, TEXTS, LABELS, cv=3, method="predict_proba")
    assert np.mean(np.unique(LABELS)[table.argmax(axis=1)] == LABELS) > 0.65


def test_cleanlab_finds_wrong_labels_with_it():
    classification = pytest.importorskip("cleanlab.classification")
    texts, labels = map(np.array, texts_and_labels(CALLS))
    names, labels = np.unique(labels, return_inverse=True)
    labels[::30] = (labels[::30] + 5) % len(names)
    learner = classification.CleanLearning(
        CallClassifier(), cv_n_folds=3, seed=0, find_label_issues_kwargs={"n_jobs": 1}
    )
    issues = learner.fit(texts, labels).get_label_issues()["is_label_issue"].to_numpy()
    assert issues[::30].mean() > 0.6 and issues.mean() < 0.18


def test_lists_of_labels_are_refused():
    for labels in np.array([["a"], ["a", "b"]], object), ['["a"]', '["a", "b"]']:
        with pytest.raises(ValueError, match="one label"):
            CallClassifier().fit(["my bill", "no picture"], labels)
