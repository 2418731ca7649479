"""From one solve to the next: a still node holds its place, and a moved one is followed.

Whether a node has moved is read from its weighted centroid: the mean position of its neighbours, weighted by their
levels. That changes when the node's readings do, and costs far less than a solve. While no centroid changes, the last
map stands.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from math import hypot
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array

from motemap.localization.likelihood.fit import STOREY_METRES
from motemap.localization.links import Floats
from motemap.localization.pooling import Component
from motemap.localization.solution import NodeState, Position, Solution, State, Status

FULL_EVERY = 20  # solves; the first few come sooner, while the window fills
CHANGED = 0.2  # the share of links or nodes gained or lost that calls for a new map
# How much of a fresh position a node takes on:
STILL_GAIN, PERIODIC_GAIN, MOVING_GAIN = 0.05, 0.3, 0.7
MOVING_SOLVES = 24  # a little over the default window, by when a moved node's old readings are gone
MOVED_RADII = 0.5  # how far a node must go for its move to be announced
CENTROID_DB = 12.0  # a neighbour this much weaker counts a tenth as much
NEARBY = 1.4  # median links; a neighbour farther than this from the centroid soon counts for nothing
# Shifts of a centroid, over the distance to the neighbours:
TELLING = 0.2  # shows a move
NOISY = 4.0  # unless it is less than this many times the median node's
UNRELATED = 0.6  # at the median node, shows that the last map is no guide


class _Graph(NamedTuple):
    nodes: list[str]
    strength: csr_array  # (n, n) each link's weight in a centroid


def track(
    parts: Sequence[Component],
    nodes: set[str],
    settings: str,
    previous: Solution | None,
    solve_anew: Callable[[Collection[str]], Solution],
) -> Solution:
    """`solve_anew` takes the anchors that were suspect. A `previous` solution counts only under the same `settings`."""
    graph = _graph([part for part in parts if part.network.has_frame])
    if not previous or not (state := previous.state) or state.settings != settings:
        return _first(solve_anew(()), graph, settings)
    suspected = [suspect.node for suspect in previous.survey.suspects]
    old = _points(previous.positions, graph.nodes)
    if abs(graph.strength.nnz - state.links) > CHANGED * state.links or np.isnan(old[:, 0]).mean() > CHANGED:
        return _first(solve_anew(suspected), graph, settings)
    centroid, spread = _centroids(graph, old)
    shift = np.nan_to_num(_apart(centroid, _recalled(state, graph, "centroid")) / spread, nan=np.inf)
    if np.median(shift) > UNRELATED:
        return _first(solve_anew(suspected), graph, settings)

    age, telling = state.age + 1, max(TELLING, NOISY * float(np.median(shift)))
    due = age % FULL_EVERY == 0 or (age < FULL_EVERY and age.bit_count() == 1)
    positions = tuple(position for position in previous.positions if position.status != Status.UNCONFIRMED)
    same_nodes = {position.node for position in positions} == nodes and state.nodes.keys() == set(graph.nodes)
    if same_nodes and not due and shift.max() < telling / 2 and not any(node.moving for node in state.nodes.values()):
        return replace(previous, positions=positions, moved=(), state=replace(state, age=age))
    gain = np.clip((shift / telling) ** 2, PERIODIC_GAIN if due else STILL_GAIN, 1)
    return _advanced(solve_anew(suspected), previous, replace(state, age=age), graph, gain, telling * spread)


def _first(fresh: Solution, graph: _Graph, settings: str) -> Solution:
    points = _points(fresh.positions, graph.nodes)
    centroid = _centroids(graph, points)[0]
    nodes = _node_states(graph, centroid, points, centroid, np.zeros(len(points), int))
    return replace(fresh, state=State(settings, 0, graph.strength.nnz, nodes))


def _advanced(
    fresh: Solution, previous: Solution, state: State, graph: _Graph, gain: Floats, telling: Floats
) -> Solution:
    """Each node takes on its `gain` of the fresh position. A centroid that shifts by `telling` metres shows a move."""
    was_moving = np.array([state.nodes[node].moving if node in state.nodes else 0 for node in graph.nodes])
    gain = np.where(was_moving > 0, np.maximum(gain, MOVING_GAIN), gain)
    gains, before = dict(zip(graph.nodes, gain.tolist(), strict=True)), {p.node: p for p in previous.positions}
    positions = tuple(_blended(before.get(p.node), p, gains.get(p.node, 1)) for p in fresh.positions)
    points, by_node = _points(positions, graph.nodes), {position.node: position for position in positions}
    radius95 = np.array([by_node[node].radius95 or np.inf for node in graph.nodes])

    # Neighbours that were just updated shift a node's centroid, which must not pass for a move of its own.
    centroid = _centroids(graph, _points(previous.positions, graph.nodes))[0]
    by_neighbours = _centroids(graph, points)[0] - centroid
    last, rest, rest_centroid = (_recalled(state, graph, name) for name in ("centroid", "rest", "rest_centroid"))
    away = _apart(points, rest)
    moved = (away > MOVED_RADII * radius95) & (_apart(centroid, rest_centroid) > 1.5 * telling)
    moving = np.where(moved, MOVING_SOLVES, np.maximum(was_moving - 1, 0))
    resting = ((moving == 0) & np.isfinite(away))[:, None]
    rest, rest_centroid = np.where(resting, rest, points), np.where(resting, rest_centroid, centroid)
    centroid += np.nan_to_num(last - centroid) * (1 - gain[:, None])
    nodes = _node_states(graph, centroid + by_neighbours, rest, rest_centroid + by_neighbours, moving)
    announced = tuple(sorted(graph.nodes[node] for node in np.flatnonzero(moved & (was_moving == 0))))
    return replace(fresh, positions=positions, moved=announced, state=replace(state, nodes=nodes))


def _blended(old: Position | None, new: Position, gain: float) -> Position:
    """A node goes at least as far as the edge of its fresh radius, and all the way if its status has changed."""
    if not old or old.status != new.status or old.radius95 is None or new.radius95 is None:
        return new
    start, end = (np.array([p.x, p.y, p.z or 0], float) for p in (old, new))
    way = float(np.linalg.norm(end[:2] - start[:2]))
    gain = max(gain, 1 - new.radius95 / way) if way else gain
    if old.floor != new.floor and (gain == 1 or (new.floor_probability or 0) > 0.8):
        return new
    x, y, z = (start + gain * (end - start)).tolist()
    radius95 = max(hypot(new.radius95, (1 - gain) * way), old.radius95 + gain * (new.radius95 - old.radius95))
    floor = new if old.floor == new.floor else replace(old, floor_probability=1 - (new.floor_probability or 0))
    z = z if new.floor is None and new.z is not None else floor.z
    return replace(floor, x=x, y=y, z=z, radius95=radius95)


def _graph(parts: Sequence[Component]) -> _Graph:
    blocks = [part.network.matrix(10 ** (part.network.level / CENTROID_DB)) for part in parts]
    return _Graph([node for part in parts for node in part.nodes], csr_array(block_diag(blocks)))


def _centroids(graph: _Graph, points: Floats) -> tuple[Floats, Floats]:
    """Each node's centroid (n, 3), and the RMS distance of its neighbours from that. New nodes have no say."""
    links, placed = graph.strength.tocoo(), np.isfinite(points[:, 0])
    node, other, strength = (column[placed[links.col]] for column in (links.row, links.col, links.data))
    centre = points[placed].mean(axis=0)
    offsets = np.nan_to_num(points - centre)
    nearby = np.median(np.sum((offsets[node] - offsets[other]) ** 2, axis=1)) * NEARBY**2 + 1e-12
    # A neighbour that has just arrived is still mapped far away. The first pass ignores levels, which outvotes it.
    share = np.ones(len(node))
    for _ in range(3):
        weights = csr_array((share, (node, other)), links.shape)
        total = weights.sum(axis=1) + 1e-300
        centroid = weights @ offsets / total[:, None]
        share = strength * np.exp(-np.minimum(np.sum((offsets[other] - centroid[node]) ** 2, axis=1) / nearby, 100))
    spread = weights @ np.sum(offsets**2, axis=1) / total - np.sum(centroid**2, axis=1)
    return centroid + centre, np.sqrt(np.maximum(spread, max(np.median(spread) / 4, 1e-12)))


def _points(positions: Sequence[Position], nodes: Sequence[str]) -> Floats:
    """(n, 3), NaN for a node without a position."""
    found = {
        p.node: (p.x, p.y, p.z or STOREY_METRES * (p.floor or 0)) for p in positions if p.status != Status.RELATIVE
    }
    points = np.array([found.get(node, (None, None, None)) for node in nodes], float)
    return np.where(np.isnan(points[:, :1]), np.nan, points)


def _recalled(state: State, graph: _Graph, name: str) -> Floats:
    return np.array([getattr(state.nodes.get(node), name, [np.nan] * 3) for node in graph.nodes])


def _node_states(
    graph: _Graph, centroid: Floats, rest: Floats, rest_centroid: Floats, moving: Floats
) -> dict[str, NodeState]:
    points = (map(tuple, column.round(4).tolist()) for column in (centroid, rest, rest_centroid))
    return dict(zip(graph.nodes, map(NodeState, *points, moving.tolist()), strict=True))


def _apart(points: Floats, others: Floats) -> Floats:
    return np.linalg.norm(points - others, axis=1)
