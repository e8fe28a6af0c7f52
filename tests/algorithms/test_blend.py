"""The blend and its scorers, on vectors whose meaning the test chooses."""

from dataclasses import replace

import numpy as np
import pytest
from problems import accuracy, fit, stored, text_examples
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from callclass.classifiers import blend, subword, vector_scorers
from callclass.core.arrays import unit_rows
from callclass.core.restoring import Stored
from callclass.core.stored import DamageError
from callclass.features.views import EncoderView

WIDTH = 8


def problem(words_tell=True, vectors_tell=True):
    """Rows to train on, to tune on and to test on, and their dimensions."""
    random = np.random.default_rng(0)
    labels = np.arange(360) % 3
    word_labels, vector_labels = (
        labels if tells else random.permutation(labels) for tells in (words_tell, vectors_tell)
    )
    texts = [f"{('bill', 'remote', 'picture')[n]} w{random.integers(9)}" for n in word_labels]
    examples, featuriser = text_examples(texts, labels)
    vectors = np.eye(WIDTH)[vector_labels] + random.normal(0, 0.25, (len(labels), WIDTH))
    examples.features.views[EncoderView.name] = unit_rows(vectors.astype(np.float32))
    thirds = [examples.reweighted(1.0 * (np.arange(360) // 120 == n)) for n in range(3)]
    return *thirds, featuriser.sizes() | {"classes": 3, "vector": WIDTH}


def test_scores_are_the_mix_of_three_scorers():
    training, _, test, _ = problem()
    model = replace(fit("blend", training), mix=np.array([2, 3, 5], dtype=np.float32))
    vectors = test.features[EncoderView]
    words, near = fit("subword", training).scores(test.features), model.neighbours.scores(vectors)
    verdict = model.verdict(test.features)
    expected = 2 * words + 3 * model.vectors.scores(vectors) + 5 * near
    np.testing.assert_allclose(verdict.scores, expected, atol=1e-3)
    np.testing.assert_array_equal(verdict.support, near.max(axis=1))


@pytest.mark.parametrize("words_tell", [True, False])
def test_tuning_turns_to_the_scorers_that_know(words_tell, monkeypatch):
    monkeypatch.setattr(subword, "MOST_SMALL_ROWS", 0)  # a small file's fit hardly learns noise
    training, held_out, test, _ = problem(words_tell, not words_tell)
    usual = fit("blend", training)
    tuned = usual.tuned(held_out)
    words, *vectors = tuned.mix / blend.USUAL_MIX
    assert words >= 2 * max(vectors) if words_tell else words < min(vectors) / 1.5
    assert accuracy(tuned, test) >= max(0.97, accuracy(usual, test))
    assert np.array_equal(fit("blend", test).tuned_like(tuned).mix, tuned.mix)


def test_neighbours_are_a_soft_maximum_of_cosines():
    training, _, test, _ = problem()
    known, new = training.features[EncoderView], test.features[EncoderView]
    sharp = vector_scorers.SHARPNESS * new @ known.T
    maxima = np.column_stack([logsumexp(sharp[:, training.labels == c], axis=1) for c in range(3)])
    expected = maxima / vector_scorers.SHARPNESS * vector_scorers.SCALE
    found = vector_scorers.Neighbours.fit(known, training, 0).scores(new)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_the_largest_class_gives_up_its_neighbours_first(monkeypatch):
    monkeypatch.setattr(vector_scorers, "MOST_NEIGHBOURS", 20)
    training = problem()[0]
    uneven = training.reweighted(1.0 * ((training.labels == 0) | (np.arange(120) < 12)))
    assert fit("blend", uneven).neighbours.sizes.tolist() == [12, 4, 4]


def test_maximum_entropy_on_vectors_reaches_scikit_learns_optimum():
    training = problem()[0]
    vectors = training.features[EncoderView]
    model = vector_scorers.VectorMaxEnt.fit(vectors, training)
    whitened = unit_rows((vectors - vectors.mean(axis=0)) @ model.whitening)
    inputs = np.column_stack([whitened, np.full(len(vectors), vector_scorers.BIAS_INPUT)])
    oracle = LogisticRegression(C=vector_scorers.VARIANCE, fit_intercept=False, tol=1e-8)
    expected = oracle.fit(inputs, training.labels).decision_function(inputs)
    np.testing.assert_allclose(model.scores(vectors), expected, atol=0.05)


def test_whitening_shrinks_a_direction_in_which_a_class_varies():
    training = problem()[0]
    vectors = training.features[EncoderView].copy()
    vectors[:, -1] *= 10
    lengths = np.linalg.norm(vector_scorers.VectorMaxEnt.fit(vectors, training).whitening, axis=1)
    assert lengths[-1] < lengths[:-1].min() / 2


def test_it_restores_with_its_mix():
    training, held_out, test, size = problem(words_tell=False)
    model = fit("blend", training).tuned(held_out)
    restored = Stored(stored(model), sizes=size).read(blend.Blend)
    np.testing.assert_array_equal(restored.scores(test.features), model.scores(test.features))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("mix", lambda a: a[1:]),
        ("vectors/whitening", lambda a: a[1:]),
        ("neighbours/sizes", lambda a: a + 1),
        ("neighbours/rows", lambda a: a * 100),
        ("neighbours/sharpness", np.zeros_like),
    ],
)
def test_restore_refuses_damage(name, damage):
    training, _, _, size = problem()
    arrays = stored(fit("blend", training))
    with pytest.raises(DamageError):
        Stored(arrays | {name: damage(arrays[name])}, sizes=size).read(blend.Blend)
