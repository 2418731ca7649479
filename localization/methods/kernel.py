"""The Gaussian kernel of the nodes' RSSI profiles, which LE-KSPP and LE-KLPP share."""

import numpy as np
from scipy.sparse import csr_array

from motemap.localization.links import Floats, Indices, Mask
from motemap.localization.methods.graph import smallest, sparse
from motemap.localization.methods.spectral import unfold
from motemap.localization.network import Network

WIDTH = 50  # times the mean distance between profiles, as in the paper
FEWEST_CANDIDATES = 6


class Kernel:
    def __init__(self, network: Network) -> None:
        self.network = network
        overlap = inner_products(profiles(network))
        self.distances: Floats = np.sqrt(np.maximum(2 - 2 * overlap, 1e-12))
        width = WIDTH * self.distances.mean()
        # Between unit vectors K = a (1 + excess). The methods cancel the constant, and would lose digits to it.
        self.excess: Floats = np.expm1(overlap / width**2)

    def candidates(self, count: int) -> tuple[Indices, Mask]:
        """Each node's `count` most alike, and which of them it may use: those it hears, or else the first few."""
        heard = self.network.heard
        unlike = self.distances + 2 * ~heard
        np.fill_diagonal(unlike, np.inf)
        others = smallest(unlike, min(count, len(heard) - 1))
        return others, np.take_along_axis(heard, others, axis=1) | (np.arange(others.shape[1]) < FEWEST_CANDIDATES)

    def unfold(self, form: csr_array) -> Floats:
        """The map that keeps linked nodes as far apart as their profiles, scaled to the units of the ranges."""
        heard = self.network.heard
        points = unfold(form, self.network, self.distances)
        return np.asarray(points * self.network.ranges[heard].mean() / self.distances[heard].mean())


def profiles(network: Network) -> Floats:
    """A unit row per node: decibels above a floor, and 0 for silence. A node hears itself best of all."""
    level = network.level[network.heard]
    above = np.zeros(network.level.shape)
    above[network.heard] = np.maximum(level - np.quantile(level, 0.02), 0) + 2 * level.std() + 1e-6
    np.fill_diagonal(above, 1.5 * above.max(axis=1))
    above /= np.sqrt(np.einsum("ij,ij->i", above, above))[:, None]
    return above


def inner_products(rows: Floats) -> Floats:
    """`rows @ rows.T`, without the cubic cost where the rows are mostly zero."""
    if np.count_nonzero(rows != 0) > 0.07 * rows.size:
        return rows @ rows.T
    entries = sparse(rows)
    return np.asarray((entries @ entries.T).toarray())


def weight_matrix(others: Indices, weights: Floats) -> csr_array:
    """A square matrix with each node's `weights` in its columns `others`."""
    n, k = others.shape
    return csr_array((weights.ravel(), (np.repeat(np.arange(n), k), others.ravel())), shape=(n, n))
