"""LE-KSPP: rebuild each node's kernel column from a few others, and find the map that the same weights rebuild."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from motemap.localization.alignment import affine
from motemap.localization.links import Floats, Indices, Mask
from motemap.localization.methods.kernel import Kernel, inner_products, weight_matrix
from motemap.localization.methods.sparse_weights import sparse_weights
from motemap.localization.methods.spectral import require_nodes
from motemap.localization.network import Network

ALIGN = affine
CANDIDATES = 20
RIDGE = 0.1  # the noise taken to be in a kernel column, as a share of its squared distance to the candidates
SLACK = 1.1  # the squared tolerance over the least that can be met


def embed(network: Network) -> Floats:
    require_nodes(network, 2 * network.dimensions + 2)
    kernel = Kernel(network)
    return kernel.unfold(reconstruction_form(kernel))


def reconstruction_form(kernel: Kernel) -> csr_array:
    """(I - S)(I - S)'. With y = K p, its lowest eigenvectors solve equation 13 with no inverse of K K."""
    others, allowed = kernel.candidates(CANDIDATES)
    weights = sparse_weights(programs(kernel, others, allowed), allowed, SLACK)
    misfit = eye_array(len(others)) - weight_matrix(others, weights)
    return (misfit.T @ misfit).tocsr()


def programs(kernel: Kernel, others: Indices, allowed: Mask) -> Floats:
    """Each node's G, with s'Gs the squared residual of equation 7 for any weights s that sum to 1, and the ridge."""
    products = inner_products(kernel.excess)
    with_own = np.take_along_axis(products, others, axis=1)
    gram = products[others[:, :, None], others[:, None, :]] - with_own[:, :, None] - with_own[:, None, :]
    gram += products.diagonal()[:, None, None]
    size = np.mean(gram.diagonal(axis1=1, axis2=2), axis=1, where=allowed) + 1e-9 * products.diagonal()
    return np.asarray(gram / size[:, None, None] + RIDGE * np.eye(others.shape[1]))
