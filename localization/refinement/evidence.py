"""What a network says about each pair: heard at some level, silent, or nothing."""

import numpy as np

from localization.network import Network
from localization.refinement.pairs import Array, Pairs, within

CLIPPED_DB = 1.0  # a radio reports anything weaker than its floor as the floor
FEWEST_CLEAR_LINKS = 4
NOISE_SHARE = 0.5  # the variance of one reading about its link's mean, over that of shadowing


class Evidence:
    def __init__(self, network: Network) -> None:
        self.nodes = len(network)
        self.floor = float(np.nanmin(network.level))
        self.has_levels = bool(np.nanmax(network.level) > self.floor)
        heard = network.heard
        if self._is_clipped(network):
            # A clipped level says what silence says: the link is at the floor or below it.
            self.floor += CLIPPED_DB
            clear = network.level > self.floor
            needy = clear.sum(axis=0) < FEWEST_CLEAR_LINKS
            heard = clear | heard & (needy | needy[:, None])
        first, second = np.nonzero(np.triu(heard))
        self.links = Pairs(first, second, self.nodes)
        self.level = network.level[first, second].astype(np.float32)
        readings = np.broadcast_to(network.readings, heard.shape)[first, second]
        self.precision = ((1 + NOISE_SHARE / readings) ** -0.5).astype(np.float32)
        could_hear = np.outer(np.broadcast_to(network.transmits, self.nodes), network.listens)
        self._silent = (could_hear | could_hear.T) & ~heard & ~np.eye(self.nodes, dtype=bool)
        self.has_silence = bool(self._silent.any())

    def pairs(self, points: Array, reach: float) -> Pairs:
        """The links, followed by the silent pairs that are closer than `reach`."""
        if not self.has_silence:
            return self.links
        first, second = within(points, reach)
        silent = self._silent[first, second]
        return Pairs(
            np.append(self.links.first, first[silent]), np.append(self.links.second, second[silent]), self.nodes
        )

    def _is_clipped(self, network: Network) -> bool:
        above = (network.level[network.heard] - self.floor) / CLIPPED_DB
        lowest, next_lowest = np.sum(above <= 1), np.sum((above > 1) & (above <= 3)) / 2
        return self.has_levels and bool(1.5 * next_lowest + 10 < lowest < 0.7 * len(above))
