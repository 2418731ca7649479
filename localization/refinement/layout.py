"""What deployments tend to look like, as forces on a centred map of RMS radius 1.

Walls make a radio map clump, and weak nodes fly outwards. People spread nodes evenly, over a bounded floor.
"""

import numpy as np

from localization.refinement.pairs import Array, Pairs, squared, within

COMPACTNESS = 1.0
EVENNESS = 8.0
CROWD = 3.0  # sets how many neighbours count towards a node's density
BOX = 1.0


class Layout:
    def __init__(self, points: Array, roughness: float) -> None:
        nodes = points.shape[1]
        self._compactness, self._evenness = COMPACTNESS * roughness, EVENNESS * roughness
        self._width2 = CROWD * nodes ** (-2 / len(points))
        self._close = Pairs(*within(points, 3.5 * self._width2**0.5), nodes) if roughness else None
        self.stiffness = 40 + 30 * self._compactness + self._evenness / self._width2 / 8
        turns = np.exp(1j * np.linspace(0, np.pi / 2, 45, endpoint=False))
        turned = np.outer(turns, points[0] + 1j * points[1])
        turn = turns[np.argmin(np.sum((turned.real**2) ** 3, axis=1) * np.sum((turned.imag**2) ** 3, axis=1))]
        self._axes = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
        self._box = BOX

    def force(self, points: Array) -> Array:
        force = -len(points) * points
        if self._box:
            y = self._axes @ points[:2]
            u = y
            for _ in range(2):
                u4 = (u * u) ** 2
                u = u - ((u4 * u).sum(axis=1) / 5 / (u4.sum(axis=1) + 1e-9))[:, None]
            u5 = (u * u) ** 2 * u
            force[:2] -= (
                self._box
                * self._axes.T
                @ (
                    u5 / ((u5 * u).mean(axis=1, keepdims=True) + 1e-5)
                    - y / ((y * y).mean(axis=1, keepdims=True) + 1e-2)
                )
            )
        if self._close:
            force += self._compactness * _against_tails(points) + self._evenness * self._against_clumps(
                points, self._close
            )
        return force

    def _against_clumps(self, points: Array, close: Pairs) -> Array:
        """Lowers the variance of the log density at the nodes, which suits a ring or a corridor as well as a hall."""
        offsets = close.offsets(points)
        overlap = np.exp(squared(offsets) / (-2 * self._width2))
        density = 1 + close.total(overlap)
        crowding = (np.log(density) - np.log(density).mean()) / density
        return close.push(offsets * (close.both(crowding) * overlap * (2 / self._width2)))


def _against_tails(points: Array) -> Array:
    """Lowers the map's kurtosis, whatever its proportions."""
    dimensions, nodes = points.shape
    white = np.linalg.inv(points @ points.T / nodes + 0.02 * np.eye(dimensions)) @ points
    remoteness = np.minimum(np.sum(white * points, axis=0) / dimensions, 4)
    return np.asarray(2 * ((white * remoteness) @ points.T / nodes @ white - white * remoteness))
