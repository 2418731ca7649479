"""Equation 7 of the LE-KSPP paper for many nodes at once: least |s|_1 subject to sum(s) = 1 and s'Gs <= tolerance.

Weights that sum to 1 have an l1 norm of 1 plus twice their negative part, so a solution also minimizes

    s'Gs / 2 + penalty * sum_k max(-s_k, 0)   subject to sum(s) = 1

for some penalty. As in the lasso's homotopy method, s is piecewise linear in the penalty, with a breakpoint wherever a
weight reaches or leaves zero. That path is followed exactly, from the closest fit until s'Gs meets the tolerance. If no
negative weight is left by then, the program has ties, and the end of the path is the closest fit among them.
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
        at_breakpoint, column, sign = _next_breakpoint(path, gradient, signs, allowed[rows])
        at_tolerance = np.sqrt(np.maximum(slack * closest[rows] - residual[0], 0) / np.maximum(residual[1], 1e-100))
        weights[rows] = path[0] + np.minimum(at_breakpoint, at_tolerance)[:, None] * path[1]
        signs[np.arange(len(rows)), column] = sign
        unfinished = at_breakpoint < at_tolerance
        if not unfinished.any():
            break
        rows, gram, inverse, signs = rows[unfinished], gram[unfinished], inverse[unfinished], signs[unfinished]
        _pivot(gram, inverse, column[unfinished], sign[unfinished] != 0)
    return weights


def _segment(gram: Floats, inverse: Floats, signs: Floats) -> tuple[Floats, Floats, Floats]:
    """Weights (2, n, k), gradient (2, n, k) and residual (2, n) while `signs` hold, as value at penalty 0 and slope.

    `inverse` is that of `gram` among the nonzero weights. The residual's slope is against the penalty squared.
    """
    negative = signs < 0
    even, signed = np.moveaxis(np.stack([np.ones(signs.shape), negative], axis=1) @ inverse, 1, 0)
    multiplier = np.stack([np.ones(len(gram)), -signed.sum(axis=1)])[..., None] / even.sum(axis=1, keepdims=True)
    path = even * multiplier
    path[1] += signed
    product = np.moveaxis(np.moveaxis(path, 0, 1) @ gram, 1, 0)
    return path, product - multiplier, np.einsum("tnk,tnk->tn", path, product)


def _next_breakpoint(path: Floats, gradient: Floats, signs: Floats, allowed: Mask) -> tuple[Floats, Indices, Floats]:
    """The penalty at which a weight next changes sign, its column, and its new sign.

    A weight stays at zero while its gradient lies between 0 and the penalty.
    """
    inactive = allowed & (signs == 0)
    upper_margin = np.stack([-gradient[0], 1 - gradient[1]])
    margin, slope = np.concatenate([path * signs, gradient * inactive, upper_margin * inactive], axis=2)
    penalties = np.divide(margin, -slope, out=np.full(margin.shape, np.inf), where=slope < -1e-10)
    first = penalties.argmin(axis=1)
    change, column = np.divmod(first, signs.shape[1])
    return penalties[np.arange(len(first)), first], column, np.array([0.0, 1.0, -1.0])[change]


def _pivot(gram: Floats, inverse: Floats, column: Indices, joins: Mask) -> None:
    """Update `inverse` in place for the one weight per node that leaves zero (`joins`) or reaches it."""
    at = np.arange(len(gram)), column
    border = (inverse @ gram[at][..., None])[..., 0]
    border[at] = -1
    vector = np.where(joins[:, None], border, inverse[at])
    divisor = -np.where(joins, np.einsum("nk,nk->n", border, gram[at]), inverse[at][at])
    inverse += np.einsum("nj,nk->njk", vector / divisor[:, None], vector)
