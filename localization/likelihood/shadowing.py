"""How much of their shadowing the links have in common. The likelihood takes them to be independent."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import erfcx

from motemap.localization.links import Floats
from motemap.localization.network import Network

BESIDE = 2  # the nearest nodes, which count as standing beside a node
CLUSTER = (BESIDE + 1) ** 2  # links between two such groups
LEAST_WORTH = 0.6  # with less, the prior on the layout shrinks the map


def shared_shadowing(network: Network, points: Floats, expected: Floats, noise: float) -> float:
    """The correlation of the residuals from one node to two others that stand side by side: 0 if the model holds.

    `expected` (e,) are the model's levels. A link is heard only above a threshold that lies a noises above that, so
    its residual has the mean phi(a) / (1 - Phi(a)), which is taken off. For independent normals E|uv| = 2 / pi.
    """
    cut = np.clip((network.hearing_threshold(network.first, network.second) - expected) / noise, -8, 8)
    residuals = (network.level - expected) / noise - np.sqrt(2 / np.pi) / erfcx(cut / np.sqrt(2))
    matrix = network.matrix(network.has_level * residuals)
    beside = KDTree(points).query(points, 1 + BESIDE)[1][:, 1:] % len(points)
    products = np.concatenate([matrix.multiply(matrix[others]).data for others in beside.T])
    return float(products.sum() / (np.pi / 2 * np.abs(products).sum() + 10))


def level_worth(correlation: float) -> float:
    """What a level counts for, beside an independent one: 1 over Kish's design effect."""
    return max(1 / (1 + (CLUSTER - 1) * max(correlation, 0)), LEAST_WORTH)
