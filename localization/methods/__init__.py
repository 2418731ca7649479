"""The published methods, unrefined.

A method is a module with `embed(network)`, which gives a map in the units of the network's ranges, and `ALIGN`, the
function of `motemap.localization.alignment` that moves that map onto the anchors. Ties are settled by node order,
which `motemap.localization.pooling` derives from the data.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from motemap.localization.links import Floats

if TYPE_CHECKING:  # the command line reads `METHODS` at start-up, and must not wait for scipy
    from motemap.localization.network import Network

METHODS = {
    "le-kspp": "motemap.localization.methods.le_kspp",
    "hlle": "motemap.localization.methods.hlle",
    "dhlle": "motemap.localization.methods.dhlle",
    "le-klpp": "motemap.localization.methods.le_klpp",
    "mds-map": "motemap.localization.methods.mds_map",
    "isomap": "motemap.localization.methods.isomap",
    "dwmds": "motemap.localization.methods.dwmds",
    "sdp": "motemap.localization.methods.sdp",
}


class Collapsed(Exception):
    """The method found no usable map of this network."""


def place(name: str, network: Network) -> Floats:
    """The method's map in the frame of the anchors, or as far into it as they allow."""
    return align(name, embed(name, network), network)


def embed(name: str, network: Network) -> Floats:
    """The method's map before alignment, one row per node."""
    points: Floats = import_module(METHODS[name]).embed(network)
    if not np.isfinite(points).all():
        raise Collapsed("the map is not finite")
    return points


def align(name: str, relative: Floats, network: Network) -> Floats:
    """A map from `embed`, moved onto the anchors in the method's own way."""
    too_few = len(network.anchors) <= network.dimensions
    scale = 1.0 if network.metric and too_few else None
    placed: Floats = import_module(METHODS[name]).ALIGN(relative, network.anchors, network.known, scale)
    return placed
