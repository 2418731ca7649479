"""A random deployment: where the nodes stand, which of them hear each other, and what their radios report."""

from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import squareform

from motemap.localization.links import Floats, Indices, Mask
from motemap.localization.simulation.floor_plans import (
    FloorPlan,
    farthest_points,
    log_uniform,
    place_nodes,
    random_plan,
)
from motemap.localization.simulation.propagation import Pairs, physical_levels, textbook_levels

TEXTBOOK_SHARE = 0.12  # of small sites, and twice that of large ones
DBM_MIDDLE = -60.0  # the level that every RSSI register gets right


class Deployment(NamedTuple):
    points: Floats  # (n, 3) metres
    floors: Indices  # (n,) from 0
    level: Floats  # (n, n) mean dBm by transmitter and receiver, NaN where nothing is heard
    stations: Indices  # if there are any, every link has one of these at an end
    channels: int


def random_deployment(
    nodes: int, rng: Generator, storeys: int = 1, stations: int = 0, volume: bool = False
) -> Deployment:
    """With `volume`, the nodes fill a space that is a third to as high as it is wide, as on racks."""
    per_pole = rng.choice([1, 2, 3], p=[0.88, 0.08, 0.04]) if nodes > 30 * storeys else 1
    plan, floors = random_plan(nodes // (storeys * per_pole), rng), np.arange(nodes) * storeys // nodes
    points = np.vstack([_mounted(plan, count, per_pole, rng) for count in np.bincount(floors)])
    if volume:
        points[:, 2] = rng.random(nodes) * plan.extent.min() * rng.uniform(0.3, 1)
    pairs = Pairs.among(points + np.outer(floors, [0, 0, rng.uniform(2.7, 4.5)]))

    textbook, channels = rng.random() < TEXTBOOK_SHARE * (1 + (nodes > 100)), int(rng.choice([1, 1, 1, 3, 16, 16]))
    path = textbook_levels(pairs, floors, rng) if textbook else physical_levels(plan, pairs, floors, channels, rng)
    level = squareform(path) + _radio_gains(nodes, rng) * (not textbook)
    chosen = _stations(points[:, :2], floors, stations, rng)
    could_hear = _could_hear(nodes, chosen, rng)
    heard = _heard(level, squareform(pairs.distance), could_hear, 0.45 if textbook else 0.09, rng)
    level = np.where(heard, level, np.nan)
    return Deployment(pairs.points, floors, level if textbook else _reported(level, rng), chosen, channels)


def _mounted(plan: FloorPlan, count: int, per_pole: int, rng: Generator) -> Floats:
    """(count, 3): several above each other on poles, or singly at one height, at two or three, or at any."""
    flat = np.repeat(place_nodes(plan, ceil(count / per_pole), rng), per_pole, axis=0)[:count]
    if per_pole > 1:
        return np.column_stack([flat, 0.5 + np.arange(count) % per_pole * rng.uniform(0.4, 1.2)])
    rails = rng.uniform(0.3, 2.8, rng.choice([1, 1, 1, 2, 3, count]))
    return np.column_stack([flat, rng.choice(rails, count)])


def _radio_gains(nodes: int, rng: Generator) -> Floats:
    """Radios differ by up to 1.5 dB. On one site in twelve, some send up to 22 dB weaker."""
    transmit, receive = rng.normal(0, rng.uniform(0, 1.5), (2, nodes))
    transmit -= (rng.random() < 1 / 12) * rng.uniform(5, 22) * (rng.random(nodes) < rng.uniform(0.1, 0.7))
    return transmit[:, None] + receive + rng.normal(0, rng.uniform(0, 1.2), (nodes, nodes))


def _stations(flat: Floats, floors: Indices, count: int, rng: Generator) -> Indices:
    """Receivers or access points, spread over each floor."""
    chosen = []
    for floor, wanted in enumerate(np.bincount(np.arange(count) % (floors.max() + 1))):
        members = np.flatnonzero(floors == floor)
        among = max(2, int(len(members) * rng.choice([0.1, 0.25, 0.6])))
        chosen += members[farthest_points(flat[members], wanted, rng, among)].tolist()
    return np.array(chosen, int)


def _could_hear(nodes: int, stations: Indices, rng: Generator) -> Mask:
    """Stations only listen or only send, and may hear each other too. In a mesh, some nodes may be plain beacons."""
    others = ~np.eye(nodes, dtype=bool)
    if not len(stations):
        return others & (rng.random(nodes) >= rng.choice([0, rng.uniform(0, 0.6)], p=[0.95, 0.05]))
    is_station = np.isin(np.arange(nodes), stations)
    star = others & np.outer(~is_station | (rng.random() < 0.3), is_station)
    return star if rng.random() < 0.5 else star.T


def _heard(level: Floats, distance: Floats, could_hear: Mask, sharp_share: float, rng: Generator) -> Mask:
    """Links end at a sensitivity or at a radius. Some are lost at random, and a neighbour table may be capped."""
    nodes, possible = len(level), could_hear.sum() / len(level)
    fewest = 8 if possible > 60 else 4.5
    everyone = rng.random() < (0.25 if possible > 70 else 0.5)
    share = (
        1
        if everyone or possible <= fewest
        else log_uniform(fewest / possible, 1, rng) ** (0.7 if possible < 70 else 1.1)
    )
    margin = -distance if rng.random() < sharp_share else level + rng.normal(0, rng.uniform(0, 2), level.shape)
    heard = could_hear & (margin >= np.quantile(margin[could_hear], 1 - share))
    lost = np.triu(
        rng.random(level.shape) < rng.choice([0, rng.uniform(0, 0.1), rng.uniform(0, 0.6)], p=[0.7, 0.26, 0.04])
    )
    heard &= ~(lost | lost.T)
    if rng.random() < 0.06:
        table = min(int(log_uniform(2, 17, rng)), nodes - 1)
        heard &= level >= np.sort(np.where(heard, level, -np.inf), axis=0)[-table]
    return heard


def _reported(level: Floats, rng: Generator) -> Floats:
    """An RSSI register has a slope of 0.8 to 1.2, and may saturate at the top or stop at a floor."""
    if rng.random() < 0.15:
        top = np.nanquantile(level, rng.uniform(0.9, 1))
        level = np.minimum(level, top) + 0.15 * np.maximum(level - top, 0)
    if rng.random() < 0.15:
        level = np.maximum(level, np.nanquantile(level, rng.uniform(0, 0.3)))
    return DBM_MIDDLE + rng.uniform(0.8, 1.2) * (level - DBM_MIDDLE)
