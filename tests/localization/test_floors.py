"""Buildings: every node gets its floor."""

import numpy as np
import pytest

from motemap.localization.simulation.floor_plans import farthest_points
from motemap.localization.solution import SolveError
from motemap.localization.solve import solve
from motemap.localization.storeys import find_storeys
from tests.support.solving import by_node, links_of, points_of

STOREY_METRES, FLOOR_LOSS_DB = 3.2, 15


def building(numbers, each, seed):
    """Links, each node's (x, y) and floor, and three anchors a floor."""
    rng, floors = np.random.default_rng(seed), np.repeat(numbers, each)
    points, rise = rng.uniform(0, [30, 15], (len(floors), 2)), np.abs(floors[:, None] - floors)
    metres = np.hypot(np.linalg.norm(points[:, None] - points, axis=2), STOREY_METRES * rise) + 0.2
    shadowing = np.triu(rng.normal(0, 3, metres.shape), 1)
    level = -40 - 25 * np.log10(metres) - FLOOR_LOSS_DB * rise**0.7 + shadowing + shadowing.T
    links = links_of([(f"n{tx}", f"n{rx}", level[tx, rx]) for tx, rx in np.argwhere(level > -95) if tx != rx])
    starts = range(0, len(floors), each)
    anchors = [f"n{start + row}" for start in starts for row in farthest_points(points[start : start + each], 3, rng)]
    nodes = [f"n{row}" for row in range(len(floors))]
    return (
        links,
        dict(zip(nodes, points.tolist(), strict=True)),
        dict(zip(nodes, floors.tolist(), strict=True)),
        anchors,
    )


def share_right(solution, floors):
    return np.mean([position.floor == floors[position.node] for position in solution.positions])


@pytest.mark.parametrize(("numbers", "each"), [([-1, 0, 1], 18), ([2, 3], 45), (range(1, 21), 12)])
def test_floors_of_the_anchors_give_every_node_its_floor(numbers, each):
    links, truth, floors, anchors = building(numbers, each, seed=each)
    solution = solve(links, {n: truth[n] for n in anchors}, floors={n: floors[n] for n in anchors})
    assert share_right(solution, floors) > 0.95
    assert np.mean([position.floor_probability for position in solution.positions]) > 0.85
    assert np.linalg.norm(points_of(solution, truth) - [*truth.values()], axis=1).mean() < 3
    assert solution.channel.floor_loss_db == pytest.approx(FLOOR_LOSS_DB, abs=4)
    assert solution.survey.suspects == ()


def test_heights_that_form_storeys_count_as_floors():
    links, truth, floors, anchors = building([0, 1, 2], 18, seed=1)
    solution = solve(links, {n: (*truth[n], 1 + STOREY_METRES * floors[n]) for n in anchors})
    assert share_right(solution, floors) > 0.95
    assert all(p.z == pytest.approx(1 + STOREY_METRES * p.floor) for p in solution.positions)


def test_one_anchor_a_floor_gives_floors_but_no_trusted_plan():
    links, truth, floors, anchors = building([0, 1, 2], 18, seed=3)
    solution = solve(links, {n: truth[n] for n in anchors[::3]}, floors={n: floors[n] for n in anchors[::3]})
    assert {(p.status, p.radius95) for p in solution.positions} == {("anchor", None), ("ambiguous", None)}
    assert "No floor has two anchors" in solution.notes[0]
    assert share_right(solution, floors) > 0.8


def test_a_site_without_floors_gets_none():
    links, truth, _, anchors = building([0], 18, seed=2)
    found = by_node(solve(links, {n: truth[n] for n in anchors})).values()
    assert {(position.floor, position.floor_probability) for position in found} == {(None, None)}


@pytest.mark.parametrize(
    ("heights", "floors"),
    [
        ([1, 1.4, 4.2, 4.4], [0, 0, 1, 1]),
        ([1, 1, 4, 4, 10, 10], [0, 0, 1, 1, 3, 3]),
        ([0.5, 0.5, 2.5, 2.5], None),  # desks and a ceiling
        ([1, 1, 1, 5], None),  # one mast
        ([0, 1, 2, 3, 4, 5], None),  # a slope
        ([1, 1, 20, 20], None),  # a cliff
    ],
)
def test_which_heights_form_storeys(heights, floors):
    found = find_storeys({}, {str(node): z for node, z in enumerate(heights)})
    assert (found and [*found.floors.values()]) == floors


def test_over_twenty_floors_are_refused():
    with pytest.raises(SolveError, match="from 0 to 20"):
        find_storeys({"a": 0, "b": 20}, {})
