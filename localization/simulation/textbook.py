"""Seeded sites, with log-normal shadowing or in a building, as an averaged link matrix or as a stream of packets."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from motemap.localization.links import Floats, Indices, Links
from motemap.localization.simulation.layouts import lay_out, side_for

Seed = int | np.random.Generator

SENSITIVITY_DBM = -105  # of the best 2.4 GHz radios
MOST_IN_BUILDING = 2000  # nodes; every pair's path is traced


@dataclass(frozen=True)
class TextbookRadio:
    """The channel. The defaults are those of the LE-KSPP paper, with a reach that it does not state."""

    reach: float = 50.0  # metres
    fading_edge: bool = False  # a link is heard if it beats the mean level at `reach`, not if it is shorter
    reference_dbm: float = -37.5  # at one metre
    exponent: float = 2.3
    shadowing_db: float = 3.91  # fixed per pair
    correlation_m: float = 0.0  # links whose ends lie this close share half of their shadowing's variance
    gain_db: float = 0.0  # spread of each node's transmit gain, and of its receive gain
    noise_db: float = 2.0  # from one packet to the next

    def mean_dbm(self, metres: Floats | float) -> Floats:
        return np.asarray(self.reference_dbm - 10 * self.exponent * np.log10(np.maximum(metres, 0.01)))


class Packet(NamedTuple):
    time: float
    tx: str
    rx: str
    rssi: float
    seq: int


@dataclass(frozen=True)
class SimulatedSite:
    """A simulated site. `level[tx, rx]` is the mean dBm of a link, and NaN where nothing is heard."""

    nodes: tuple[str, ...]
    points: Floats
    surveyed: Indices  # the rows that are anchors
    level: Floats
    radio: TextbookRadio
    storeys: Indices | None = None  # each node's floor, in a building

    @property
    def truth(self) -> dict[str, tuple[float, ...]]:
        return {node: tuple(point) for node, point in zip(self.nodes, self.points.tolist(), strict=True)}

    @property
    def anchors(self) -> dict[str, tuple[float, ...]]:
        return {self.nodes[row]: tuple(self.points[row].tolist()) for row in self.surveyed}

    @property
    def floors(self) -> dict[str, int]:
        return {} if self.storeys is None else dict(zip(self.nodes, self.storeys.tolist(), strict=True))

    def links(self, measure: Literal["rssi", "range", "connectivity"] = "rssi", readings: int = 5) -> Links:
        """The link matrix without packet noise. Ranges are what the true path-loss model makes of the levels."""
        tx, rx = np.nonzero(~np.isnan(self.level))
        dbm, ones = self.level[tx, rx], np.ones(len(tx))
        metres = 10 ** ((self.radio.reference_dbm - dbm) / (10 * self.radio.exponent))
        mean = {"rssi": dbm, "range": metres, "connectivity": ones}[measure]
        return Links(self.nodes, tx, rx, np.full(len(tx), -1), mean, readings * ones, 0 * ones, measure)

    def packets(
        self, rounds: int | None = None, *, start: float = 0.0, period: float = 1.0, seed: Seed = 0
    ) -> Iterator[Packet]:
        """Each node in turn broadcasts once per `period` seconds, for ever by default. Levels are whole dB."""
        rng = np.random.default_rng(seed)
        for seq in count() if rounds is None else range(rounds):
            for tx, level in enumerate(self.level):
                time = start + period * (seq + tx / len(self.nodes))
                listeners = np.flatnonzero(~np.isnan(level))
                dbm = np.round(rng.normal(level[listeners], self.radio.noise_db))
                for rx, rssi in zip(listeners.tolist(), dbm.tolist(), strict=True):
                    yield Packet(time, self.nodes[tx], self.nodes[rx], rssi, seq)


def simulate(
    layout: str = "random",
    nodes: int = 200,
    *,
    anchors: int = 10,
    dimensions: int = 2,
    side: float | None = None,
    neighbours: float = 30.0,
    radio: TextbookRadio | None = None,
    spread_anchors: bool = False,
    seed: Seed = 0,
) -> SimulatedSite:
    """A square or cube of `side` metres, or else of the size that gives an inner node `neighbours` neighbours.

    Anchors are drawn at random, or with `spread_anchors` as an installer would pick them: far from each other.
    """
    _check_anchors(anchors, nodes)
    rng, radio = np.random.default_rng(seed), radio or TextbookRadio()
    side = side or side_for(layout, nodes, neighbours, radio.reach, dimensions)
    points = lay_out(layout, nodes, side, dimensions, rng)
    distance = _distances(points)
    level = _levels(distance, radio, rng)
    surveyed = _far_apart(distance, anchors) if spread_anchors else rng.permutation(nodes)[:anchors]
    return SimulatedSite(_names(nodes), points, surveyed, level, radio)


def simulate_building(nodes: int, floors: int, *, anchors: int, dimensions: int = 2, seed: Seed = 0) -> SimulatedSite:
    """The seed draws the plan, the walls and the radios. Anchors are shared among the floors, and spread over each."""
    from motemap.localization.simulation.buildings import random_deployment  # it imports SciPy

    _check_anchors(anchors, nodes)
    if not 2 * floors <= nodes <= MOST_IN_BUILDING:
        raise ValueError(f"this building takes {2 * floors} to {MOST_IN_BUILDING:,} nodes, not {nodes:,}")
    deployment = random_deployment(nodes, np.random.default_rng(seed), floors)
    rank_on_floor = np.arange(nodes) - np.searchsorted(deployment.floors, deployment.floors)
    floors_in_turn = deployment.floors[np.argsort(rank_on_floor, kind="stable")]
    surveyed = []
    for floor, wanted in enumerate(np.bincount(floors_in_turn[:anchors])):
        members = np.flatnonzero(deployment.floors == floor)
        surveyed += members[_far_apart(_distances(deployment.points[members, :2]), wanted)].tolist()
    level = np.where(deployment.level >= SENSITIVITY_DBM, deployment.level, np.nan)
    points = deployment.points[:, :dimensions]
    return SimulatedSite(_names(nodes), points, np.array(surveyed, int), level, TextbookRadio(), deployment.floors)


def _check_anchors(anchors: int, nodes: int) -> None:
    if not 0 <= anchors <= nodes:
        raise ValueError(f"{nodes} nodes cannot hold {anchors} anchors")


def _names(nodes: int) -> tuple[str, ...]:
    return tuple(f"n{row:0{len(str(nodes - 1))}}" for row in range(nodes))


def _distances(points: Floats) -> Floats:
    return np.sqrt(sum(np.subtract.outer(axis, axis) ** 2 for axis in points.T))


def _levels(distance: Floats, radio: TextbookRadio, rng: np.random.Generator) -> Floats:
    transmit, receive = rng.normal(0, radio.gain_db, (2, len(distance)))
    level = radio.mean_dbm(distance) + _shadowing(distance, radio, rng) + np.add.outer(transmit, receive)
    heard = level >= radio.mean_dbm(radio.reach) if radio.fading_edge else distance <= radio.reach * (1 + 1e-12)
    np.fill_diagonal(heard, False)
    return np.where(heard, level, np.nan)


def _shadowing(distance: Floats, radio: TextbookRadio, rng: np.random.Generator) -> Floats:
    field = rng.normal(0, radio.shadowing_db, distance.shape)
    if radio.correlation_m:
        root = np.linalg.cholesky(np.exp(-distance / radio.correlation_m) + 1e-9 * np.eye(len(distance)))
        field = (field + root @ rng.normal(0, radio.shadowing_db, distance.shape) @ root.T) / np.sqrt(2)
    return np.asarray((field + field.T) / np.sqrt(2))


def _far_apart(distance: Floats, count: int) -> Indices:
    chosen: list[int] = []
    for _ in range(count):
        gap = distance[chosen].min(axis=0) if chosen else distance.sum(axis=0)
        gap[chosen] = -1  # nodes on one pole are no distance apart
        chosen.append(int(gap.argmax()))
    return np.array(chosen, dtype=np.intp)
