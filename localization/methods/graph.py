"""The network as a graph whose edges are as long as the ranges."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from localization.links import Floats, Indices
from localization.network import Network


def range_graph(network: Network) -> csr_array:
    """Every link heard, in both directions."""
    node, other = np.nonzero(network.heard)
    return csr_array((network.ranges[node, other], (node, other)), shape=network.ranges.shape)


def landmark_paths(graph: csr_array, count: int) -> tuple[Indices, Floats]:
    """Up to `count` nodes, each the farthest from those before it, and their shortest paths to every node."""
    if graph.shape[0] <= count:
        return np.arange(graph.shape[0]), dijkstra(graph)
    landmarks, paths, gap = [], [], np.full(graph.shape[0], np.inf)
    for _ in range(count):
        landmarks.append(int(gap.argmax()))
        paths.append(dijkstra(graph, indices=landmarks[-1]))
        gap = np.minimum(gap, paths[-1])
    return np.array(landmarks), np.array(paths)
