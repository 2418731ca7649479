"""One solve: a position or a reason for every node."""

from collections.abc import Mapping

import numpy as np

from localization.links import Anchors, Bounds, Links
from localization.methods import METHODS, Collapsed, place
from localization.pooling import pieces
from localization.solution import Position, Solution, SolveError


def solve(
    links: Links,
    anchors: Anchors,
    *,
    method: str = "auto",
    refine: bool = True,
    bounds: Bounds | None = None,
    heights: Mapping[str, float] | None = None,
    dimensions: int | None = None,
    previous: Solution | None = None,
) -> Solution:
    if method != "auto" and method not in METHODS:
        raise SolveError(f"there is no method {method!r}; choose from auto, {', '.join(METHODS)}")
    dimensions = dimensions or (3 if len({tuple(p[2:]) for p in anchors.values()} - {()}) > 1 else 2)
    found = {node: Position(node, status="disconnected") for node in links.nodes}
    for nodes, network, _ in pieces(links, anchors, dimensions):
        status = "ok" if len(network.anchors) > dimensions else "relative"
        try:
            points = place("mds-map" if method == "auto" else method, network)
        except Collapsed:
            found |= {node: Position(node, status="collapsed") for node in nodes}
        else:
            found |= {node: Position(node, *p, status=status) for node, p in zip(nodes, points.tolist(), strict=True)}
    for node, point in anchors.items():
        found[node] = Position(node, *np.array(point, float).tolist(), status="anchor" if node in found else "silent")
    return Solution(tuple(found[node] for node in sorted(found)), method)
