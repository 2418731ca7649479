"""Directed links per channel to connected networks, in a form that owes nothing to names, row order or offset."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from motemap.localization.links import Anchors, Floats, Indices, Links
from motemap.localization.network import Network

DB_PER_DECADE = 30.0  # turns levels into rough ranges, and ranges into levels
LEVEL_STEP = 2.0**-10  # levels are rounded to this, so that rounding errors cannot steer a solve
SHORTEST_RANGE = 1e-3
MOST_READINGS = 1000  # more readings of a link on one channel only repeat its shadowing


class Piece(NamedTuple):
    """A connected part of a site. Its levels are relative to `offset`."""

    nodes: list[str]
    network: Network
    offset: float


def pieces(links: Links, anchors: Anchors, dimensions: int) -> list[Piece]:
    """Every connected part with a link in it, the largest first."""
    n = len(links.nodes)
    usable = (links.tx != links.rx) & np.isfinite(links.mean)
    if not usable.any():
        return []
    tx, rx, level = links.tx[usable], links.rx[usable], _levels(links)[usable]
    offset = float(level.max())
    pair, index = np.unique(np.minimum(tx, rx) * n + np.maximum(tx, rx), return_inverse=True)
    first, second = np.divmod(pair, n)
    level, readings = _pool(index, level - offset, links.count[usable], links.measure == "rssi")
    transmits, weakest = np.bincount(tx, minlength=n) > 0, np.full(n, np.inf)
    np.minimum.at(weakest, rx, level[index])
    labels = connected_components(coo_array((np.ones(len(first)), (first, second)), (n, n)), directed=False)[1]
    order = _canonical_order(first, second, level, np.array([node in anchors for node in links.nodes]))
    found = []
    for label in dict.fromkeys(labels[order]):
        members = order[labels[order] == label]
        if len(members) < 2:
            continue
        rank, inside = np.zeros(n, int), labels[first] == label
        rank[members] = np.arange(len(members))
        pairs = rank[first[inside]], rank[second[inside]]
        nodes = [links.nodes[i] for i in members]
        known = {i: anchors[node][:dimensions] for i, node in enumerate(nodes) if node in anchors}
        metres = 10 ** (-(level[inside] + (offset if links.measure == "range" else 0)) / DB_PER_DECADE)
        network = Network(
            level=_symmetric(len(nodes), pairs, level[inside], np.nan),
            ranges=_symmetric(len(nodes), pairs, metres, 0),
            anchors=np.array(list(known), int),
            known=np.array(list(known.values()), float).reshape(-1, dimensions),
            metric=links.measure == "range",
            readings=_symmetric(len(nodes), pairs, readings[inside], 0),
            transmits=transmits[members],
            weakest=weakest[members],
        )
        found.append(Piece(nodes, network, offset))
    return sorted(found, key=lambda piece: -len(piece.nodes))


def _levels(links: Links) -> Floats:
    if links.measure == "range":
        return -DB_PER_DECADE * np.log10(np.maximum(links.mean, SHORTEST_RANGE))
    return links.mean if links.measure == "rssi" else np.zeros_like(links.mean)


def _pool(index: Indices, level: Floats, count: Floats, as_power: bool) -> tuple[Floats, Floats]:
    """One level per pair. Channels are averaged as power, which a deep fade on one of them hardly moves."""
    weight = count / (count + 1)
    mean = np.bincount(index, weight * (10 ** (level / 10) if as_power else level)) / np.bincount(index, weight)
    pooled = np.round((10 * np.log10(mean) if as_power else mean) / LEVEL_STEP) * LEVEL_STEP
    readings = np.bincount(index, np.minimum(np.ceil(count), MOST_READINGS))
    return pooled.astype(float), readings.astype(float)


def _canonical_order(first: Indices, second: Indices, level: Floats, is_anchor: Floats) -> Indices:
    """The nodes sorted by a digest of their surroundings. It is summed in integers, where order does not matter."""
    node, other = np.concatenate([first, second]), np.concatenate([second, first])
    label = np.tile(np.round(-level / LEVEL_STEP).astype(np.uint64), 2)
    digest = is_anchor.astype(np.uint64)
    for _ in range(4):
        mixed = (digest[other] + label + 1) * np.uint64(0x9E3779B97F4A7C15)
        np.add.at(digest, node, mixed ^ (mixed >> np.uint64(29)))
    return np.argsort(digest, kind="stable")


def _symmetric(n: int, pairs: tuple[Indices, Indices], values: Floats, empty: float) -> Floats:
    matrix = np.full((n, n), empty, float)
    matrix[pairs] = matrix[pairs[::-1]] = values
    return matrix
