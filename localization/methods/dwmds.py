"""dwMDS (Costa, Patwari and Hero): weighted stress majorization over the links, with the anchors fixed."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from motemap.localization.alignment import pin_anchors, similarity
from motemap.localization.links import Floats, Indices
from motemap.localization.methods import mds_map
from motemap.localization.methods.graph import laplacian, range_graph
from motemap.localization.network import Network

ALIGN = similarity
STEPS = 300
SETTLED = 1e-3  # the largest move in a step, over the mean range
INERTIA = 1e-6  # keeps the step defined when there are no anchors


def embed(network: Network) -> Floats:
    return fit_ranges(network, pin_anchors(mds_map.embed(network), network))


def fit_ranges(network: Network, start: Floats) -> Floats:
    """Weighted least squares on the ranges, from a map in their units. The anchors stay where `start` has them."""
    graph = range_graph(network).tocoo()
    node, other, ranges = graph.row, graph.col, graph.data
    longest = network.ranges.max(axis=1)
    weights = np.exp(-((ranges / np.maximum(longest[node], longest[other])) ** 2))

    if not network.metric:
        # At this scale the links neither stretch nor shrink the start. Any longer, and they would buckle it.
        distances = _lengths(start, node, other) + 1e-9 * ranges
        ranges = ranges * np.sum(weights * distances**2) / np.sum(weights * distances * ranges)

    def pulls(strengths: Floats) -> csr_array:
        return laplacian(csr_array((strengths, (node, other)), shape=graph.shape))

    points, free = start.copy(), np.setdiff1d(np.arange(len(network)), network.anchors)
    if not len(free):
        return points
    factors = splu((pulls(weights)[free][:, free] + diags_array(np.full(len(free), INERTIA))).tocsc())
    for _ in range(STEPS):
        distances = _lengths(points, node, other) + 1e-9 * ranges
        move = factors.solve((pulls(weights * (ranges / distances - 1)) @ points)[free])
        points[free] += move
        if np.linalg.norm(move, axis=1).max() < SETTLED * ranges.mean():
            break
    return points


def _lengths(points: Floats, node: Indices, other: Indices) -> Floats:
    spans = points.take(node, axis=0) - points.take(other, axis=0)
    return np.asarray(np.sqrt(np.einsum("ld,ld->l", spans, spans)))
