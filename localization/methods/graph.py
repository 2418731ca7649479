"""The network as a graph whose edges are as long as the ranges."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from motemap.localization.links import Floats, Indices
from motemap.localization.network import Network


def sparse(matrix: Floats) -> csr_array:
    """As `csr_array(matrix)`, which takes several times as long to find the entries."""
    entries = np.flatnonzero(matrix != 0)
    starts = np.searchsorted(entries, np.arange(len(matrix) + 1) * matrix.shape[1])
    return csr_array((matrix.take(entries), entries % matrix.shape[1], starts), shape=matrix.shape)


def range_graph(network: Network) -> csr_array:
    """Every link heard, in both directions."""
    return sparse(network.ranges)


def link_lengths(network: Network) -> Floats:
    """The ranges, infinite for a silent pair and on the diagonal."""
    return np.where(network.heard, network.ranges, np.inf)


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


def smallest(values: Floats, count: int) -> Indices:
    """The columns of each row's `count` smallest values, smallest first."""
    columns = np.argpartition(values, count - 1, axis=1)[:, :count]
    return np.take_along_axis(columns, np.take_along_axis(values, columns, axis=1).argsort(axis=1), axis=1)


def nearest_graph(lengths: Floats, count: int) -> csr_array:
    """Directed edges to each node's `count` nearest others. An infinite length is no edge."""
    other = smallest(lengths, min(count, len(lengths) - 1)).ravel()
    node = np.repeat(np.arange(len(lengths)), len(other) // len(lengths))
    linked = np.isfinite(lengths[node, other])
    node, other = node[linked], other[linked]
    return csr_array((lengths[node, other], (node, other)), shape=lengths.shape)


def thinned_graph(network: Network, count: int) -> csr_array:
    """Each node's `count` shortest links, and those that it takes to keep the graph in one piece, both ways."""
    graph = nearest_graph(link_lengths(network), count).maximum(minimum_spanning_tree(range_graph(network)))
    return graph.maximum(graph.T).tocsr()


def laplacian(weights: csr_array) -> csr_array:
    return (diags_array(weights.sum(axis=1)) - weights).tocsr()


def neighbourhoods(network: Network, size: int) -> tuple[Indices, Floats]:
    """Each node and those nearest to it by path, (n, size), and the shortest paths among them, (n, size, size).

    A node with few neighbours borrows from further hops. No search goes much beyond its neighbourhood.
    """
    lengths = link_lengths(network)
    graph, size = nearest_graph(lengths, size), min(size, len(network))
    members = np.empty((len(network), size), dtype=np.intp)
    pending, limit = np.arange(len(network)), 2 * np.median(graph.data)
    while len(pending):
        paths = dijkstra(graph, indices=pending, limit=limit)
        enough = np.isfinite(paths).sum(axis=1) >= size
        members[pending[enough]] = smallest(paths[enough], size)
        pending, limit = pending[~enough], 2 * limit
    np.fill_diagonal(lengths, 0)
    local = lengths[members[:, :, None], members[:, None, :]]
    for via in range(size):
        np.minimum(local, local[:, :, via, None] + local[:, None, via, :], out=local)
    return members, local
