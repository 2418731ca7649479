"""What the radio says about the anchors. It compares them with a map that was made without them."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from localization.alignment import similarity
from localization.links import Floats, Indices
from localization.network import Network
from localization.refinement.posterior import Posterior
from localization.refinement.scouting import Scout
from localization.refinement.warp import kernel, warp

SEVERITIES = np.array([0.5, 1, 2, 4])  # of the distortion, over the usual
SEVERITY_ODDS = np.log([0.3, 0.45, 0.2, 0.05])
SCOUT_INFLATION = 2.0  # a scout's run is too short to show all of its variance
SMOOTHEST = 0.1  # the least roughness allowed for, since a scout may not have settled
WRONG_ODDS = 6.0  # the log odds that an accusation needs
MOST_CANDIDATES = 300


class Review(NamedTuple):
    """Nodes are indices into the network."""

    suspects: dict[int, int | None]  # each with the anchor that it seems to be swapped with
    expected_error: float | None = None
    next_anchor: int | None = None


def review(found: Scout, network: Network, roughness: float) -> Review:
    known = dict(zip(network.anchors.tolist(), network.known[:, : found.points.shape[1]], strict=True))
    fewest = found.points.shape[1] + 1
    suspects: dict[int, int | None] = {}
    while len(known) > max(fewest, 0.6 * len(network.anchors)) and (wrong := _worst(found, known, roughness)):
        suspects |= wrong
        known = {node: point for node, point in known.items() if node not in wrong}
    return Review(suspects, _left_out_error(found, known, roughness) if len(known) > fewest else None)


def anchor_variance(found: Scout, anchors: Indices, known: Floats, roughness: float) -> Floats:
    """How far the radio may misplace each anchor, in the units of `known`."""
    scale2 = known.var(axis=0).sum() / (found.points[anchors].var(axis=0).sum() + 1e-9)
    return np.asarray(scale2 * (SCOUT_INFLATION * found.variance[anchors] + (0.1 * max(roughness, SMOOTHEST)) ** 2))


def next_anchor(posterior: Posterior, anchors: Indices, roughness: float) -> int | None:
    """The node whose position, once known, explains the most of the others' variance."""
    free = np.setdiff1d(np.arange(len(posterior.points)), anchors)
    if not len(free):
        return None
    candidates = free[:: -(-len(free) // MOST_CANDIDATES)]
    prior = kernel(posterior.points, np.append(anchors, candidates), max(roughness, SMOOTHEST))
    to_anchors, to_candidates = np.split(prior, [len(anchors)], axis=1)
    among_anchors = to_anchors[anchors] + np.diag(posterior.variance[anchors] + 1e-12)
    left = to_candidates - to_anchors @ np.linalg.solve(among_anchors, to_candidates[anchors])
    left[candidates, np.arange(len(candidates))] += posterior.variance[candidates]
    return int(candidates[np.argmax(np.sum(left[free] ** 2, axis=0) / (left[candidates].diagonal() + 1e-12))])


def _worst(found: Scout, known: dict[int, Floats], roughness: float) -> dict[int, int | None]:
    """The one mistake that best explains the map, if it explains it far better than no mistake does."""
    dimensions, honest = found.points.shape[1], _support(found, known, roughness)
    anywhere = dimensions * (np.log(dimensions / (2 * np.pi)) - np.sum(found.points**2, axis=1)) / 2
    others = {node: {other: point for other, point in known.items() if other != node} for node in known}
    alone = {node: _support(found, others[node], roughness) + anywhere[node] for node in known}
    likeliest = sorted(alone, key=lambda node: -alone[node])
    cases: list[tuple[float, dict[int, int | None]]] = [(alone[likeliest[0]], {likeliest[0]: None})]
    if len(known) > dimensions + 2:
        for one, other in combinations(likeliest[:12], 2):
            swapped = known | {one: known[other], other: known[one]}
            cases.append((_support(found, swapped, roughness) - np.log(len(known)), {one: other, other: one}))
    support, wrong = max(cases, key=lambda case: case[0])
    return wrong if support > honest + WRONG_ODDS else {}


def _support(found: Scout, known: dict[int, Floats], roughness: float) -> float:
    """The log density of the anchors' places in the radio map, if these are their true positions."""
    anchors, surveyed = np.array(list(known)), np.array(list(known.values()))
    if not np.ptp(surveyed, axis=0).any():
        return -np.inf
    places, dimensions = found.points[anchors], surveyed.shape[1]
    misfit = places - similarity(surveyed, np.arange(len(anchors)), places)
    usual = kernel(found.points, anchors, max(roughness, SMOOTHEST))[anchors]
    usual += np.diag(SCOUT_INFLATION * found.variance[anchors] + 1e-9)
    quadratic = dimensions * np.sum(misfit * np.linalg.solve(usual, misfit))
    volume = np.linalg.slogdet(2 * np.pi * usual / dimensions)[1] + 2 * (len(anchors) - 2) * np.log(SEVERITIES)
    return float(np.logaddexp.reduce(SEVERITY_ODDS - (quadratic / SEVERITIES**2 + dimensions * volume) / 2))


def _left_out_error(found: Scout, known: dict[int, Floats], roughness: float) -> float:
    errors = []
    for node, point in known.items():
        others = np.array([other for other in known if other != node])
        surveyed = np.array([known[other] for other in others])
        points = similarity(found.points, others, surveyed)
        variance = np.zeros(len(points))
        variance[others] = anchor_variance(found, others, surveyed, roughness)
        errors.append(warp(points, variance, others, surveyed, roughness).points[node] - point)
    return float(np.sqrt(np.sum(np.square(errors)) / len(errors)))
