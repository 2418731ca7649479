"""From a quadratic form over the nodes to coordinates.

The papers take the lowest eigenvectors as the axes. On a long or bent site the second of them is only a harmonic of
the first, and noise mixes the true axes into the next few. So the axes are chosen among the lowest eigenvectors, as the
combinations that keep the form low and the links at their lengths.
"""

from itertools import combinations

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import LinearOperator, SuperLU, eigsh, splu
from scipy.spatial.distance import cdist

from motemap.localization.alignment import similarity
from motemap.localization.links import Floats
from motemap.localization.methods import Collapsed
from motemap.localization.methods.graph import range_graph
from motemap.localization.methods.majorization import majorize
from motemap.localization.methods.scaling import scale_paths
from motemap.localization.network import Network

DENSE_NODES = 150  # up to here a dense eigen-solver is the quicker
MODES = 24
LINKS_SAMPLED = 3000  # plenty to fit a few dozen numbers
ROUGHNESS = 0.005  # the weight of the form's value, beside the error in the links' lengths
STEPS = 30
NODES_SAMPLED = 50


def factorize(matrix: csr_array) -> SuperLU:
    """The sparse factors of a symmetric positive definite matrix, which needs no pivoting."""
    return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})


def lowest_modes(form: csr_array, count: int) -> tuple[Floats, Floats]:
    """The lowest eigenvalues and eigenvectors of a form that vanishes on constants, without the constant one."""
    n = form.shape[0]
    if n <= DENSE_NODES:
        modes = np.linalg.eigh(form.toarray())[1][:, : count + 1]
    else:
        factors = factorize(form + 1e-7 * form.diagonal().mean() * eye_array(n))
        start = np.random.default_rng(0).normal(size=n)
        modes = eigsh(LinearOperator(form.shape, factors.solve, dtype=float), count + 1, v0=start, tol=1e-6)[1]
    # Where other eigenvalues are 0 too, the constant is mixed into several vectors.
    basis = np.linalg.svd(modes - modes.mean(axis=0), full_matrices=False)[0][:, :count]
    values, turn = np.linalg.eigh(basis.T @ (form @ basis))
    return values, basis @ turn


def unfold(form: csr_array, network: Network, lengths: Floats) -> Floats:
    """The map (n, d), made of the form's lowest eigenvectors, whose links come closest to `lengths` (e,).

    With the eigenvectors V (n, p) the map is V Z', where Z (d, p) minimizes

        sum_ij (|Z (v_i - v_j)| - length_ij)^2 + sum_k penalty_k |z_k|^2

    over the links ij, and penalty_k is in proportion to the k-th eigenvalue.
    """
    d = network.dimensions
    values, modes = lowest_modes(form, min(MODES, len(network) // 2))
    starts = [np.eye(len(values))[list(axes)] for axes in combinations(range(d + 1), d)]
    starts.append(scale_paths(range_graph(network), d, max(16, 3000 // len(network))).T @ modes)

    sample = slice(None, None, 1 + len(lengths) // LINKS_SAMPLED)
    differences = modes[network.first[sample]] - modes[network.second[sample]]
    values = values + 1e-3 * values[-1] + 1e-12
    penalties = ROUGHNESS * values / values[d - 1] * np.sum(differences[:, d - 1] ** 2)
    fits = _fit_lengths(np.stack(starts), differences, lengths[sample], penalties)

    maps = modes @ fits.mT
    best = np.argmin(_stress(maps, network.matrix(lengths)) * [_anchor_error(points, network) for points in maps])
    if np.median(np.linalg.norm(differences @ fits[best].T, axis=1) / lengths[sample]) < 0.1:
        raise Collapsed("most nodes fall on one spot")
    return np.asarray(maps[best])


def require_nodes(network: Network, least: int) -> None:
    if len(network) < least:
        raise Collapsed(f"the method needs {least} nodes")


def _fit_lengths(starts: Floats, differences: Floats, lengths: Floats, penalties: Floats) -> Floats:
    """Z (s, d, p) from each of `starts`, for `differences` (e, p). Single precision is plenty, and quicker."""
    ridge = differences @ np.linalg.inv(differences.T @ differences + np.diag(penalties))
    starts, across, lengths, ridge = (np.asarray(x, "float32", "C") for x in (starts, differences.T, lengths, ridge))
    return majorize(starts, across, lengths, lambda targets: targets @ ridge, STEPS).astype(float)


def _anchor_error(points: Floats, network: Network) -> float:
    """How far the map is from the figure of the anchors, or 1 if they are too few to tell."""
    if len(network.anchors) <= network.dimensions:
        return 1.0
    residuals = similarity(points, network.anchors, network.known)[network.anchors] - network.known
    return float(np.linalg.norm(residuals) + 1e-9)


def _stress(maps: Floats, graph: csr_array) -> Floats:
    """Each map's stress at a sample of nodes. A folded map fits the links, but brings silent pairs within reach."""
    rows = slice(None, None, 1 + graph.shape[0] // NODES_SAMPLED)
    sampled = graph[rows]
    lengths, reach = sampled.toarray(), np.quantile(sampled.data, 0.9)
    distances = (cdist(points[rows], points) for points in maps)
    return np.array([np.sum(np.where(lengths > 0, d - lengths, np.minimum(d - reach, 0)) ** 2) for d in distances])
