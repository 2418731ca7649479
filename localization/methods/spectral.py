"""From a quadratic form over the nodes to coordinates.

The papers take the lowest eigenvectors as the axes. On a long or bent site the second of them is only a harmonic of
the first, and noise mixes the true axes into the next few. So the axes are chosen among the lowest eigenvectors, as the
combinations that keep the form low and the links at their lengths.
"""

from itertools import combinations

import numpy as np
from scipy.sparse import csr_array, eye_array, triu
from scipy.sparse.linalg import LinearOperator, eigsh, splu
from scipy.spatial.distance import cdist

from motemap.localization.alignment import similarity
from motemap.localization.links import Floats
from motemap.localization.methods import Collapsed
from motemap.localization.methods.graph import range_graph
from motemap.localization.methods.scaling import scale_paths
from motemap.localization.network import Network

DENSE_NODES = 150  # up to here a dense eigen-solver is the quicker
MODES = 24
LINKS_SAMPLED = 3000  # plenty to fit a few dozen numbers
ROUGHNESS = 0.005  # the price of the form's value, beside the error in the links' lengths
STEPS = 30
NODES_SAMPLED = 50


def lowest_modes(form: csr_array, count: int) -> tuple[Floats, Floats]:
    """The lowest eigenvalues and eigenvectors of a form that vanishes on constants, without the constant one."""
    n = form.shape[0]
    if n <= DENSE_NODES:
        modes = np.linalg.eigh(form.toarray())[1][:, : count + 1]
    else:
        shifted = (form + 1e-7 * form.diagonal().mean() * eye_array(n)).tocsc()
        factors = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        start = np.random.default_rng(0).normal(size=n)
        modes = eigsh(LinearOperator(form.shape, factors.solve, dtype=float), count + 1, v0=start, tol=1e-6)[1]
    # Where other eigenvalues are 0 too, the constant is mixed into several vectors.
    basis = np.linalg.svd(modes - modes.mean(axis=0), full_matrices=False)[0][:, :count]
    values, turn = np.linalg.eigh(basis.T @ (form @ basis))
    return values, basis @ turn


def unfold(form: csr_array, network: Network, lengths: Floats) -> Floats:
    """The map, made of the form's lowest eigenvectors, whose links come closest to `lengths` (n, n)."""
    d = network.dimensions
    values, modes = lowest_modes(form, min(MODES, len(network) // 2))
    starts = [np.eye(len(values))[list(axes)] for axes in combinations(range(d + 1), d)]
    graph = range_graph(network)
    starts.append(scale_paths(graph, d, max(16, 3000 // len(network))).T @ modes)
    node, other = triu(graph).coords
    step = 1 + len(node) // LINKS_SAMPLED
    spans, wanted = modes[node[::step]] - modes[other[::step]], lengths[node[::step], other[::step]]
    values = values + 1e-3 * values[-1] + 1e-12
    prices = ROUGHNESS * values / values[d - 1] * np.sum(spans[:, d - 1] ** 2)
    mixes = _majorize(np.stack(starts), spans, wanted, prices)
    mix = min(mixes, key=lambda mix: _doubt(modes @ mix.T, network, lengths))
    if np.median(np.linalg.norm(spans @ mix.T, axis=1) / wanted) < 0.1:
        raise Collapsed("most nodes fall on one spot")
    return np.asarray(modes @ mix.T)


def require_nodes(network: Network, least: int) -> None:
    if len(network) < least:
        raise Collapsed(f"the method needs {least} nodes")


def _majorize(mixes: Floats, spans: Floats, wanted: Floats, prices: Floats) -> Floats:
    """Lower the stress from each start in `mixes` (starts, dimensions, modes)."""
    projection = spans @ np.linalg.inv(spans.T @ spans + np.diag(prices))
    across = np.ascontiguousarray(spans.T)
    for _ in range(STEPS):
        fitted = mixes @ across
        reached = np.sqrt(np.einsum("sdl,sdl->sl", fitted, fitted)) + 1e-100
        mixes = (fitted * (wanted / reached)[:, None]) @ projection
    return mixes


def _doubt(points: Floats, network: Network, lengths: Floats) -> float:
    """How badly a map fits the links and, if there are enough to tell, the figure of the anchors."""
    stress = _stress(points, network, lengths)
    if len(network.anchors) <= network.dimensions:
        return stress
    misses = similarity(points, network.anchors, network.known)[network.anchors] - network.known
    return stress * float(np.linalg.norm(misses) + 1e-9)


def _stress(points: Floats, network: Network, lengths: Floats) -> float:
    """The stress at a sample of nodes. A folded map fits the links well, but brings silent pairs within reach."""
    rows = slice(None, None, 1 + len(points) // NODES_SAMPLED)
    distances, heard, wanted = cdist(points[rows], points), network.heard[rows], lengths[rows]
    error = np.where(heard, distances - wanted, np.minimum(distances - np.quantile(wanted[heard], 0.9), 0))
    return float(np.sum(error**2))
