"""Levels, LQI, ranges and bare links, alone and in one solve."""

from dataclasses import replace

import numpy as np
import pytest

from motemap.localization.errors import accuracy, node_errors
from motemap.localization.simulation.textbook import TextbookRadio, simulate
from motemap.localization.solve import solve
from tests.support.solving import only, statuses

SITE = simulate(nodes=50, anchors=5, side=100, radio=TextbookRadio(reach=55), spread_anchors=True, seed=1)
LEVELS = SITE.links()


def rmse(*measures):
    return accuracy(solve(measures, SITE.anchors), SITE.truth).rmse


@pytest.mark.parametrize(("measure", "most"), [("range", 5), ("connectivity", 9)])
def test_ranges_and_bare_links_give_a_map_but_no_channel(measure, most):
    solution = solve(SITE.links(measure), SITE.anchors)
    assert accuracy(solution, SITE.truth).rmse < most
    assert solution.channel is None


@pytest.mark.parametrize("scale", [lambda dbm: 128 + 127 * np.tanh((dbm + 72) / 12), lambda dbm: 0.01 * dbm + 1])
def test_any_scale_that_rises_with_the_level_serves(scale):
    lqi = replace(LEVELS, mean=scale(LEVELS.mean), measure="lqi")
    assert rmse(lqi) < 1.4 * rmse(LEVELS)
    assert solve(lqi, SITE.anchors).channel is None


@pytest.mark.parametrize("seed", range(3))
def test_a_few_exact_ranges_improve_a_map_of_levels(seed):
    rng = np.random.default_rng(seed)
    metres = np.linalg.norm(SITE.points[LEVELS.tx] - SITE.points[LEVELS.rx], axis=1)
    ranges = replace(LEVELS, mean=metres * rng.normal(1, 0.02, len(metres)), measure="range")
    assert rmse(LEVELS, only(ranges, rng.random(len(metres)) < 0.15)) < 0.7 * rmse(LEVELS)


@pytest.mark.parametrize("measure", ["range", "connectivity"])
def test_nodes_that_have_only_the_rarer_measure_are_placed(measure):
    rare = np.setdiff1d(np.arange(50), SITE.surveyed)[:6]
    theirs = np.isin(LEVELS.tx, rare) | np.isin(LEVELS.rx, rare)
    solution = solve([only(LEVELS, ~theirs), only(SITE.links(measure), theirs)], SITE.anchors)
    assert set(statuses(solution).values()) == {"anchor", "ok"}
    assert np.mean([node_errors(solution, SITE.truth)[SITE.nodes[node]] for node in rare]) < 8
    assert solution.channel.exponent == pytest.approx(SITE.radio.exponent, abs=0.4)
