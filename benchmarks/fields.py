"""The simulated field of the HLLE paper, which is drawn until it is connected."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from motemap.localization.simulation.textbook import Seed, SimulatedSite, TextbookRadio, simulate


def hlle_field(seed: Seed = 0, reach: float = 34.3, anchors: int = 10) -> SimulatedSite:
    """The HLLE paper's field: 300 connected nodes in a 300 m square, 5% range error, 11 neighbours by default."""
    rng = np.random.default_rng(seed)
    for _ in range(1000):
        site = simulate(
            "random", 300, anchors=anchors, side=300, radio=TextbookRadio(reach, shadowing_db=0.5), seed=rng
        )
        if is_connected(site):
            return site
    raise ValueError(f"the field falls into pieces at a reach of {reach} m")


def is_connected(site: SimulatedSite) -> bool:
    return connected_components(~np.isnan(site.level), directed=False)[0] == 1
