"""From one solve to the next: a still node holds its place, and a moved one is followed.

Whether a node has moved is read from its *pull*: the mean position of its neighbours, weighted by their levels. That
changes when the node's readings do, and unlike a sampled map it has no noise of its own.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from motemap.localization.estimate import Estimate, Problem, estimate, follow
from motemap.localization.links import Floats, Mask
from motemap.localization.network import Network

FULL_EVERY = 20  # solves; so that a bad map does not stick
CHANGED = 0.2  # the share of links or nodes gained or lost that calls for a new map
STRETCHED, TORN = 1.2, 0.2  # a node is torn if that share of its links are this much longer than nearly all others
SETTLED_GAIN, MOVING_GAIN = 0.05, 0.7  # how much of a fresh position a node takes on
MOVING_SOLVES = 24  # a little over the default window, by when a moved node's old readings are gone
MOVED_RADII = 0.7  # how far a node must go for its move to be announced
PULL_DB = 12.0  # a neighbour this much weaker counts a tenth as much
NEARBY = 1.4  # median links; a neighbour farther than this from the pull soon counts for nothing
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
    moving: Floats  # for how many more solves the node is followed closely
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
    return Track(fresh, pull, fresh.points, pull, np.zeros(len(network)), 0, links)


def _advance(problem: Problem, last: Track, pull: Floats, reach: Floats, change: Floats) -> Track:
    old, age = last.estimate, last.age + 1
    start = replace(old, draw=np.where(change[:, None] > LEAP, pull, old.draw))
    telling = max(STIRRED, RESTLESS * np.median(change))
    gain = np.clip((change / telling) ** 2, np.where(last.moving > 0, MOVING_GAIN, SETTLED_GAIN), 1)
    torn = _torn(problem.network, old.points)
    if age % (3 * FULL_EVERY if torn.any() else FULL_EVERY):  # a fresh start would fold the map to mend the tear
        fresh = follow(problem, start, age)
    else:
        fresh = estimate(problem, start)
        gain[_apart(fresh.points, old.points) > fresh.radius95] = 1
    points = _towards(old.points, fresh.points, gain)
    radius95 = np.fmax(fresh.radius95, old.radius95 + SETTLED_GAIN / 2 * (fresh.radius95 - old.radius95))

    # Neighbours that were just updated shift a node's pull, which must not pass for a move of its own.
    shift = _pull(problem.network, points)[0] - pull
    away = _apart(points, last.rest)
    moved = (away > MOVED_RADII * radius95) & (_apart(pull, last.rest_pull) > 1.5 * telling * reach)
    moving = np.where(moved | (last.moving > 0) & torn, MOVING_SOLVES, np.maximum(last.moving - 1, 0))
    resting = ((moving == 0) & np.isfinite(away))[:, None]
    rest, rest_pull = np.where(resting, last.rest, points), np.where(resting, last.rest_pull, pull) + shift
    published = replace(fresh, points=points, radius95=radius95)
    return Track(published, _towards(last.pull, pull, gain) + shift, rest, rest_pull, moving, age, last.links)


def _torn(network: Network, points: Floats) -> Mask:
    """The nodes that seem to be in two places, as one that has moved is until its old links leave the window."""
    node, other = np.nonzero(network.heard)
    lengths = _apart(points[node], points[other])
    stretched = lengths > STRETCHED * np.nanquantile(lengths, 0.95)
    return np.bincount(node, stretched) > TORN * np.bincount(node)


def _pull(network: Network, points: Floats) -> tuple[Floats, Floats]:
    """Each node's pull, and the RMS distance of its neighbours from that. New nodes have no say."""
    placed = np.isfinite(points[:, 0])
    node, other = np.nonzero(network.heard & placed)
    centre = points[placed].mean(axis=0)
    offsets, strength = np.nan_to_num(points - centre), 10 ** (network.level[node, other] / PULL_DB)
    link2 = np.median(np.sum((offsets[node] - offsets[other]) ** 2, axis=1)) * NEARBY**2 + 1e-12
    # A neighbour that has just arrived is still mapped far away. The first pass ignores levels, which outvotes it.
    share = np.ones(len(node))
    for _ in range(3):
        weights = csr_array((share, (node, other)), network.heard.shape)
        total = weights.sum(axis=1) + 1e-300
        pull = weights @ offsets / total[:, None]
        share = strength * np.exp(-np.minimum(np.sum((offsets[other] - pull[node]) ** 2, axis=1) / link2, 100))
    spread = weights @ np.sum(offsets**2, axis=1) / total - np.sum(pull**2, axis=1)
    return pull + centre, np.sqrt(np.maximum(spread, np.median(spread) / 4 + 1e-12))


def _apart(points: Floats, others: Floats) -> Floats:
    return np.asarray(np.linalg.norm(points - others, axis=1))


def _towards(old: Floats, new: Floats, gain: Floats) -> Floats:
    return new + np.nan_to_num(old - new) * (1 - gain[:, None])
