"""Work on an (n, n) matrix a few rows at a time, so that it is never held whole."""

import numpy as np
from scipy.sparse import csr_array

from motemap.localization.links import Floats, Indices
from motemap.localization.network import Network

BLOCK_ENTRIES = 2**18
DENSE_SHARE = 0.07  # of the entries; above it a dense product is the quicker


def row_blocks(rows: int, width: int) -> list[slice]:
    """Slices that cover `rows` rows of `width` entries, each of about `BLOCK_ENTRIES` entries at most."""
    step = 1 + BLOCK_ENTRIES // width
    return [slice(start, start + step) for start in range(0, rows, step)]


def smallest(values: Floats, count: int) -> Indices:
    """The columns of each row's `count` smallest values, smallest first."""
    columns = np.argpartition(values, count - 1, axis=1)[:, :count]
    return np.take_along_axis(columns, np.take_along_axis(values, columns, axis=1).argsort(axis=1), axis=1)


class InnerProducts:
    """V V' for a sparse V >= 0 (n, n). The product is not kept, since one node that hears all others fills it."""

    def __init__(self, vectors: csr_array) -> None:
        dense = vectors.nnz > DENSE_SHARE * vectors.shape[0] ** 2
        self._left = vectors.toarray() if dense else vectors
        self._right = self._left.T if dense else vectors.T.tocsr()

    def rows(self, nodes: Indices | slice) -> Floats:
        """(len(nodes), n)"""
        product = self._left[nodes] @ self._right
        return product if isinstance(product, np.ndarray) else np.asarray(product.toarray())

    def compact_rows(self, nodes: Indices) -> Floats:
        """As `rows`, but columns that are 0 in all of them may be left out."""
        product = self._left[nodes] @ self._right
        if isinstance(product, np.ndarray):
            return product
        used = np.flatnonzero(product.sum(axis=0))
        return np.asarray((product if len(used) == product.shape[1] else product[:, used]).toarray())

    def on_links(self, network: Network) -> Floats:
        """(e,) the entry of each link."""
        values = np.empty(len(network.first))
        for block in row_blocks(len(network), len(network)):
            links = slice(*np.searchsorted(network.first, [block.start, block.stop]))
            values[links] = self.rows(block)[network.first[links] - block.start, network.second[links]]
        return values
