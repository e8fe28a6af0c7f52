"""Limited-memory BFGS with a backtracking line search, for smooth convex functions."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np

from callclass.core.arrays import Floats

MEMORY = 4
SUFFICIENT_DECREASE = 1e-4
MOST_BACKTRACKS = 30
# The diagonal costs as much as a gradient, and changes slowly.
STEPS_PER_DIAGONAL = 5


class Objective(Protocol):
    def evaluate(self, point: Floats) -> tuple[float, Floats]:
        """The value and the gradient."""

    def curvature(self, point: Floats) -> Floats:
        """A positive stand-in for the Hessian's diagonal, up to a constant factor."""


class _Move(NamedTuple):
    step: Floats
    gradient_change: Floats
    product: float


def descend(objective: Objective, point: Floats) -> Iterator[tuple[float, Floats]]:
    """Yield the value and the point at the start and after each step, in the point's precision.

    It ends when no step lowers the value. The caller decides when to stop before that.
    """
    value, gradient = objective.evaluate(point)
    moves: deque[_Move] = deque(maxlen=MEMORY)
    for iteration in count():
        yield value, point
        if iteration % STEPS_PER_DIAGONAL == 0:
            scaling = 1 / objective.curvature(point)
        step = _direction(gradient, moves, scaling)
        slope = float(np.vdot(step, gradient))
        if not slope < 0:
            return
        for _ in range(MOST_BACKTRACKS):
            new_point = point + step
            new_value, new_gradient = objective.evaluate(new_point)
            if new_value <= value + SUFFICIENT_DECREASE * slope:
                break
            # The lowest point of the parabola through what is known, within safe bounds.
            shrink = min(0.5, max(0.1, slope / (2 * (value + slope - new_value))))
            step *= shrink
            slope *= shrink
        else:
            return
        change = np.subtract(new_gradient, gradient, out=gradient)
        product = float(np.vdot(step, change))
        if product > 0:
            moves.append(_Move(step, change, product))
        point, value, gradient = new_point, new_value, new_gradient


def _direction(gradient: Floats, moves: deque[_Move], scaling: Floats) -> Floats:
    """Minus the inverse Hessian times the gradient, by the two-loop recursion."""
    direction = -gradient
    scratch = np.empty_like(direction)
    shares = []
    for move in reversed(moves):
        shares.append(float(np.vdot(move.step, direction)) / move.product)
        direction -= np.multiply(move.gradient_change, shares[-1], out=scratch)
    direction *= scaling
    if moves:
        last = moves[-1]
        np.multiply(last.gradient_change, scaling, out=scratch)
        direction *= last.product / float(np.vdot(last.gradient_change, scratch))
    for move, share in zip(moves, reversed(shares), strict=True):
        correction = share - float(np.vdot(move.gradient_change, direction)) / move.product
        direction += np.multiply(move.step, correction, out=scratch)
    return direction
