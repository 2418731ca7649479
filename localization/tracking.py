"""From one solve to the next: a still node holds its place, and a moved one is followed.

Whether a node has moved is read from its *pull*: the mean position of its neighbours, weighted by their levels. That
changes when the node's readings do, and unlike a sampled map it has no noise of its own.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from localization.estimate import Estimate, Problem, estimate, follow
from localization.links import Floats, Mask
from localization.network import Network

FULL_EVERY = 20  # solves; so that a bad map does not stick
CHANGED = 0.2  # the share of links or nodes gained or lost that calls for a new map
SETTLED_GAIN, MOVING_GAIN = 0.1, 0.7  # how much of a fresh position a node takes on
MOVED_RADII = 0.7  # how far a node must go for its move to be announced
PULL_DB = 12.0  # a neighbour this much weaker counts a tenth as much
# Changes of pull, over the distance to the neighbours:
STIRRED = 0.2  # shows a move
RESTLESS = 4.0  # unless it is less than this many times the median node's
LEAP = 0.6  # is too far for a run to follow, so the node starts again from its pull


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


def track(problem: Problem, last: Track | None) -> Track:
    network, links = problem.network, int(problem.network.heard.sum())
    if last and abs(links - last.links) <= CHANGED * last.links and np.isnan(last.pull).mean() <= CHANGED:
        pull, reach = _pull(network, last.estimate.points)
        change = np.nan_to_num(_apart(pull, last.pull) / reach, nan=2 * LEAP)
        if np.median(change) < LEAP:
            return _advance(problem, last, pull, reach, change)
    fresh = estimate(problem)
    pull = _pull(network, fresh.points)[0]
    return Track(fresh, pull, fresh.points, pull, np.zeros(len(network), bool), 0, links)


def _advance(problem: Problem, last: Track, pull: Floats, reach: Floats, change: Floats) -> Track:
    old, age = last.estimate, last.age + 1
    start = replace(old, draw=np.where(change[:, None] > LEAP, pull, old.draw))
    telling = max(STIRRED, RESTLESS * np.median(change))
    gain = np.clip((change / telling) ** 2, np.where(last.moving, MOVING_GAIN, SETTLED_GAIN), 1)
    if age % FULL_EVERY:
        fresh = follow(problem, start, age)
    else:
        fresh = estimate(problem, start)
        gain[_apart(fresh.points, old.points) > fresh.radius95] = 1
    points = _towards(old.points, fresh.points, gain)
    radius95 = np.fmax(fresh.radius95, old.radius95 + SETTLED_GAIN / 4 * (fresh.radius95 - old.radius95))

    # Neighbours that were just updated shift a node's pull, which must not pass for a move of its own.
    shift = _pull(problem.network, points)[0] - pull
    away = _apart(points, last.rest)
    moved = (away > MOVED_RADII * radius95) & (_apart(pull, last.rest_pull) > 1.5 * telling * reach)
    moving = moved | last.moving & (_apart(points, old.points) > 0.05 * radius95)
    resting = (~moving & np.isfinite(away))[:, None]
    rest, rest_pull = np.where(resting, last.rest, points), np.where(resting, last.rest_pull, pull) + shift
    published = replace(fresh, points=points, radius95=radius95)
    return Track(published, _towards(last.pull, pull, gain) + shift, rest, rest_pull, moving, age, last.links)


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
