"""The published methods, unrefined.

A method is a module with `embed(network)`, which gives a map in the units of the network's ranges, and `ALIGN`, the
function of `localization.alignment` that moves that map onto the anchors.
"""

from importlib import import_module

import numpy as np

from localization.links import Floats, Indices
from localization.network import Network

METHODS = {
    "le-kspp": "localization.methods.le_kspp",
    "hlle": "localization.methods.hlle",
    "dhlle": "localization.methods.dhlle",
    "le-klpp": "localization.methods.le_klpp",
    "mds-map": "localization.methods.mds_map",
    "isomap": "localization.methods.isomap",
    "dwmds": "localization.methods.dwmds",
    "sdp": "localization.methods.sdp",
}


class Collapsed(Exception):
    """The method found no usable map of this network."""


def place(name: str, network: Network) -> Floats:
    """The method's map in the frame of the anchors, or as far into it as they allow."""
    return align(name, embed(name, network), network)


def embed(name: str, network: Network) -> Floats:
    """The method's map before alignment, one row per node."""
    order = _canonical_order(network)
    rank, pairs = np.argsort(order), np.ix_(order, order)
    ordered = Network(network.level[pairs], network.ranges[pairs], rank[network.anchors], network.known, network.metric)
    points: Floats = import_module(METHODS[name]).embed(ordered)
    if not np.isfinite(points).all():
        raise Collapsed("the map is not finite")
    return points[rank]


def align(name: str, relative: Floats, network: Network) -> Floats:
    """A map from `embed`, moved onto the anchors in the method's own way."""
    too_few = len(network.anchors) <= network.dimensions
    scale = 1.0 if network.metric and too_few else None
    placed: Floats = import_module(METHODS[name]).ALIGN(relative, network.anchors, network.known, scale)
    return placed


def _canonical_order(network: Network) -> Indices:
    """The nodes sorted by a digest of their surroundings, so that no tie is settled by the order they came in."""
    node, other = np.nonzero(network.heard)
    ranges = network.ranges[node, other]
    closeness = 1 / (1 + ranges / ranges.mean())
    digest: Floats = np.ones(len(network))
    for _ in range(4):
        digest = np.bincount(node, closeness * np.sqrt(digest[other]), len(network)).astype(float)
    return np.argsort(digest, kind="stable")
