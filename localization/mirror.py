"""Surveyed positions that lie on one line cannot tell a map from its mirror image."""

from typing import NamedTuple, Self

import numpy as np

from motemap.localization.links import Bounds, Floats
from motemap.localization.priors import Priors

ON_A_LINE = 0.03  # points whose RMS breadth is below this share of their length
OUTSIDE = 0.2  # the share of the map's breadth by which its image must overhang the bounds to be ruled out


def on_a_line(points: Floats) -> bool:
    """Or on a plane, for (n, 3) points."""
    extents = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return len(extents) < points.shape[1] or bool(extents[-1] < ON_A_LINE * extents[0])


class Mirror(NamedTuple):
    """The plane through `origin` (3,) with the unit `normal` (3,)."""

    origin: Floats
    normal: Floats

    @classmethod
    def of(cls, priors: Priors, in_space: bool) -> Self | None:
        """Upright through the surveyed line, or level through anchors of one height if heights are asked for."""
        known = priors.points[priors.surveyed]
        centre = known.mean(axis=0)
        if on_a_line(known[:, :2]):
            along = np.linalg.svd(known[:, :2] - centre[:2], full_matrices=False)[2][0]
            along *= np.sign(along[np.abs(along).argmax()])
            return cls(centre, np.array([-along[1], along[0], 0]))
        return cls(centre, np.array([0, 0, 1.0])) if in_space and not np.ptp(known[:, 2]) else None

    def distance(self, points: Floats) -> Floats:
        """Signed."""
        return (points - self.origin[: points.shape[1]]) @ self.normal[: points.shape[1]]

    def image(self, points: Floats) -> Floats:
        return points - 2 * np.outer(self.distance(points), self.normal[: points.shape[1]])

    def preferred_side(self, points: Floats, bounds: Bounds | None) -> Floats:
        """The map or its image: the one that keeps within the bounds, and otherwise always the same."""
        sides = points, self.image(points)
        return min(sides, key=lambda side: (_overhang(side, bounds), -self.distance(side).sum()))

    def ruled_out(self, points: Floats, bounds: Bounds | None) -> bool:
        excess = _overhang(self.image(points), bounds) - _overhang(points, bounds)
        return bool(excess > OUTSIDE * np.abs(self.distance(points)).mean())

    def with_pivot(self, priors: Priors, points: Floats) -> Priors:
        """The survey plus the node of `points` farthest from the mirror, since the graph network picks no side."""
        pivot = np.argmax(np.abs(self.distance(points)) * ~priors.surveyed)
        known, radius95 = priors.points.copy(), priors.radius95.copy()
        if not priors.surveyed[pivot]:
            known[pivot], radius95[pivot] = np.r_[points[pivot], self.origin[points.shape[1] :]], 0
        return priors._replace(points=known, radius95=radius95)


def _overhang(points: Floats, bounds: Bounds | None) -> float:
    flat = points[:, :2]
    return float(np.linalg.norm(flat - flat.clip(bounds[:2], bounds[2:]), axis=1).mean()) if bounds else 0.0
