"""Stress majorization (SMACOF), for any map that is linear in its parameters.

With parameters Z (d, p) and a matrix D (p, e), link l spans the vector x_l, a column of Z D. The stress is

    sum_l w_l (|x_l| - length_l)^2.

It is at most sum_l w_l |x_l - t_l|^2 for any targets t_l of the right lengths, and equal to it for those that point
along the x_l. So each step takes those targets and fits Z to them by linear least squares, and the stress never rises.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from motemap.localization.links import Floats


def majorize(
    start: Floats,
    differences: Floats | csr_array,
    lengths: Floats,
    least_squares: Callable[[Floats], Floats],
    steps: int,
    tolerance: float = 0.0,
) -> Floats:
    """Z (..., d, p), once no parameter moves by `tolerance`. `least_squares` gives Z for the targets (..., d, e)."""
    current = start
    for _ in range(steps):
        spans = current @ differences
        distances = np.sqrt(np.einsum("...dl,...dl->...l", spans, spans)) + 1e-9 * lengths
        previous, current = current, least_squares(spans * (lengths / distances)[..., None, :])
        if tolerance and np.linalg.norm(current - previous, axis=-2).max() < tolerance:
            break
    return current
