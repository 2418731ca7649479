"""How far a solution lies from the truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import dist

import numpy as np

from motemap.localization.links import Anchors
from motemap.localization.solution import Solution, Status
from motemap.localization.storeys import find_storeys


@dataclass(frozen=True)
class Accuracy:
    """Metres, over the `placed` nodes. A figure is None when there is nothing to take it from."""

    placed: int
    unplaced: int  # nodes of the solution with a true position, but no estimate in the anchors' frame
    rmse: float | None = None
    mean: float | None = None
    p95: float | None = None
    coverage: float | None = None  # of the nodes with a radius95, the share that lie within it
    right_floor: float | None = None  # of the nodes whose true floor is known, the share that are put on it


def node_errors(solution: Solution, truth: Anchors) -> dict[str, float]:
    """Metres off for each estimated node. Height counts where estimate and truth have one, but not among floors."""
    errors = {}
    for p in solution.positions:
        if p.node in truth and p.status not in (Status.ANCHOR, Status.RELATIVE) and p.x is not None and p.y is not None:
            true = truth[p.node]
            estimate = (p.x, p.y) if p.z is None or p.floor is not None or len(true) < 3 else (p.x, p.y, p.z)
            errors[p.node] = dist(estimate, true[: len(estimate)])
    return errors


def accuracy(solution: Solution, truth: Anchors, floors: Mapping[str, int] | None = None) -> Accuracy:
    errors = node_errors(solution, truth)
    unplaced = sum(p.node in truth and p.status != Status.ANCHOR for p in solution.positions) - len(errors)
    if not errors:
        return Accuracy(0, unplaced)
    metres = np.array(list(errors.values()))
    within = [errors[p.node] <= p.radius95 for p in solution.positions if p.node in errors and p.radius95 is not None]
    floors = floors or _floors_by_height(solution, truth)
    right = [p.floor == floors[p.node] for p in solution.positions if p.node in errors and p.node in floors]
    has_floors = any(p.floor is not None for p in solution.positions if p.node in errors)
    return Accuracy(
        placed=len(errors),
        unplaced=unplaced,
        rmse=float(np.sqrt(np.mean(metres**2))),
        mean=float(metres.mean()),
        p95=float(np.quantile(metres, 0.95)),
        coverage=float(np.mean(within)) if within else None,
        right_floor=float(np.mean(right)) if right and has_floors else None,
    )


def _floors_by_height(solution: Solution, truth: Anchors) -> dict[str, int]:
    """The floor of the solution that is nearest to each true height, if its floors have heights from one datum."""
    floors = {p.node: p.floor for p in solution.positions if p.floor is not None}
    storeys = floors and find_storeys(floors, {p.node: p.z for p in solution.positions if p.z is not None})
    if not storeys or not (heights := storeys.heights):
        return {}
    return {node: min(heights, key=lambda at: abs(heights[at] - true[2])) for node, true in truth.items() if true[2:]}
