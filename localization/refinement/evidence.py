"""What a network says about each pair: heard at some level, silent, or nothing."""

import numpy as np

from motemap.localization.links import Floats
from motemap.localization.network import Network
from motemap.localization.refinement.pairs import Array, Pairs, within

CLIPPED_DB = 1.0  # a radio reports anything weaker than its floor as the floor
FEWEST_CLEAR_LINKS = 4
NOISE_SHARE = 0.5  # the variance of one reading about its link's mean, over that of shadowing


class Evidence:
    def __init__(self, network: Network) -> None:
        self.nodes = len(network)
        self.floor = float(np.nanmin(network.level))
        self.has_levels = bool(np.nanmax(network.level) > self.floor)
        heard = network.heard
        if (clipped := _clipped_at(network.level[heard])) is not None:
            # A clipped level says what silence says: the link is at the floor or below it.
            self.floor = clipped + CLIPPED_DB
            clear = network.level > self.floor
            needy = clear.sum(axis=0) < FEWEST_CLEAR_LINKS
            heard = clear | heard & (needy | needy[:, None])
        first, second = np.nonzero(np.triu(heard))
        self.links = Pairs(first, second, self.nodes)
        self.level = network.level[first, second].astype(np.float32)
        readings = np.broadcast_to(network.readings, heard.shape)[first, second]
        self.precision = ((1 + NOISE_SHARE / readings) ** -0.5).astype(np.float32)
        # A node may be deafer than the rest, or report only its best neighbours, so each has a floor of its own.
        self._transmits = np.broadcast_to(network.transmits, self.nodes)
        self._floors = np.broadcast_to(np.maximum(network.weakest, self.floor), self.nodes).astype(np.float32)
        could_hear = np.outer(self._transmits, np.isfinite(self._floors))
        self._silent = (could_hear | could_hear.T) & ~heard & ~np.eye(self.nodes, dtype=bool)
        self.has_silence = bool(self._silent.any())

    def pairs(self, points: Array, reach: float) -> tuple[Pairs, Array]:
        """The links followed by the silent pairs within `reach`, and the level that each of those stayed below."""
        if not self.has_silence:
            return self.links, self.level[:0]
        first, second = within(points, reach)
        silent = self._silent[first, second]
        first, second = first[silent], second[silent]
        ways = [
            np.where(self._transmits[tx], self._floors[rx], np.inf) for tx, rx in ((first, second), (second, first))
        ]
        pairs = Pairs(np.append(self.links.first, first), np.append(self.links.second, second), self.nodes)
        return pairs, np.minimum(*ways)


def _clipped_at(levels: Floats) -> float | None:
    """The level at which the weakest links pile up, if they do. A few stray ones below it change nothing."""
    floor = float(np.quantile(levels, 0.01, method="lower"))
    above = (levels - floor) / CLIPPED_DB
    lowest, next_lowest = np.sum(above <= 1), np.sum((above > 1) & (above <= 3)) / 2
    return floor if 1.5 * (next_lowest + 0.01 * len(levels)) + 10 < lowest < 0.7 * len(levels) else None
