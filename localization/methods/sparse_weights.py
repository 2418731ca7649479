"""Equation 7 of the LE-KSPP paper for many nodes at once: least |s|_1 subject to sum(s) = 1 and s'Gs <= tolerance.

Weights that sum to 1 have an l1 norm of 1 plus twice their negative part, so only that part costs anything. Starting
from the closest fit, a price on it is raised. The weights move along a straight line until one of them reaches or
leaves zero, and that path is followed exactly, corner by corner, until the tolerance is used up. If no negative weight
is left by then, the program has ties, and the end of the path is the closest fit among them.
"""

import numpy as np

from localization.links import Floats, Indices, Mask


def closest_fit(gram: Floats, allowed: Mask) -> Floats:
    """The least residual s'Gs per node, below which no tolerance can be met."""
    return np.asarray(1 / _solve(gram, allowed, np.ones((*allowed.shape, 1))).sum(axis=(1, 2)))


def sparse_weights(gram: Floats, allowed: Mask, tolerance: Floats) -> Floats:
    """Weights (n, k) on the `allowed` candidates, from positive definite `gram` (n, k, k) and `tolerance` (n,)."""
    weights = _segment(gram, allowed.astype(float))[0][..., 0]
    signs = np.sign(weights)
    rows = np.flatnonzero((signs < 0).any(axis=1))
    for _ in range(10 * allowed.shape[1]):  # a guard against rounding; every stop on the path meets the constraints
        if not len(rows):
            break
        path, gradient, residual = _segment(gram[rows], signs[rows])
        corner, column, sign = _next_corner(path, gradient, signs[rows], allowed[rows])
        used_up = np.sqrt(np.maximum(tolerance[rows] - residual[:, 0], 0) / np.maximum(residual[:, 1], 1e-300))
        price = np.where((signs[rows] < 0).any(axis=1), np.minimum(corner, used_up), 0)
        weights[rows] = path[..., 0] + price[:, None] * path[..., 1]
        signs[rows, column] = sign
        rows = rows[corner < used_up]
    return weights


def _solve(gram: Floats, active: Mask, right: Floats) -> Floats:
    within = np.where(active[:, :, None] & active[:, None, :], gram, np.eye(active.shape[1]))
    return np.asarray(np.linalg.solve(within, right * active[..., None]), dtype=float)


def _segment(gram: Floats, signs: Floats) -> tuple[Floats, Floats, Floats]:
    """Weights, gradient and residual while `signs` hold. The last axis holds the value at price 0, then the slope.

    The residual's slope is against the square of the price.
    """
    negative = signs < 0
    path = _solve(gram, signs != 0, np.stack([np.ones(signs.shape), negative], axis=-1))
    total = path.sum(axis=1, keepdims=True)
    multiplier = np.concatenate([1 / total[..., :1], -total[..., 1:] / total[..., :1]], axis=-1)
    path = path[..., :1] * multiplier + path * [0, 1]
    pushed = gram @ path
    return path, pushed - multiplier, np.sum(path * pushed, axis=1)


def _next_corner(path: Floats, gradient: Floats, signs: Floats, allowed: Mask) -> tuple[Floats, Indices, Floats]:
    """The price at which a weight next changes sign, its column, and its new sign.

    A weight stays at zero while its gradient lies between 0 and the price.
    """
    resting = (allowed & (signs == 0))[..., None]
    margins = np.stack([path * signs[..., None], gradient * resting, ([0, 1] - gradient) * resting], axis=1)
    margin, slope = margins.reshape(len(signs), -1, 2).transpose(2, 0, 1)
    prices = np.divide(margin, -slope, out=np.full(margin.shape, np.inf), where=slope < -1e-11)
    change, column = np.divmod(prices.argmin(axis=1), signs.shape[1])
    return prices.min(axis=1), column, np.array([0.0, 1.0, -1.0])[change]
