"""Classical multidimensional scaling."""

import numpy as np
from scipy.sparse import csr_array

from motemap.localization.links import Floats
from motemap.localization.methods.graph import landmark_paths

LANDMARKS = 100


def principal_axes(distances: Floats, dimensions: int) -> tuple[Floats, Floats]:
    """Unit axes (..., n, dimensions) and their lengths, longest first, for stacked distances D (..., n, n).

    They are the leading eigenvectors of -J D^2 J / 2 and the roots of its eigenvalues, where J = I - 11'/n centres.
    """
    squared = distances**2
    squared -= squared.mean(axis=-1, keepdims=True)
    values, vectors = np.linalg.eigh((squared.mean(axis=-2, keepdims=True) - squared) / 2)
    values, vectors = values[..., : -dimensions - 1 : -1], vectors[..., : -dimensions - 1 : -1]
    return vectors, np.sqrt(np.where(values > 1e-12 * values[..., :1], values, 0))


def scale_paths(graph: csr_array, dimensions: int, count: int = LANDMARKS) -> Floats:
    """The map whose distances best match the graph's shortest paths. Above `count` nodes, from as many landmarks."""
    landmarks, paths = landmark_paths(graph, count)
    axes, lengths = principal_axes(paths[:, landmarks], dimensions)
    # Landmark MDS: x_ik = axis_k . (the landmarks' mean squared paths - node i's) / (2 length_k)
    squared = paths.T**2
    points = (squared[landmarks].mean(axis=0) - squared) @ axes[:, lengths > 0] / (2 * lengths[lengths > 0])
    return np.pad(points, [(0, 0), (0, dimensions - points.shape[1])])
