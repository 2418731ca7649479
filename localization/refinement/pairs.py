"""Lists of node pairs, and the sums over them that every force is made of."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from motemap.localization.links import Indices

Array = NDArray[np.floating[Any]]  # single precision in the inner loop, where maps are (dimensions, nodes)


class Pairs:
    def __init__(self, first: Indices, second: Indices, nodes: int) -> None:
        self.first, self.second = np.ascontiguousarray(first), np.ascontiguousarray(second)
        signs, ends = np.tile(np.array([1, -1], np.float32), len(first)), np.column_stack([first, second]).ravel()
        self._signed = csr_array((signs, ends, np.arange(0, len(ends) + 1, 2)), (len(first), nodes)).T.tocsr()
        self._plain = abs(self._signed)

    def offsets(self, points: Array) -> Array:
        return points.take(self.first, axis=1) - points.take(self.second, axis=1)

    def both(self, per_node: Array) -> Array:
        return per_node.take(self.first) + per_node.take(self.second)

    def total(self, per_pair: Array) -> Array:
        """Each node's sum over the pairs that it is part of."""
        return np.asarray(self._plain @ per_pair)

    def push(self, forces: Array) -> Array:
        """Each node's resultant, of forces that act on a pair's first node and back on its second."""
        return np.array([self._signed @ axis for axis in forces])


def within(points: Array, distance: float) -> tuple[Indices, Indices]:
    first, second = KDTree(points.T).query_pairs(distance, output_type="ndarray").T
    return first, second


def squared(offsets: Array) -> Array:
    return np.asarray(np.einsum("ap,ap->p", offsets, offsets))
