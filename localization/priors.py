"""What is known of each node's place before the radio is asked."""

from typing import NamedTuple

import numpy as np

from motemap.localization.links import Floats, Indices, Mask

RADIUS95_SD = 2.45  # radius95 over the standard deviation per axis, for a round Gaussian in the plane
RADIUS95_RMS = 1.8  # radius95 over the RMS error, for errors that are normal and not quite round


class Priors(NamedTuple):
    """For n nodes."""

    points: Floats  # (n, 3) metres, with z = 0 on a flat site or one with floors; NaN where nothing was surveyed
    radius95: Floats  # (n,) 0 for an anchor, inf where nothing was surveyed
    floor: Floats  # (n,) counted from the lowest, NaN where it is not known

    @property
    def surveyed(self) -> Mask:
        """Anchors and rough positions."""
        return np.isfinite(self.radius95)

    @property
    def anchors(self) -> Mask:
        return self.radius95 == 0

    @property
    def rough(self) -> Mask:
        return self.surveyed & ~self.anchors

    def of(self, nodes: Indices) -> "Priors":
        return Priors(self.points[nodes], self.radius95[nodes], self.floor[nodes])

    def without(self, nodes: Mask) -> "Priors":
        """As if these nodes had not been surveyed."""
        points, floor = np.where(nodes[:, None], np.nan, self.points), np.where(nodes, np.nan, self.floor)
        return Priors(points, np.where(nodes, np.inf, self.radius95), floor)

    def with_rough(self, other: "Priors") -> "Priors":
        """With the rough positions of the other."""
        rough = other.rough
        points, floor = np.where(rough[:, None], other.points, self.points), np.where(rough, other.floor, self.floor)
        return Priors(points, np.where(rough, other.radius95, self.radius95), floor)
