"""A radio that sends or reports on another scale is named, and does not bend the map."""

from dataclasses import replace

import numpy as np
import pytest

from motemap.localization.errors import accuracy
from motemap.localization.simulation.textbook import TextbookRadio, simulate
from motemap.localization.solve import solve
from tests.support.solving import names, statuses


@pytest.fixture(params=range(3))
def site(request):
    return simulate(
        nodes=35, anchors=4, side=14, radio=TextbookRadio(gain_db=1), spread_anchors=True, seed=request.param
    )


def solved(site, levels):
    return solve(replace(site.links(), mean=levels), site.anchors)


def assert_as_good_as_sound(solution, site):
    sound = solve(site.links(), site.anchors)
    assert sound.survey.faulty_radios == ()
    assert accuracy(solution, site.truth).rmse < 1.3 * accuracy(sound, site.truth).rmse


@pytest.mark.parametrize("offset", [45, -30])
def test_a_receiver_on_another_scale(site, offset):
    links = site.links()
    solution = solved(site, links.mean + offset * (links.rx == 7))
    assert_as_good_as_sound(solution, site)
    assert names(solution.survey.faulty_radios) == [site.nodes[7]]
    assert ("too high" if offset > 0 else "too low") in solution.survey.faulty_radios[0].cause
    assert solution.gains[site.nodes[7]].receive_db == pytest.approx(offset, abs=4)


@pytest.mark.parametrize("level", [0, -60, -128])
def test_a_receiver_stuck_at_one_level(site, level):
    links = site.links()
    solution = solved(site, np.where(links.rx == 7, level, links.mean))
    assert_as_good_as_sound(solution, site)
    assert names(solution.survey.faulty_radios) == [site.nodes[7]]
    assert "one level" in solution.survey.faulty_radios[0].cause


def test_transmit_powers_twenty_decibels_apart(site):
    links = site.links()
    solution = solved(site, links.mean - 20 * (links.tx % 3 == 0))
    assert_as_good_as_sound(solution, site)
    assert names(solution.survey.faulty_radios) == list(site.nodes[::3])


def test_levels_that_never_vary(site):
    solution = solved(site, np.full(len(site.links().mean), -100.0))
    assert set(statuses(solution).values()) == {"anchor", "ambiguous"}
    assert "never vary" in solution.notes[0]
    assert accuracy(solution, site.truth).coverage > 0.85
