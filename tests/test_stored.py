"""Fields to arrays and back, and the refusal of arrays that do not fit their annotations."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from harness import KEPT

from callclass.classifiers.base import Classifier
from callclass.core.arrays import Floats, Ints
from callclass.core.restoring import Stored
from callclass.core.stored import Between, DamageError, Shape
from callclass.core.storing import arrays_of, text_array
from callclass.model.loading import read_model


class Layer(ABC):
    @abstractmethod
    def depth(self): ...


@dataclass(frozen=True)
class Bottom(Layer):
    weights: Annotated[Floats, Shape("rows", "labels")]
    groups: Annotated[Ints, Shape("rows"), Between(0, "labels")]

    def depth(self):
        return 0


@dataclass(frozen=True)
class Stack(Layer):
    layers: tuple[Layer, ...]
    names: list[str]
    cut: Annotated[float | None, Between(0, 1)] = None
    is_on: bool = True

    def depth(self):
        return 1 + self.layers[0].depth()


def bottom(rows):
    return Bottom(np.ones((rows, 3)), np.arange(rows))


def read(arrays):
    return Stored(arrays, sizes={"labels": 3}).read(Stack)


STACK = Stack((bottom(2), Stack((bottom(3),), [])), ["two\nlines", "", "\x0b\udc80"], 1)


def test_a_value_comes_back_and_siblings_may_differ_in_size():
    stack = read(arrays_of(STACK))
    assert (stack.names, stack.cut, stack.is_on) == (STACK.names, 1.0, True)
    first, inner = stack.layers
    assert (first.groups.tolist(), inner.layers[0].groups.tolist()) == ([0, 1], [0, 1, 2])
    assert (inner.names, inner.cut) == ([], None)


@pytest.mark.parametrize("name", arrays_of(STACK))
def test_every_array_is_needed(name):
    arrays = arrays_of(STACK)
    del arrays[name]
    with pytest.raises(DamageError, match="missing"):
        read(arrays)


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("cut", np.array([1.01]), "out of range"),
        ("cut", np.array([np.nan]), "out of range"),
        ("cut", np.array([1]), "wrong type"),
        ("layers/count", np.array([1 << 40]), "out of range"),
        ("layers/0/kind", text_array("Layer"), "unknown kind"),
        ("layers/0/weights", np.ones((2, 4)), "wrong shape"),
        ("layers/0/groups", np.array([0, 1, 2]), "wrong shape"),
        ("layers/0/groups", np.array([0, 3]), "out of range"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(name, array, message):
    with pytest.raises(DamageError, match=message):
        read(arrays_of(STACK) | {name: array})


def test_nesting_is_bounded():
    stack = STACK
    for _ in range(20):
        stack = Stack((stack,), [])
    with pytest.raises(DamageError, match="too deeply"):
        read(arrays_of(stack))


@pytest.mark.parametrize("kept", ["2-bag-match", "2-subword"])
def test_a_classifier_needs_its_views(kept):
    sizes = read_model(str(KEPT / "2-naive-bayes.model")).featuriser.sizes()
    arrays = arrays_of(
        read_model(str(KEPT / f"{kept}.model")).predictor.scorer.classifier, Classifier
    )
    with pytest.raises(DamageError, match=r"^(bags|weights) has the wrong shape"):
        Stored(arrays, sizes=sizes).read(Classifier)
