"""How far a solution lies from the truth."""

from dataclasses import dataclass
from math import dist

import numpy as np

from motemap.localization.links import Anchors
from motemap.localization.solution import Solution, Status


@dataclass(frozen=True)
class Accuracy:
    """Metres, over the `placed` nodes. A figure is None when there is nothing to take it from."""

    placed: int
    unplaced: int  # nodes of the solution with a true position, but no estimate in the anchors' frame
    rmse: float | None = None
    mean: float | None = None
    p95: float | None = None
    coverage: float | None = None  # of the nodes with a radius95, the share that lie within it


def node_errors(solution: Solution, truth: Anchors) -> dict[str, float]:
    """Metres off for each estimated node. Height counts where both the estimate and the truth have one."""
    errors = {}
    for p in solution.positions:
        if p.node in truth and p.status not in (Status.ANCHOR, Status.RELATIVE) and p.x is not None and p.y is not None:
            true = truth[p.node]
            estimate = (p.x, p.y) if p.z is None or len(true) < 3 else (p.x, p.y, p.z)
            errors[p.node] = dist(estimate, true[: len(estimate)])
    return errors


def accuracy(solution: Solution, truth: Anchors) -> Accuracy:
    errors = node_errors(solution, truth)
    unplaced = sum(p.node in truth and p.status != Status.ANCHOR for p in solution.positions) - len(errors)
    if not errors:
        return Accuracy(0, unplaced)
    metres = np.array(list(errors.values()))
    within = [errors[p.node] <= p.radius95 for p in solution.positions if p.node in errors and p.radius95 is not None]
    return Accuracy(
        placed=len(errors),
        unplaced=unplaced,
        rmse=float(np.sqrt(np.mean(metres**2))),
        mean=float(metres.mean()),
        p95=float(np.quantile(metres, 0.95)),
        coverage=float(np.mean(within)) if within else None,
    )
