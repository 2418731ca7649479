"""The same data gives the same map, and nearly the same data nearly the same map."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motemap.localization.simulation.textbook import TextbookRadio, simulate
from motemap.localization.solve import solve
from tests.support.solving import only, points_of, with_noise

RADIO = TextbookRadio(gain_db=2, correlation_m=10)


@settings(max_examples=6, derandomize=True, deadline=None)
@given(st.sampled_from([30, 80]), st.integers(0, 999), st.floats(0, 6.28), st.floats(-1e4, 1e4), st.floats(-20, 20))
def test_names_order_frame_and_offset_change_nothing(nodes, seed, angle, shift, offset):
    site = simulate(nodes=nodes, anchors=4, side=60, radio=RADIO, spread_anchors=True, seed=seed)
    links, random = site.links(), np.random.default_rng(seed)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    index = random.permutation(nodes)
    name = {node: f"mote {index[i]}" for i, node in enumerate(links.nodes)}
    other = replace(links, nodes=[f"mote {i}" for i in range(nodes)], tx=index[links.tx], rx=index[links.rx])
    other = only(replace(other, mean=links.mean + offset), random.permutation(len(links.tx)))
    moved = solve(other, {name[node]: point @ turn + shift for node, point in site.anchors.items()})
    expected = points_of(solve(links, site.anchors), name) @ turn + shift
    assert points_of(moved, name.values()) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_fiftieth_of_a_decibel_moves_no_node_by_a_twentieth_of_a_metre(seed):
    site = simulate(nodes=30, anchors=4, side=14, radio=RADIO, spread_anchors=True, seed=seed)
    before, after = (points_of(solve(with_noise(site.links(), db, seed), site.anchors)) for db in (0, 0.02))
    assert np.linalg.norm(after - before, axis=1).max() < 0.05
