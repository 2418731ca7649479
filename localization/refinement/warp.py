"""Bend a radio map through its anchors: walls distort it smoothly, so an anchor's error is shared by those near it."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from motemap.localization.links import Floats, Indices

# Over the map's RMS radius: the usual size of each part of the distortion, and the width of a bend.
SHIFT, STRETCH, BEND, SCATTER, WIDTH = 0.3, 0.1, 0.15, 0.05, 1.0


class Warped(NamedTuple):
    points: Floats
    variance: Floats  # per node, summed over x and y


def kernel(points: Floats, among: Indices, roughness: float) -> Floats:
    """The covariance of the distortion, between every node and the nodes `among`."""
    flat = points[:, :2] - points[:, :2].mean(axis=0)
    size2 = np.sum(flat**2) / len(flat)
    bend = np.exp(cdist(flat, flat[among], "sqeuclidean") / (-2 * WIDTH**2 * size2))
    covariance = STRETCH**2 * flat @ flat[among].T + size2 * BEND**2 * bend + size2 * SHIFT**2
    covariance[among, np.arange(len(among))] += size2 * SCATTER**2
    return np.asarray(roughness**2 * covariance)


def _own_variance(points: Floats, roughness: float) -> Floats:
    remoteness = np.sum((points[:, :2] - points[:, :2].mean(axis=0)) ** 2, axis=1)
    return np.asarray(roughness**2 * (STRETCH**2 * remoteness + remoteness.mean() * (BEND**2 + SHIFT**2 + SCATTER**2)))


def warp(points: Floats, variance: Floats, anchors: Indices, known: Floats, roughness: float) -> Warped:
    """`points` are in the frame of `known` already, each with its own `variance`."""
    towards = kernel(points, anchors, roughness)
    weights = np.linalg.solve(towards[anchors] + np.diag(variance[anchors] + 1e-12), towards.T).T
    moved = points.copy()
    moved[:, :2] += weights @ (known - points[anchors])[:, :2]
    return Warped(moved, np.maximum(_own_variance(points, roughness) - np.sum(weights * towards, axis=1), 0))
