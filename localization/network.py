"""One connected piece of a site, in the form that every method starts from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from motemap.localization.links import Floats, Indices, Mask


@dataclass(frozen=True)
class Network:
    """A connected graph of n nodes, and those of them whose position is known."""

    level: Floats  # (n, n) symmetric: dB pooled over direction and channel, NaN for a silent pair and the diagonal
    ranges: Floats  # (n, n) symmetric: metres if `metric`, else right only up to scale; 0 for a silent pair
    anchors: Indices  # (m,) may be empty
    known: Floats  # (m, dimensions)
    metric: bool = False
    readings: Floats | float = 1.0  # (n, n) symmetric: how many readings each level is the mean of
    transmits: Mask | bool = True  # (n,) whether anyone has heard the node
    weakest: Floats | float = -np.inf  # (n,) the lowest level that the node reports; infinite if it never listens

    def __len__(self) -> int:
        return len(self.level)

    @property
    def dimensions(self) -> int:
        return int(self.known.shape[1])

    @cached_property
    def heard(self) -> Mask:
        return ~np.isnan(self.level)

    @property
    def has_frame(self) -> bool:
        """Whether the anchors set the map's scale and direction, if not its handedness."""
        return len(np.unique(self.known, axis=0)) > 1

    def without_anchors(self, nodes: Iterable[int]) -> Self:
        kept = ~np.isin(self.anchors, list(nodes))
        return replace(self, anchors=self.anchors[kept], known=self.known[kept])
