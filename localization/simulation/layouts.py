"""Where the nodes of a simulated site stand."""

from math import ceil, pi

import numpy as np

from motemap.localization.links import Floats, Mask

LAYOUTS = ("grid", "grid-c", "random", "random-c")
SLOT_SHARE = 0.475 * 0.3


def lay_out(layout: str, count: int, side: float, dimensions: int, rng: np.random.Generator) -> Floats:
    """`count` points in a square or cube. A layout that ends in `-c` leaves a slot empty, which makes a C."""
    if layout not in LAYOUTS:
        raise ValueError(f"unknown layout {layout!r}: choose from {', '.join(LAYOUTS)}")
    points, tried = np.empty((0, dimensions)), count
    while len(points) < count:
        points = _lattice(tried, dimensions) if layout.startswith("grid") else rng.random((tried, dimensions))
        if layout.endswith("-c"):
            points = points[~_in_slot(points)]
        tried += ceil((count - len(points)) / 2)
    return side * points[:count]


def side_for(layout: str, count: int, neighbours: float, reach: float, dimensions: int) -> float:
    """The side at which a node away from the edges has about `neighbours` others within `reach`."""
    ball = pi * reach**2 if dimensions == 2 else 4 / 3 * pi * reach**3
    filled = 1 - SLOT_SHARE if layout.endswith("-c") else 1
    return float((count * ball / neighbours / filled) ** (1 / dimensions))


def _lattice(at_least: int, dimensions: int) -> Floats:
    ticks = np.linspace(0, 1, ceil(at_least ** (1 / dimensions) - 1e-9))
    return np.stack(np.meshgrid(*[ticks] * dimensions, indexing="ij"), axis=-1).reshape(-1, dimensions)


def _in_slot(points: Floats) -> Mask:
    """The slot that leaves 381 of the LE-KSPP paper's 441 grid nodes."""
    return (points[:, 0] > 0.525) & (points[:, 1] > 0.375) & (points[:, 1] < 0.675)
