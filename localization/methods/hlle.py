"""Hessian LLE: the coordinates are the functions that do not bend within any neighbourhood."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from motemap.localization.alignment import affine
from motemap.localization.links import Floats, Indices
from motemap.localization.methods.graph import neighbourhoods
from motemap.localization.methods.kernel import inner_products
from motemap.localization.methods.scaling import principal_axes
from motemap.localization.methods.spectral import require_nodes, unfold
from motemap.localization.network import Network

ALIGN = affine
NEIGHBOURHOOD = 20
REMAINDER = 0.5  # the Hessian alone leaves rough functions free, and on noisy ranges the map collapses into them


def embed(network: Network) -> Floats:
    if not np.ptp(network.ranges[network.heard]):
        network = replace(network, ranges=_overlap_ranges(network))
    return unfold(bending_form(network), network, network.ranges)


def bending_form(network: Network) -> csr_array:
    d = network.dimensions
    terms = (d + 1) * (d + 2) // 2
    require_nodes(network, terms + 1)
    members, paths = neighbourhoods(network, max(terms + 1, min(NEIGHBOURHOOD, len(network) // 2)))
    return hessian_form(members, principal_axes(paths, d)[0], REMAINDER)


def hessian_form(members: Indices, tangents: Floats, remainder: float) -> csr_array:
    """The squared Hessian, summed over neighbourhoods `members` (n, k) with coordinates `tangents` (n, k, d).

    What no quadratic explains is added with the weight `remainder`: 0 in the paper, and 1 in scikit-learn.
    """
    n, k, d = tangents.shape
    first, second = np.triu_indices(d)
    polynomials = np.concatenate([np.ones((n, k, 1)), tangents, tangents[..., first] * tangents[..., second]], axis=2)
    basis = np.linalg.qr(polynomials)[0]
    hessian = basis[..., d + 1 :]
    blocks = hessian @ hessian.mT + remainder * (np.eye(k) - basis @ basis.mT)
    rows, columns = np.repeat(members, k, axis=1), np.tile(members, k)
    return csr_array((blocks.ravel(), (rows.ravel(), columns.ravel())), shape=(n, n))


def _overlap_ranges(network: Network) -> Floats:
    """Lengths for bare links, among which none is nearest: the more neighbours two nodes share, the closer they are."""
    shared = inner_products(network.heard + np.eye(len(network)))
    lengths = network.heard * (1.1 - 2 * shared / np.add.outer(shared.diagonal(), shared.diagonal()))
    return np.asarray(lengths * network.ranges.sum() / lengths.sum())
