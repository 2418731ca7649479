"""Anchors on one line, or one plane in 3-D, leave the map with a mirror image."""

import numpy as np

from motemap.localization.links import Floats
from motemap.localization.refinement.scouting import Scout
from motemap.localization.refinement.ties import Ties

TELLING = 6.0  # twice the log odds with which the anchors must prefer one side
OUTSIDE = 0.05  # the mean overhang, in anchor spreads, that rules a side out


class Mirror:
    def __init__(self, ties: Ties) -> None:
        self._ties = ties
        normal = np.linalg.svd(ties.known[:, : ties.spanned])[2][-1]
        self._normal = np.pad(normal, (0, ties.known.shape[1] - ties.spanned))

    def distance(self, points: Floats) -> Floats:
        """From each point to its image, with a sign for its side."""
        return np.asarray(2 * points @ self._normal)

    def image(self, points: Floats) -> Floats:
        return np.asarray(points - np.outer(self.distance(points), self._normal))

    def fools_anchors(self, scout: Scout, roughness: float) -> bool:
        """Whether the anchors stray from their line by less than the radio can tell."""
        anchors = self._ties.anchors
        variance = scout.variance[anchors] + (0.1 * max(roughness, 0.1)) ** 2
        variance /= self._ties.spanned * (scout.points[anchors].var(axis=0).sum() + 1e-9)
        return bool(np.sum(self.distance(self._ties.known) ** 2 / variance) < TELLING)

    def excess_overhang(self, points: Floats) -> float:
        """How much farther out of bounds the image lies than the map."""
        ours, image = (np.linalg.norm(self._ties.overhang(p), axis=1).mean() for p in (points, self.image(points)))
        return float(image - ours)

    def on_one_side(self, maps: list[Floats]) -> list[Floats]:
        """The maps, turned over where need be to agree with the first, and with the bounds."""
        lead = maps[0] if self.excess_overhang(maps[0]) >= 0 else self.image(maps[0])
        return [m if self.distance(m) @ self.distance(lead) >= 0 else self.image(m) for m in maps]
