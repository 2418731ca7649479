"""What the user knows of the site, as springs on a map that has no frame of its own."""

import cmath
import math
from collections.abc import Iterable
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from motemap.localization.links import Bounds, Floats
from motemap.localization.network import Network
from motemap.localization.refinement.frame import Frame, snapped
from motemap.localization.refinement.pairs import Array

# Lengths are over the map's RMS radius.
SLACK = 0.07  # how far walls may shift an anchor's place in the radio map
TIGHTEST = 0.002
BOUND_SLACK = 0.2  # soft, since the walls shake with the anchors; the final map is clipped
FLAT = 0.25  # a site is flat if its known heights spread less than this


class Pose(NamedTuple):
    """Takes a map into the anchors' frame. x + iy is multiplied by `turn`, and z is only scaled."""

    turn: complex
    origin: Array

    def __call__(self, points: Array) -> Array:
        return _turned(points, self.turn) + self.origin[:, None]


def spanned_dimensions(network: Network, heights: Floats) -> int:
    """A hall with nodes at several heights is still mapped from a flat start."""
    if network.dimensions == 2 or len(network.anchors) < 2:
        return network.dimensions
    rise = _known_heights(network, heights).std()
    return 2 if 0 < rise < FLAT * np.sqrt(network.known[:, :2].var(axis=0).sum()) else 3


class Ties:
    """Needs two anchors that stand apart. `heights` is NaN where a node's is not known."""

    def __init__(self, network: Network, roughness: float, bounds: Bounds | None, heights: Floats) -> None:
        self.frame = Frame.of(network.known)
        self._slack = SLACK * roughness + TIGHTEST
        self.anchors, self.bounds = network.anchors, bounds
        self.known = snapped(self.frame.local(network.known), self._slack / 4)
        self.spanned = spanned_dimensions(network, heights)
        self.height, self._height_doubt = np.zeros(len(network)), np.full(len(network), np.inf)
        if network.dimensions == 3:
            seen = snapped((_known_heights(network, heights) - self.frame.origin[2]) / self.frame.size)
            self.height[:], self._height_doubt[:] = seen.mean(), (self.spanned - 0.8) * seen.std() or np.inf
            given = ~np.isnan(heights)
            self.height[given] = snapped((heights[given] - self.frame.origin[2]) / self.frame.size)
            self._height_doubt[given] = 0

    def without(self, nodes: Iterable[int]) -> Self:
        """In the same frame."""
        fewer, kept = copy(self), ~np.isin(self.anchors, list(nodes))
        fewer.anchors, fewer.known = self.anchors[kept], self.known[kept]
        return fewer

    def pose(self, points: Array) -> Pose:
        """Matches the spreads, since least squares would reward anchors that huddle in the map."""
        ours, count = points[:, self.anchors], len(self.anchors)
        middle, centre = ours.sum(axis=1) / count, self.known.sum(axis=0) / count
        ours, theirs = ours - middle[:, None], (self.known - centre).T
        agreement = np.vdot(ours[0] + 1j * ours[1], theirs[0] + 1j * theirs[1])
        scale = math.sqrt((np.vdot(theirs, theirs) + 1e-9) / (np.vdot(ours, ours) + 1e-9))
        turn = cmath.rect(scale, cmath.phase(agreement))
        return Pose(turn, centre - _turned(middle, turn))

    def overhang(self, local: Floats) -> Floats:
        """The way back into the bounds, for a map with one row per node."""
        if not self.bounds:
            return np.zeros_like(local)
        metres = self.frame.metres(local)
        metres[:, :2] = np.clip(metres[:, :2], self.bounds[:2], self.bounds[2:])
        return snapped(self.frame.local(metres) - local)

    def springs(self, points: Array) -> tuple[Array, Array]:
        """The force on each coordinate, and the stiffness behind it."""
        pose = self.pose(points)
        local, stiffness = pose(points), np.zeros_like(points)
        stretch = self.overhang(local.T.astype(float)).T
        if self.bounds:
            stiffness[:2] = BOUND_SLACK**-2
        if len(points) == 3:
            stretch[2], stiffness[2] = self.height - local[2], (self._height_doubt / abs(pose.turn) + TIGHTEST) ** -2
        stretch[:, self.anchors] = self.known.T - local[:, self.anchors]
        stiffness[:, self.anchors] = TIGHTEST**-2
        stiffness[: self.spanned, self.anchors] = self._slack**-2
        return _turned(stretch, 1 / pose.turn) * stiffness, stiffness


def _known_heights(network: Network, heights: Floats) -> Floats:
    return np.append(network.known[:, 2], heights[~np.isnan(heights)])


def _turned(points: Array, turn: complex) -> Array:
    flat = (points[0] + 1j * points[1]) * turn
    return np.array([flat.real, flat.imag, *(points[2:] * abs(turn))])
