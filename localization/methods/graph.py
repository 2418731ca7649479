"""The network as a graph whose edges are as long as the ranges."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from motemap.localization.links import Floats, Indices
from motemap.localization.methods.blocks import row_blocks, smallest
from motemap.localization.network import Network


def range_graph(network: Network) -> csr_array:
    """Every link heard, in both directions."""
    return network.matrix(network.ranges)


def square_matrix(values: Floats, rows: Indices, columns: Indices, n: int) -> csr_array:
    """The (n, n) sum of these entries, which are broadcast together."""
    values, rows, columns = np.broadcast_arrays(values, rows, columns)
    # Older scipy's graph routines take 32-bit indices only.
    return csr_array((values.ravel(), (rows.astype(np.int32).ravel(), columns.astype(np.int32).ravel())), shape=(n, n))


def neighbour_matrix(others: Indices, weights: Floats) -> csr_array:
    """The (n, n) matrix with each node's `weights` (n, k) in its columns `others` (n, k)."""
    return square_matrix(weights, np.arange(len(others))[:, None], others, len(others))


def laplacian(weights: csr_array) -> csr_array:
    return (diags_array(weights.sum(axis=1)) - weights).tocsr()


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


def nearest_graph(graph: csr_array, count: int) -> csr_array:
    """Each node's `count` shortest outgoing edges."""
    edges = graph.tocoo()
    rank = np.arange(graph.nnz) - graph.indptr[edges.row]
    kept = np.argsort(edges.row + edges.data / (2 * edges.data.max()))[rank < count]  # by row, then by length
    return square_matrix(edges.data[kept], edges.row[kept], edges.col[kept], graph.shape[0])


def thinned_graph(network: Network, count: int) -> csr_array:
    """Each node's `count` shortest links, and those that it takes to keep the graph connected, both ways."""
    graph = range_graph(network)
    graph = nearest_graph(graph, count).maximum(minimum_spanning_tree(graph))
    return graph.maximum(graph.T).tocsr()


def clusters(graph: csr_array, size: int) -> list[Indices]:
    """All nodes, in groups of at most `size` that mostly lie together: runs of the graph's Voronoi cells."""
    n = graph.shape[0]
    cell = dijkstra(graph, directed=False, indices=np.arange(0, n, size), min_only=True, return_predecessors=True)[2]
    return np.array_split(np.argsort(cell, kind="stable"), -(-n // size))


def neighbourhoods(network: Network, size: int) -> tuple[Indices, Floats]:
    """Each node and those nearest to it by path, (n, size), and the shortest paths among them, (n, size, size).

    A node with few neighbours borrows from further hops.
    """
    graph, size = range_graph(network), min(size, len(network))
    members = _nearest_by_path(nearest_graph(graph, size), size)
    paths = np.empty((len(network), size, size))
    for block in row_blocks(len(network), 4 * size**2):
        paths[block] = _paths_within(graph, members[block])
    return members, paths


def _nearest_by_path(graph: csr_array, count: int) -> Indices:
    """(n, count), nearest first. No search goes much further than it must."""
    n = graph.shape[0]
    nearest, first_limit = np.empty((n, count), np.intp), 2 * np.median(graph.data)
    for block in row_blocks(n, n):
        pending, limit = np.arange(n)[block], first_limit
        while len(pending):
            paths = dijkstra(graph, indices=pending, limit=limit)
            enough = np.isfinite(paths).sum(axis=1) >= count
            nearest[pending[enough]] = smallest(paths[enough], count)
            pending, limit = pending[~enough], 2 * limit
    return nearest


def _paths_within(graph: csr_array, members: Indices) -> Floats:
    """Floyd-Warshall within each row of `members` (b, k), giving (b, k, k). The long axis is last, for speed."""
    count, size = members.shape
    one, other = np.triu_indices(size, 1)
    lengths = graph[members.T[one].ravel(), members.T[other].ravel()].reshape(-1, count)
    paths = np.zeros((size, size, count))
    paths[one, other] = paths[other, one] = np.where(lengths > 0, lengths, np.inf)
    for via in range(size):
        np.minimum(paths, paths[:, via, None] + paths[via], out=paths)
    return np.moveaxis(paths, 2, 0)
