"""Weights as one byte each: multiples of a step."""

import math

import numpy as np

from callclass.core.arrays import Array, Floats

_MOST_STEPS = 127
_STEP_BITS = 12


def to_bytes(weights: Floats) -> tuple[float, Array]:
    largest = max(float(weights.max(initial=0)), -float(weights.min(initial=0)), 1e-20)
    # With so few bits in the step its multiples are exact, so rounding again changes nothing.
    fraction, exponent = math.frexp(largest / _MOST_STEPS)
    step = math.ldexp(math.ceil(fraction * 2**_STEP_BITS), exponent - _STEP_BITS)
    multiples = weights / np.float32(step)
    return step, np.rint(multiples, out=multiples).astype(np.int8)


def from_bytes(step: float, multiples: Array) -> Floats:
    weights: Floats = np.multiply(multiples, np.float32(step), dtype=np.float32)
    return weights


def rounded(weights: Floats) -> Floats:
    """Weights that a model file holds exactly, in a byte each."""
    return from_bytes(*to_bytes(weights))
