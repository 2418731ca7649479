"""Equation 7 of the LE-KSPP paper for many nodes at once: least |s|_1 subject to sum(s) = 1 and s'Gs <= tolerance.

Weights that sum to 1 have an l1 norm of 1 plus twice their negative part, so only that part costs anything. Starting
from the closest fit, a price on it is raised. The weights move along a straight line until one of them reaches or
leaves zero, and that path is followed exactly, corner by corner, until the tolerance is used up. If no negative weight
is left by then, the program has ties, and the end of the path is the closest fit among them.
"""

import numpy as np

from motemap.localization.links import Floats, Indices, Mask


def sparse_weights(gram: Floats, allowed: Mask, slack: float) -> Floats:
    """Weights (n, k) on the `allowed` candidates, for positive definite `gram` (n, k, k).

    Each node's tolerance is `slack` times the least that it could meet, so that every program is feasible.
    """
    pairs = allowed[:, :, None] & allowed[:, None, :]
    inverse = np.linalg.inv(np.where(pairs, gram, np.eye(allowed.shape[1]))) * pairs
    closest = 1 / inverse.sum(axis=(1, 2))
    weights: Floats = inverse.sum(axis=2) * closest[:, None]
    rows, signs = np.arange(len(gram)), np.sign(weights)
    for _ in range(10 * allowed.shape[1]):  # a guard against rounding; every stop on the path meets the constraints
        path, gradient, residual = _segment(gram, inverse, signs)
        corner, column, sign = _next_corner(path, gradient, signs, allowed[rows])
        used_up = np.sqrt(np.maximum(slack * closest[rows] - residual[0], 0) / np.maximum(residual[1], 1e-100))
        weights[rows] = path[0] + np.minimum(corner, used_up)[:, None] * path[1]
        signs[np.arange(len(rows)), column] = sign
        going = corner < used_up
        if not going.any():
            break
        rows, gram, inverse, signs = rows[going], gram[going], inverse[going], signs[going]
        _pivot(gram, inverse, column[going], sign[going] != 0)
    return weights


def _segment(gram: Floats, inverse: Floats, signs: Floats) -> tuple[Floats, Floats, Floats]:
    """Weights, gradient and residual while `signs` hold, each as its value at price 0 and its slope.

    `inverse` is that of `gram` among the weights that are not zero. The residual's slope is against the price squared.
    """
    negative = signs < 0
    even, priced = np.moveaxis(np.stack([np.ones(signs.shape), negative], axis=1) @ inverse, 1, 0)
    multiplier = np.stack([np.ones(len(gram)), -priced.sum(axis=1)])[..., None] / even.sum(axis=1, keepdims=True)
    path = even * multiplier
    path[1] += priced
    pushed = np.moveaxis(np.moveaxis(path, 0, 1) @ gram, 1, 0)
    return path, pushed - multiplier, np.einsum("tnk,tnk->tn", path, pushed)


def _next_corner(path: Floats, gradient: Floats, signs: Floats, allowed: Mask) -> tuple[Floats, Indices, Floats]:
    """The price at which a weight next changes sign, its column, and its new sign.

    A weight rests at zero while its gradient lies between 0 and the price.
    """
    resting = allowed & (signs == 0)
    headroom = np.stack([-gradient[0], 1 - gradient[1]])
    margin, slope = np.concatenate([path * signs, gradient * resting, headroom * resting], axis=2)
    prices = np.divide(margin, -slope, out=np.full(margin.shape, np.inf), where=slope < -1e-10)
    first = prices.argmin(axis=1)
    change, column = np.divmod(first, signs.shape[1])
    return prices[np.arange(len(first)), first], column, np.array([0.0, 1.0, -1.0])[change]


def _pivot(gram: Floats, inverse: Floats, column: Indices, joins: Mask) -> None:
    """Update `inverse` in place for the one weight per node that leaves zero (`joins`) or reaches it."""
    at = np.arange(len(gram)), column
    border = (inverse @ gram[at][..., None])[..., 0]
    border[at] = -1
    vector = np.where(joins[:, None], border, inverse[at])
    divisor = -np.where(joins, np.einsum("nk,nk->n", border, gram[at]), inverse[at][at])
    inverse += np.einsum("nj,nk->njk", vector / divisor[:, None], vector)
