"""Pole-based overlapping clustering (Cleuziou, Martin and Vrain, 2004), reconstructed.

Two terms are neighbours if each is closer to the other than to the average term. A pole is a
clique of neighbours, grown from a generator that lies as far as possible from earlier poles.
"""

import numpy as np

from callclass.core.arrays import Bools, Floats, Ints, row_blocks
from callclass.core.frozen import frozen


@frozen
class Poles:
    """Each pole's members in the order they joined, so its generator is first. They may overlap."""

    members: list[Ints]

    def __len__(self) -> int:
        return len(self.members)

    def generators(self) -> Ints:
        return np.array([pole[0] for pole in self.members], dtype=np.int64)

    def restricted(self) -> "Poles":
        """Without the terms that lie in several poles, and without poles left empty."""
        if not self.members:
            return self
        pole_counts = np.bincount(np.concatenate(self.members))
        exclusive = (pole[pole_counts[pole] == 1] for pole in self.members)
        return Poles([pole for pole in exclusive if len(pole)])


def build_poles(distances: Floats, stop: str = "mean", most: int | None = None) -> Poles:
    """Add poles until there are `most`, or the stop rule holds.

    `mean` stops once the next generator is nearer to the poles than terms are to each other on
    average. `half` stops at the first pole that has most of its members in earlier ones.
    """
    size = len(distances)
    radius = distances.mean(axis=1, dtype=np.float64)
    can_generate = np.empty(size, dtype=np.bool_)
    for rows in row_blocks(size, size):
        # Every term passes the test against itself.
        can_generate[rows] = _are_neighbours(distances[rows], radius[rows, None], radius).sum(1) > 1
    poles: list[Ints] = []
    in_a_pole = np.zeros(size, dtype=np.bool_)
    distance_to_poles = np.zeros(size)
    while len(poles) != most and (free := can_generate & ~in_a_pole).any():
        separation = distance_to_poles / len(poles) if poles else radius
        generator = int(np.where(free, separation, -1).argmax())
        if stop == "mean" and poles and separation[generator] < radius.mean():
            break
        pole = _grow(generator, distances, radius)
        if stop == "half" and in_a_pole[pole].mean() > 0.5:
            break
        poles.append(pole)
        in_a_pole[pole] = True
        distance_to_poles += _mean_distances(distances, pole)
    return Poles(poles)


def pole_memberships(distances: Floats, poles: Poles) -> Floats:
    """Terms x poles. A member has 1 for its poles and 0 for the rest; a residual term has
    1 - (mean distance to the pole) / (largest distance) for every pole.
    """
    to_poles = np.stack([_mean_distances(distances, pole) for pole in poles.members], axis=1)
    memberships: Floats = 1 - to_poles / distances.max()
    memberships[np.concatenate(poles.members)] = 0
    for column, pole in enumerate(poles.members):
        memberships[pole, column] = 1
    return memberships


def _are_neighbours(distances: Floats, radius: Floats, other_radius: Floats) -> Bools:
    return distances <= np.minimum(radius, other_radius)


def _mean_distances(distances: Floats, pole: Ints) -> Floats:
    total = np.zeros(len(distances))
    for block in row_blocks(len(pole), len(distances)):
        total += distances[pole[block]].sum(axis=0, dtype=np.float64)
    return total / len(pole)


def _grow(generator: int, distances: Floats, radius: Floats) -> Ints:
    """A maximal clique, adding each time the candidate nearest on average to its members."""
    members = [generator]
    candidates = np.arange(len(distances))
    sums = np.zeros(len(distances))
    while True:
        newest = members[-1]
        row = distances[newest].take(candidates)
        stay = _are_neighbours(row, radius[newest], radius.take(candidates))
        stay &= candidates != newest
        candidates, sums = candidates[stay], (sums + row)[stay]
        if not len(candidates):
            return np.array(members)
        members.append(int(candidates[sums.argmin()]))
