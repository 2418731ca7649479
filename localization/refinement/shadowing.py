"""Shadowing that links with nearby ends share: how much of it a site has, and a smooth field that absorbs it."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from motemap.localization.refinement.evidence import Evidence
from motemap.localization.refinement.pairs import Array, Pairs, squared

FIELD_VARIANCE = 0.1  # over that of the noise
FIELD_WIDTH = 0.25  # over the mean length of a link
FIELD_RANK = 80
LANDMARKS = 200
NEIGHBOURS = 3


def roughness(links: int, correlation: float = 0.0, range_error: float = 1.0) -> float:
    """From 0, where the textbook model holds, to 1, as on most real sites.

    Few links cannot show that the model holds. Ranges that agree to a few percent do show it.
    """
    doubt = (max(correlation, 0) + 1.7 / np.sqrt(links) - 0.042) / 0.03
    return float(np.clip(doubt, 0, 1) * np.clip(range_error / 0.06 - 1, 0, 1))


def correlation(pairs: Pairs, points: Array, by_level: Array) -> float:
    """How alike a node's errors are towards two others that stand side by side."""
    n = points.shape[1]
    errors = _symmetric(pairs, by_level, n)
    beside = KDTree(points.T).query(points.T, range(2, min(NEIGHBOURS + 2, n + 1)))[1].T
    products = [errors * errors[other] for other in beside]
    return float(sum(p.sum() for p in products) / (1e-9 + np.pi / 2 * sum(np.abs(p).sum() for p in products)))


class Field:
    """A Gaussian process over pairs with covariance C x C, which is diagonal in the eigenvectors of the kernel C."""

    def __init__(self, nodes: int, roughness: float) -> None:
        self._variance = FIELD_VARIANCE * roughness
        self._db = np.zeros((nodes, nodes), np.float32)

    def follow(self, evidence: Evidence, points: Array) -> None:
        """Rebuild the kernel on this map, through landmarks so that the cost stays low on large sites."""
        width = FIELD_WIDTH * np.sqrt(squared(evidence.links.offsets(points))).mean()
        stride = -(-evidence.nodes // LANDMARKS)
        kernel = 1 / (1 + cdist(points.T, points.T[::stride], "sqeuclidean") / width**2)
        values, vectors = np.linalg.eigh(kernel[::stride])
        features = kernel @ (vectors / np.sqrt(np.maximum(values, 1e-3)))[:, -FIELD_RANK:]
        values, vectors = np.linalg.eigh(features.T @ features)
        self._basis = (features @ vectors / np.sqrt(np.maximum(values, 1e-6))).astype(np.float32)
        signal = self._variance * np.outer(values, values)
        self._kept = (signal / (signal + 1)).astype(np.float32)

    def learn(self, pairs: Pairs, unexplained_db: Array) -> None:
        """One step of expectation-maximization, in which pairs without data keep their value."""
        seen = self._db + _symmetric(pairs, unexplained_db, len(self._db))
        self._db = self._basis @ (self._kept * (self._basis.T @ seen @ self._basis)) @ self._basis.T

    def at(self, pairs: Pairs) -> Array:
        return self._db.ravel().take(pairs.first * len(self._db) + pairs.second)


def _symmetric(pairs: Pairs, values: Array, nodes: int) -> Array:
    matrix = np.zeros((nodes, nodes), np.float32)
    matrix[pairs.first, pairs.second] = matrix[pairs.second, pairs.first] = values
    return matrix
