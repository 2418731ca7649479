"""Simulated sites as the solver meets them: pooled into a network, with a survey that may hold mistakes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from motemap.localization.learned.features import MOST_STOREYS
from motemap.localization.links import Floats, Indices, Links, Mask, Measure
from motemap.localization.network import Network
from motemap.localization.pooling import components
from motemap.localization.priors import Priors
from motemap.localization.simulation.buildings import Deployment, random_deployment
from motemap.localization.simulation.floor_plans import farthest_points, log_uniform

MOST_STATIONS = 30


class TrainingSite(NamedTuple):
    network: Network
    truth: Floats  # (n, 3), with z = 0 unless the survey gives heights
    floors: Indices
    stations: Indices


def random_site(nodes: int, rng: Generator, most_stations: int = MOST_STATIONS) -> TrainingSite:
    """A connected site of exactly this many nodes if they are few, and otherwise of nearly as many."""
    storeys = min(int(rng.choice(MOST_STOREYS, p=[0.77, 0.07, 0.09, 0.04, 0.03])) + 1, nodes // 7)
    stations = round(log_uniform(3, min(nodes / 2, most_stations), rng)) if rng.random() < 0.15 else 0
    stations = min(max(stations, 3 * storeys), most_stations) if stations else 0
    volume = storeys == 1 and rng.random() < 0.04
    deployment = random_deployment(nodes, rng, storeys, stations, volume)
    found = components(_measures(deployment, rng), {}, 2)
    if not found or len(found[0].nodes) < (nodes if nodes <= 64 else max(0.9 * nodes, 65)):
        return random_site(nodes, rng, most_stations)
    order = np.array(found[0].nodes, int)
    has_heights = volume or (storeys == 1 and rng.random() < 0.1)
    network = replace(found[0].network, channels=deployment.channels if found[0].network.has_level.any() else 1)
    truth, is_station = deployment.points[order] * [1, 1, has_heights], np.isin(order, deployment.stations)
    return TrainingSite(network, truth, deployment.floors[order], np.flatnonzero(is_station))


def _measures(deployment: Deployment, rng: Generator) -> list[Links]:
    """Mostly levels; otherwise LQI, ranges, bare links or a mixture."""
    tx, rx = np.nonzero(np.isfinite(deployment.level))
    if not len(tx):
        return []
    names, level = [str(node) for node in range(len(deployment.points))], deployment.level[tx, rx]

    def links(measure: Measure, mean: Floats, rows: Mask) -> Links:
        ones = np.ones(rows.sum())
        return Links(names, tx[rows], rx[rows], -ones.astype(int), mean[rows], 10 * ones, 0 * ones, measure)

    kind, every = rng.choice(["rssi", "lqi", "range", "bare", "mixed"], p=[0.87, 0.02, 0.04, 0.03, 0.04]), tx >= 0
    if kind == "rssi":
        return [links("rssi", level, every)]
    if kind == "lqi":
        middle, width = np.quantile(level, rng.uniform(0.1, 0.6)), level.std() * rng.uniform(0.7, 3) + 0.1
        return [links("lqi", np.round(128 + 127 * np.tanh((level - middle) / width)), every)]
    if kind == "bare":
        return [links("connectivity", np.ones(len(tx)), every)]
    # A range has a relative error of 1 to 35%, and comes out long if something is in the way.
    metres = np.linalg.norm(deployment.points[tx] - deployment.points[rx], axis=1) + 0.05
    detour = rng.exponential(rng.uniform(0, 0.15), len(tx)) * (rng.random(len(tx)) < rng.choice([0, 0.3]))
    metres *= np.exp(rng.normal(0, log_uniform(0.01, 0.35, rng), len(tx)) + detour)
    if kind == "range":
        return [links("range", metres, every)]
    ranging, mute = rng.random((2, len(names))) < rng.uniform(0, [[0.9], [0.6]])
    ranged = ranging[tx] & ranging[rx]
    bare = ~ranged & (mute[tx] | mute[rx])
    with_level = ~bare & (~ranged | (rng.random() < 0.5))
    return [
        links("rssi", level, with_level),
        links("range", metres, ranged),
        links("connectivity", np.ones(len(tx)), bare),
    ]


def random_survey(site: TrainingSite, most_anchors: int, rng: Generator) -> tuple[Priors, Mask]:
    """Anchors, on one site in ten rough positions too, and which of those are wrong."""
    n, size = len(site.truth), np.sqrt(site.truth.var(axis=0).sum())
    radius95, wrong = np.full(n, np.inf), np.zeros(n, bool)
    points = site.truth.copy()
    inventory = rng.random() < 0.1
    if inventory:
        rough = rng.random(n) < rng.choice([1, rng.uniform(0.25, 1)])
        radius95[rough] = size * log_uniform(0.1, 1.2, rng) * np.exp(rng.normal(0, rng.choice([0, 0.5]), rough.sum()))
        slip = rng.normal(0, log_uniform(0.7, 1.3, rng) / 2.45, (rough.sum(), 3)) * radius95[rough, None]
        points[rough] += slip * [1, 1, 0.3 * site.truth[:, 2].any()]
        moved = rough & (rng.random(n) < rng.choice([0, rng.uniform(0, 0.2)]))
        points[moved] = site.truth[rng.integers(n, size=moved.sum())]
        wrong = moved & (np.linalg.norm(points - site.truth, axis=1) > radius95)
    if len(site.stations) or not inventory or rng.random() < 0.7:
        anchors = site.stations if len(site.stations) else _anchors(site, most_anchors, rng)
        radius95[anchors], points[anchors], wrong[anchors] = 0, site.truth[anchors], False
    floor = np.where(np.isfinite(radius95), site.floors, np.nan)
    return Priors(points, radius95, floor).without(np.isinf(radius95)), wrong


def _anchors(site: TrainingSite, most: int, rng: Generator) -> Indices:
    """Usually spread out as an installer would, and otherwise anywhere. A middle floor may have none."""
    n, storeys = len(site.truth), site.floors.max() + 1
    if storeys > 1:
        each = rng.choice([2, 3, 4, 4, 5])
    elif rng.random() < 0.06:
        each = int(n * rng.uniform(0.2, 0.5))
    else:
        each = rng.choice([3, 4, 4, 4, 4, 5, 5, 6, 6, 8] if n <= 64 else [4, 5, 6, 8, 10, 10, 10, 14, 20])
    chosen, anywhere = [], rng.random() < (0.15 if n <= 64 else 0.3)
    skipped = rng.integers(1, storeys - 1) if storeys > 2 and rng.random() < 0.12 else None
    for floor in np.setdiff1d(site.floors, [skipped] if skipped else []):
        members = np.flatnonzero(site.floors == floor)
        count = min(max(each, 3 if storeys == 1 else 2), len(members) // 2, most // storeys)
        among = len(members) if anywhere else max(2, len(members) // 10)
        chosen += members[farthest_points(site.truth[members, :2], count, rng, among)].tolist()
    return np.array(chosen, int)


def with_mistake(priors: Priors, truth: Floats, rng: Generator) -> tuple[Priors, Mask]:
    """An anchor that was carried off, mistyped or swapped with another, and which anchors that leaves wrong."""
    anchors, points, size = rng.permutation(np.flatnonzero(priors.anchors)), priors.points.copy(), truth.std(0).sum()
    one, axis = anchors[0], rng.integers(2)
    origin = truth[:, :2].min(axis=0) + size * rng.normal(0, rng.choice([0.05, 0.5]), 2)
    typed = points[one, :2] - origin
    match rng.choice(["carried", "swapped", "sign", "x for y", "decimal"], p=[0.3, 0.22, 0.16, 0.17, 0.15]):
        case "carried":
            points[one] = truth[rng.integers(len(truth))] + size * rng.normal(0, 0.2, 3) * [1, 1, 0]
        case "swapped":
            points[anchors[:2], :2] = points[anchors[1::-1], :2]
        case "sign":
            points[one, axis] -= 2 * typed[axis]
        case "x for y":
            points[one, :2] = origin + typed[::-1]
        case "decimal":
            points[one, axis] += typed[axis] * rng.choice([-0.9, 9, 9, 9, 99, 9999])
    wrong = priors.anchors & (np.linalg.norm(points - priors.points, axis=1) > 0.3 * size)
    return (priors._replace(points=points), wrong) if wrong.any() else with_mistake(priors, truth, rng)
