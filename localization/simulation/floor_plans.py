"""Random floor plans, and the ways in which people place nodes on them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import binary_erosion

from motemap.localization.links import Floats, Indices, Mask

CELLS = 60  # along each side of a plan


class FloorPlan(NamedTuple):
    free: Mask  # (CELLS, CELLS) where nodes can be; the rest is other rooms, a courtyard or a solid core
    extent: Floats  # (2,) metres

    def cells(self, points: Floats) -> tuple[Indices, Indices]:
        index = np.clip((points * (CELLS / self.extent)).astype(int), 0, CELLS - 1)
        return index[..., 0], index[..., 1]


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_plan(nodes: int, rng: Generator) -> FloorPlan:
    """Up to four times as long as it is wide, with 0.7 to 7 m between nodes."""
    shapes = _rectangle, _notched, _corridors, _rooms
    free = shapes[rng.choice(4, p=[0.47, 0.29, 0.17, 0.07])](rng)
    aspect, spacing = 4 ** (rng.random() ** 1.6), log_uniform(0.7, 7, rng)
    width = spacing * np.sqrt(nodes / max(free.mean(), 0.3) / aspect)
    return FloorPlan(free.T if rng.random() < 0.5 else free, width * np.array([aspect, 1]))


def place_nodes(plan: FloorPlan, count: int, rng: Generator) -> Floats:
    """(count, 2) metres."""
    ways = _scattered, _spread_out, _on_a_grid, _along_walls
    return ways[rng.choice(4, p=[0.24, 0.32, 0.25, 0.19])](plan, count, rng)


def farthest_points(points: Floats, count: int, rng: Generator, among: int = 1) -> Indices:
    """Each is one of the `among` points that lie farthest from a random one and from those before it."""
    across = np.ascontiguousarray(points.T)
    gap = np.sum((across - across[:, [rng.integers(len(points))]]) ** 2, axis=0)
    gap *= rng.choice([1, 1, 100])  # mostly that random spot is avoided, as if it were hard to reach
    chosen = np.empty(count, int)
    for turn in range(count):
        among = min(among, len(points) - turn)
        chosen[turn] = gap.argmax() if among == 1 else np.argpartition(-gap, among - 1)[rng.integers(among)]
        gap = np.minimum(gap, np.sum((across - across[:, [chosen[turn]]]) ** 2, axis=0))
        gap[chosen[turn]] = -1
    return chosen


def _rectangle(_rng: Generator) -> Mask:
    return np.ones((CELLS, CELLS), bool)


def _notched(rng: Generator) -> Mask:
    """An L, a U, a ring, a T or an H: a rectangle less one or two others."""
    free = _rectangle(rng)
    for _ in range(rng.choice([1, 2], p=[0.8, 0.2])):
        spans = []
        for _axis in range(2):
            low, high = rng.uniform(0.15, 0.42), rng.uniform(0.58, 0.85)
            cut = rng.uniform(0.3, 0.7)
            spans.append([(low, high), (0, cut), (cut, 1)][rng.integers(3)])
        free &= ~_box(*spans)
    return free if free.mean() > 0.3 else _notched(rng)


def _corridors(rng: Generator) -> Mask:
    """Two to five, each of which crosses or joins the one before it."""
    free, width = ~_rectangle(rng), rng.uniform(0.03, 0.14)
    start, spans = rng.random(2), [(0.0, 1.0), (0.0, 1.0)]
    for index in range(rng.integers(2, 6)):
        along, across = index % 2, 1 - index % 2
        low, high = spans[across]
        start[across] = rng.choice([low, high, rng.uniform(low, high)])
        middle = np.clip(start[across], width / 2, 1 - width / 2)
        spans[across] = (middle - width / 2, middle + width / 2)
        spans[along] = (start[along] * rng.choice([0, 0, rng.random()]), rng.choice([1, rng.uniform(start[along], 1)]))
        free |= _box(*spans)
    return free if free.mean() > 0.03 else _corridors(rng)


def _rooms(rng: Generator) -> Mask:
    """Nodes in a few rooms of a building."""
    sides = rng.uniform(0.12, 0.4, (rng.integers(3, 9), 2))
    corners = rng.uniform(0, 1 - sides)
    return np.any([_box(*np.column_stack([low, low + side])) for low, side in zip(corners, sides, strict=True)], axis=0)


def _box(along_x: tuple[float, float], along_y: tuple[float, float]) -> Mask:
    centres = (np.arange(CELLS) + 0.5) / CELLS
    return np.outer(*((low <= centres) & (centres <= high) for low, high in (along_x, along_y)))


def _scattered(plan: FloorPlan, count: int, rng: Generator) -> Floats:
    cells = rng.choice(np.argwhere(plan.free), count)
    return (cells + rng.random((count, 2))) / CELLS * plan.extent


def _spread_out(plan: FloorPlan, count: int, rng: Generator) -> Floats:
    points = _scattered(plan, int(count * rng.uniform(1.3, 5)), rng)
    return points[farthest_points(points, count, rng)]


def _along_walls(plan: FloorPlan, count: int, rng: Generator) -> Floats:
    points = _spread_out(plan._replace(free=plan.free & ~binary_erosion(plan.free)), count, rng)
    inner = int(count * rng.choice([0, 0, rng.uniform(0, 0.3)]))
    return np.vstack([points[: count - inner], _scattered(plan, inner, rng)])


def _on_a_grid(plan: FloorPlan, count: int, rng: Generator) -> Floats:
    """Rows need not be as far apart as columns, and some places stay empty."""
    wanted, stretch = count * rng.choice([1, rng.uniform(1, 1.6)]), log_uniform(1, 1.5, rng) ** rng.integers(-2, 3)
    step, points = np.sqrt(plan.extent.prod() / wanted) * np.array([stretch**0.5, stretch**-0.5]), np.empty((0, 2))
    while len(points) < wanted:
        ticks = [np.linspace(0, side, max(2, round(side / gap))) for side, gap in zip(plan.extent, step, strict=True)]
        points = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 2)
        points, step = points[plan.free[plan.cells(points)]], 0.95 * step
    return rng.permutation(points)[:count] + rng.normal(0, rng.choice([0, 0.15]) * step, (count, 2))
