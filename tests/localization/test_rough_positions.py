"""An old inventory, together with the radio."""

from math import dist

import numpy as np
import pytest

from motemap.localization.errors import accuracy
from motemap.localization.simulation.textbook import TextbookRadio, simulate
from motemap.localization.solve import solve
from tests.support.solving import by_node, names, statuses

RADIO = TextbookRadio(shadowing_db=5, gain_db=2, correlation_m=8)
RADIUS95 = 5.0


def site_with_inventory(nodes, anchors, seed):
    site = simulate(nodes=nodes, anchors=anchors, side=30, radio=RADIO, spread_anchors=True, seed=seed)
    slips = np.random.default_rng(seed).normal(0, RADIUS95 / 2.45, (nodes, 2))
    rows = zip(site.nodes, (site.points + slips).tolist(), strict=True)
    return site, {node: tuple(point) for node, point in rows if node not in site.anchors}


def solved(site, inventory):
    return solve(site.links(), site.anchors | inventory, rough=dict.fromkeys(inventory, RADIUS95))


@pytest.mark.parametrize(("nodes", "seed"), [(30, 0), (50, 1), (100, 2)])
def test_the_result_beats_both_the_inventory_and_the_radio(nodes, seed):
    site, inventory = site_with_inventory(nodes, 4, seed)
    both = solved(site, inventory)
    inventory_alone = np.sqrt(np.mean([dist(point, site.truth[node]) ** 2 for node, point in inventory.items()]))
    radio_alone = accuracy(solve(site.links(), site.anchors), site.truth).rmse
    assert accuracy(both, site.truth).rmse < 0.95 * min(inventory_alone, radio_alone)
    assert accuracy(both, site.truth).coverage > 0.8
    assert len(both.survey.contradicted) <= 0.05 * nodes


@pytest.mark.parametrize("nodes", [40, 100])
def test_an_inventory_needs_no_anchor(nodes):
    site, inventory = site_with_inventory(nodes, 0, 3)
    solution = solved(site, inventory)
    assert set(statuses(solution).values()) == {"ok"}
    assert accuracy(solution, site.truth).rmse < 0.85 * RADIUS95 / 2.45 * np.sqrt(2)


@pytest.mark.parametrize("seed", range(3))
def test_entries_that_the_radio_contradicts_are_listed_worst_first(seed):
    site, inventory = site_with_inventory(50, 4, seed)
    bad, worst = sorted(inventory, key=lambda node: site.truth[node][0])[:2]
    for node, metres in (bad, 17), (worst, 30):
        inventory[node] = site.truth[node][0] + metres, site.truth[node][1]
    solution = solved(site, inventory)
    assert names(solution.survey.contradicted)[:2] == [worst, bad]
    assert dist((by_node(solution)[worst].x, by_node(solution)[worst].y), site.truth[worst]) < 15


def test_an_entry_that_is_never_heard_keeps_its_place_and_radius():
    site, inventory = site_with_inventory(20, 4, 0)
    lost = by_node(solved(site, inventory | {"lost": (3, 4)}))["lost"]
    assert (lost.x, lost.y, lost.radius95, lost.status) == (3, 4, RADIUS95, "silent")


@pytest.mark.parametrize("seed", range(3))
def test_an_inventory_in_another_frame_is_blamed_and_the_anchors_are_not(seed):
    site, inventory = site_with_inventory(40, 5, seed)
    solution = solved(site, {node: (x + 20, y) for node, (x, y) in inventory.items()})
    assert solution.survey.suspects == ()
    assert len(solution.survey.contradicted) > 0.6 * len(inventory)
    assert accuracy(solution, site.truth).rmse < 1.05 * accuracy(solve(site.links(), site.anchors), site.truth).rmse
