"""The floors of a building, from the survey's `floor` column or from heights that plainly form storeys."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from motemap.localization.solution import SolveError

MOST_FLOORS = 20
STOREY_METRES = 2.4, 6.5  # from one floor to the next
GAP_METRES = 1.7  # with no node in it, between two storeys
THICKEST = 1.5  # metres between the heights on one storey


class Storeys(NamedTuple):
    floors: Mapping[str, int]  # of the nodes whose floor is known
    heights: Mapping[int, float]  # the usual z on each floor; empty unless heights are given from one datum

    @property
    def lowest(self) -> int:
        return min(self.floors.values())

    @property
    def total(self) -> int:
        return max(self.floors.values()) - self.lowest + 1


def find_storeys(floors: Mapping[str, int], heights: Mapping[str, float]) -> Storeys | None:
    floors = floors or _floors_by_height(heights)
    if not floors:
        return None
    found = Storeys(floors, {})
    if found.total > MOST_FLOORS:
        span = f"{found.lowest} to {max(floors.values())}"
        raise SolveError(f"the floors run from {span}, and a site may have {MOST_FLOORS} at most")
    on_floor = {floor: [z for node, z in heights.items() if floors.get(node) == floor] for floor in floors.values()}
    numbers = sorted(floor for floor in on_floor if on_floor[floor])
    usual = [float(np.median(on_floor[floor])) for floor in numbers]
    if len(usual) < 2 or np.diff(usual).min() < GAP_METRES:
        return found
    every = range(found.lowest, found.lowest + found.total)
    return Storeys(floors, dict(zip(every, np.interp(every, numbers, usual).tolist(), strict=True)))


def _floors_by_height(heights: Mapping[str, float]) -> dict[str, int]:
    """Counted from 0. Empty unless the heights fall into thin layers of several nodes, a storey or more apart."""
    nodes = sorted(heights, key=heights.__getitem__)
    z = np.array([heights[node] for node in nodes])
    layers = np.split(z, np.flatnonzero(np.diff(z) > GAP_METRES) + 1)
    if len(layers) < 2 or any(len(layer) < 2 or np.ptp(layer) > THICKEST for layer in layers):
        return {}
    rises = np.diff([np.median(layer) for layer in layers])
    if not STOREY_METRES[0] <= rises.min() <= STOREY_METRES[1]:
        return {}
    storey = np.median(rises[rises < 1.75 * rises.min()])
    numbers = np.cumsum([0, *np.floor(rises / storey + 0.3).clip(1)]).astype(int)
    if numbers[-1] >= MOST_FLOORS:
        return {}
    return dict(zip(nodes, np.repeat(numbers, [len(layer) for layer in layers]).tolist(), strict=True))
