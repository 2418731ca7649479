"""The link table in the shapes that the page wants, pooled over channels."""

from typing import NamedTuple

import numpy as np

from gateway.output.site_map import Json
from localization.links import Floats, Indices, Links, Mask


class Pooled(NamedTuple):
    tx: Indices
    rx: Indices
    mean: Floats
    readings: Floats


def matrix(links: Links | None) -> Json:
    """Columns with an entry per directed link. `tx` and `rx` index `nodes`."""
    if links is None:
        return {"measure": "rssi", "nodes": [], "tx": [], "rx": [], "mean": []}
    tx, rx, mean, _ = _pool(links, slice(None))
    columns = {"tx": tx.tolist(), "rx": rx.tolist(), "mean": mean.tolist()}
    return {"measure": links.measure, "nodes": list(links.nodes), **columns}


def of_node(links: Links | None, node: str) -> Json:
    """For each neighbour, what the node heard of it (`in`) and what it heard of the node (`out`), nearest first."""
    if links is None or node not in links.nodes:
        return {"measure": "rssi", "links": []}
    index = links.nodes.index(node)
    pooled = _pool(links, (links.tx == index) | (links.rx == index))
    neighbours: dict[str, Json] = {}
    for entry in np.argsort(pooled.mean if links.measure == "range" else -pooled.mean, kind="stable"):
        tx, rx, mean, readings = (column[entry].item() for column in pooled)
        other, direction = (links.nodes[tx], "in") if rx == index else (links.nodes[rx], "out")
        row = neighbours.setdefault(other, {"node": other, "in": None, "out": None})
        row[direction] = {"mean": mean, "count": readings}
    return {"measure": links.measure, "links": list(neighbours.values())}


def _pool(links: Links, chosen: Mask | slice) -> Pooled:
    size, count = max(len(links.nodes), 1), links.count[chosen]
    pairs, entry = np.unique(links.tx[chosen] * size + links.rx[chosen], return_inverse=True)
    readings = np.bincount(entry, count).astype(float)
    mean = np.bincount(entry, count * links.mean[chosen]) / readings
    return Pooled(pairs // size, pairs % size, mean.round(1), readings)
