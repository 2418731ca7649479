"""What deployments tend to look like, as forces on a centred map of RMS radius 1.

Walls make a radio map clump, and weak nodes fly outwards. People spread nodes evenly, within straight walls.
"""

import numpy as np

from motemap.localization.refinement.pairs import Array, Pairs, squared, within

BOXINESS = 5.0  # 1 is a uniform chance within the box; more makes up for links that are not independent
EVENNESS = 7.0  # more closes the gaps that walls open, but bends a layout that really is uneven
CROWD = 3.0  # sets how many neighbours count towards a node's density
TURNS = np.exp(1j * np.linspace(0, np.pi / 2, 45, endpoint=False))


class Layout:
    """Holds for as long as the map stays near `points`."""

    def __init__(self, points: Array, roughness: float) -> None:
        dimensions, nodes = points.shape
        self._boxiness, self._evenness = 1 + (BOXINESS - 1) * roughness, EVENNESS * roughness
        self._axes, self._centre = _tightest_axes(points), np.zeros((2, 1))
        self._width2 = CROWD * nodes ** (-2 / dimensions)
        self._close = Pairs(*within(points, 3.5 * self._width2**0.5), nodes) if roughness else None
        self.stiffness = 10 + 30 * self._boxiness + self._evenness / self._width2 / 8

    def force(self, points: Array) -> Array:
        force = -len(points) * points  # a Gaussian of the map's own size, whose shape the box then replaces
        force[:2] += self._boxiness * self._into_box(points[:2])
        if self._close:
            force += self._evenness * self._against_clumps(points, self._close)
        return force

    def _into_box(self, points: Array) -> Array:
        """The walls are those of a sixth-power norm, with the centre and the sides that fit best."""
        along = self._axes @ points
        inside = along - self._centre
        fourth = np.square(inside * inside)
        fifth = fourth * inside
        self._centre += fifth.sum(axis=1, keepdims=True) / (5 * fourth.sum(axis=1, keepdims=True) + 1e-9)
        gaussian = along / (np.square(along).sum(axis=1, keepdims=True) / along.shape[1] + 1e-2)
        box = fifth / ((fifth * inside).sum(axis=1, keepdims=True) / along.shape[1] + 1e-5)
        return np.asarray(self._axes.T @ (gaussian - box))

    def _against_clumps(self, points: Array, close: Pairs) -> Array:
        """Lowers the variance of the log density at the nodes, which suits a ring or a corridor as well as a hall."""
        offsets = close.offsets(points)
        overlap = np.exp(squared(offsets) / (-2 * self._width2))
        density = 1 + close.total(overlap)
        log_density = np.log(density)
        crowding = (log_density - log_density.sum() / len(density)) / density
        return close.push(offsets * (close.both(crowding) * overlap * (2 / self._width2)))


def _tightest_axes(points: Array) -> Array:
    turned = np.outer(TURNS, points[0] + 1j * points[1])
    turn = TURNS[np.argmin(np.sum(np.square(turned.real) ** 3, axis=1) * np.sum(np.square(turned.imag) ** 3, axis=1))]
    return np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
