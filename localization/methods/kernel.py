"""The Gaussian kernel of the nodes' RSSI profiles, which LE-KSPP and LE-KLPP share.

The profiles p_i have unit length, so with the overlap o_ij = p_i . p_j and the width w,

    |p_i - p_j|^2 = 2 - 2 o_ij
    K_ij = exp(-|p_i - p_j|^2 / (2 w^2)) = exp(-1 / w^2) (1 + E_ij),   E_ij = expm1(o_ij / w^2).

The methods cancel both constants, and would lose digits to the 1. So they work with the excess E, which is 0 between
nodes that share no neighbour.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from motemap.localization.links import Floats, Indices, Mask
from motemap.localization.methods.blocks import InnerProducts, row_blocks, smallest
from motemap.localization.methods.spectral import unfold
from motemap.localization.network import Network

WIDTH = 50  # times the mean distance between profiles, as in the paper
ROWS_SAMPLED = 64  # for that mean
FEWEST_CANDIDATES = 6


class NearestNodes(NamedTuple):
    """The k nodes most like each node, those that it hears first."""

    others: Indices  # (n, k)
    distances: Floats  # (n, k) between the profiles
    allowed: Mask  # (n, k) those it hears, or else the first few


class Kernel:
    def __init__(self, network: Network) -> None:
        self.network = network
        self._overlap = InnerProducts(profiles(network))
        sample = slice(None, None, 1 + len(network) // ROWS_SAMPLED)
        self._width = WIDTH * _distances(self._overlap.rows(sample)).mean()

    def excess_products(self, nodes: Indices) -> Floats:
        """The inner products (b, b) of these b nodes' rows of E."""
        excess = np.expm1(self._overlap.compact_rows(nodes) / self._width**2)
        return np.asarray(excess @ excess.T)

    def candidates(self, count: int) -> NearestNodes:
        n = len(self.network)
        count, links = min(count, n - 1), self.network.matrix(np.ones(len(self.network.first)))
        others, cost = np.empty((n, count), np.intp), np.empty((n, count))
        for block in row_blocks(n, n):
            # An overlap lies in [0, 1], so a bonus of 2 ranks the nodes heard before all others.
            costs = -self._overlap.rows(block)
            costs[links[block].tocoo().coords] -= 2
            np.fill_diagonal(costs[:, block], np.inf)
            others[block] = smallest(costs, count)
            cost[block] = np.take_along_axis(costs, others[block], axis=1)
        heard = cost <= -2
        return NearestNodes(others, _distances(-cost - 2 * heard), heard | (np.arange(count) < FEWEST_CANDIDATES))

    def unfold(self, form: csr_array) -> Floats:
        """The map that keeps linked nodes as far apart as their profiles, scaled to the units of the ranges."""
        lengths = _distances(self._overlap.on_links(self.network))
        return np.asarray(unfold(form, self.network, lengths) * self.network.ranges.mean() / lengths.mean())


def profiles(network: Network) -> csr_array:
    """(n, n) with a unit row per node: decibels above a floor, and 0 for silence. A node hears itself best of all."""
    level = network.level
    above = network.matrix(np.maximum(level - np.quantile(level, 0.02), 0) + 2 * level.std() + 1e-6)
    above += diags_array(1.5 * above.max(axis=1).toarray().ravel())
    return (diags_array(above.power(2).sum(axis=1) ** -0.5) @ above).tocsr()


def _distances(overlap: Floats) -> Floats:
    return np.sqrt(np.maximum(2 - 2 * overlap, 1e-12))
