"""From one solve to the next: a still node holds its place, and a moved one is followed.

Whether a node has moved is read from its *pull*: the mean position of its neighbours, weighted by their levels. That
changes when the node's readings do, and unlike a sampled map it has no noise of its own.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from localization.estimate import Estimate, estimate, follow
from localization.links import Bounds, Floats, Mask
from localization.network import Network

FULL_EVERY = 20  # solves; so that a bad map does not stick
CHANGED = 0.2  # the share of links gained or lost that calls for a new map
SETTLED_GAIN = 0.1  # how much of a fresh position a still node takes on
STIRRED = 0.35  # a change of pull, over the distance to the neighbours, that shows a move
MOVED_RADII = 0.7
PULL_DB = 20.0  # a neighbour this much weaker counts a tenth as much


@dataclass(frozen=True)
class Track:
    """One row per node, NaN for a node that is new."""

    estimate: Estimate  # with the published points and radii
    pull: Floats  # when the published position was right
    rest: Floats  # where the node was after its last move
    rest_pull: Floats
    moving: Mask
    age: int  # solves since the map was made anew
    links: int  # when it was


def track(method: str, network: Network, bounds: Bounds | None, heights: Floats, last: Track | None) -> Track:
    links = int(network.heard.sum())
    if not last or abs(links - last.links) > CHANGED * last.links or np.isnan(last.pull[:, 0]).mean() > CHANGED:
        fresh = estimate(method, network, bounds, heights)
        pull = _pull(network, fresh.points)[0]
        return Track(fresh, pull, fresh.points, pull, np.zeros(len(network), bool), 0, links)

    old, age = last.estimate, last.age + 1
    pull, reach = _pull(network, old.points)
    stir = np.nan_to_num(_apart(pull, last.pull) / (STIRRED * reach), nan=np.inf)
    start = replace(old, draw=np.where(stir[:, None] > 1.5, pull, old.draw))
    if age % FULL_EVERY:
        fresh = follow(network, bounds, heights, start, age)
    else:
        fresh = estimate(method, network, bounds, heights, start)

    gain = np.clip(stir**2, SETTLED_GAIN, 1)
    if not age % FULL_EVERY:
        gain[_apart(fresh.points, old.points) > fresh.radius95] = 1
    points = _towards(old.points, fresh.points, gain)
    radius95 = np.fmax(fresh.radius95, old.radius95 + SETTLED_GAIN / 4 * (fresh.radius95 - old.radius95))
    # Neighbours that were just updated shift a node's pull, which must not pass for a move of its own.
    shift = _pull(network, points)[0] - pull
    rest_pull, away = last.rest_pull + shift, _apart(points, last.rest)
    moved = (away > MOVED_RADII * radius95) & (_apart(pull, last.rest_pull) > STIRRED * reach)
    moving = moved | last.moving & (stir > 0.3)
    resting = ~moving & np.isfinite(away)
    return Track(
        replace(fresh, points=points, radius95=radius95),
        _towards(last.pull, pull, gain) + shift,
        np.where(resting[:, None], last.rest, points),
        np.where(resting[:, None], rest_pull, pull + shift),
        moving,
        age,
        last.links,
    )


def _pull(network: Network, points: Floats) -> tuple[Floats, Floats]:
    """Each node's pull, and the RMS distance of its neighbours from that. New nodes have no say."""
    placed, (node, other) = np.isfinite(points[:, 0]), np.nonzero(network.heard)
    weights = csr_array((10 ** (network.level[node, other] / PULL_DB) * placed[other], (node, other)))
    centre = points[placed].mean(axis=0)
    offsets, total = np.nan_to_num(points - centre), weights.sum(axis=1) + 1e-30
    pull = weights @ offsets / total[:, None]
    spread = weights @ np.sum(offsets**2, axis=1) / total - np.sum(pull**2, axis=1)
    return pull + centre, np.sqrt(np.maximum(spread, np.median(spread) / 4 + 1e-12))


def _apart(points: Floats, others: Floats) -> Floats:
    return np.asarray(np.linalg.norm(points - others, axis=1))


def _towards(old: Floats, new: Floats, gain: Floats) -> Floats:
    return new + np.nan_to_num(old - new) * (1 - gain[:, None])
