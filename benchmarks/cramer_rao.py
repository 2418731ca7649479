"""The least error that an unbiased estimator can have, from the levels of the links heard."""

import numpy as np

from motemap.localization.links import Floats, Indices, Mask


def cramer_rao(points: Floats, heard: Mask, anchors: Indices, shadowing_db: float, exponent: float) -> Floats:
    """Each node's RMS error in metres: 0 for an anchor, and infinite where the links leave it free to move.

    `heard` is symmetric, and each pair in it is one measurement with independent log-normal shadowing.
    """
    n, d = points.shape
    node, other = np.nonzero(heard)
    offset = points[node] - points[other]
    slope = 10 * exponent / np.log(10) / shadowing_db * offset / np.sum(offset**2, axis=1, keepdims=True)
    blocks = np.zeros((n, n, d, d))
    blocks[node, other] = -slope[:, :, None] * slope[:, None, :]
    blocks[np.arange(n), np.arange(n)] = -blocks.sum(axis=1)
    free = np.setdiff1d(np.arange(n), anchors)
    fisher = blocks[np.ix_(free, free)].transpose(0, 2, 1, 3).reshape(len(free) * d, len(free) * d)
    # A prior far wider than the site makes the matrix invertible; a variance on its scale means no information.
    vague = 1e8 * np.sum(np.ptp(points, axis=0) ** 2)
    variance = np.linalg.inv(fisher + np.eye(len(fisher)) / vague).diagonal().reshape(-1, d).sum(axis=1)
    bound = np.zeros(n)
    bound[free] = np.sqrt(np.where(variance < 1e-6 * vague, variance, np.inf))
    return bound
