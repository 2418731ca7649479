"""The derivatives of the likelihood are written by hand, so they are checked against finite differences."""

from dataclasses import replace

import numpy as np
import pytest

from motemap.localization.estimate import relative_fit
from motemap.localization.likelihood.observations import observe
from motemap.localization.likelihood.radio import Radio, scores
from motemap.localization.pooling import components
from motemap.localization.priors import Priors
from motemap.localization.simulation.textbook import TextbookRadio, simulate

RADIO = Radio(10, 9, 12, -1, 1.3, -1.5, 3.9, -1.5, 2)
STEP = 0.01


def network_of(site, *measures):
    part = components([site.links(measure) for measure in measures], {}, 2)[0]
    return part.network, np.array([site.truth[node] for node in part.nodes])


@pytest.fixture(scope="module", params=range(2))
def pairs(request):
    site = simulate(nodes=25, side=90, radio=TextbookRadio(fading_edge=True), seed=request.param)
    network, points = network_of(site, "rssi", "range")
    seen = observe(network, points, np.arange(25) % 3, np.inf)
    assert len(seen.threshold)
    return seen, np.sum((points[seen.first] - points[seen.second]) ** 2, axis=1)


def scored(pairs, radio=RADIO, log_stretch=0, gains=0):
    seen, squared = pairs
    squared = (squared + np.exp(2 * radio.log_near)) * np.exp(2 * log_stretch)
    return scores(radio, seen, squared, np.full(len(squared), gains), worth=0.7)


def slope(likelihood_at):
    return pytest.approx((likelihood_at(STEP) - likelihood_at(-STEP)) / (2 * STEP), rel=0.02, abs=0.05)


@pytest.mark.parametrize("name", Radio._fields)
def test_the_derivative_by_each_parameter(pairs, name):
    found = scored(pairs).by_radio[Radio._fields.index(name)].sum()
    assert found == slope(lambda step: scored(pairs, RADIO._replace(**{name: getattr(RADIO, name) + step})).likelihood)


def test_the_derivatives_by_distance_and_gain(pairs):
    assert scored(pairs).by_log_distance.sum() == slope(lambda step: scored(pairs, log_stretch=step).likelihood)
    assert scored(pairs).by_level.sum() == slope(lambda step: scored(pairs, gains=step).likelihood)


@pytest.mark.parametrize("fading_edge", [False, True])
def test_shared_shadowing_is_found_only_where_there_is_some(fading_edge):
    def correlation(metres):
        site = simulate(nodes=100, side=100, radio=TextbookRadio(fading_edge=fading_edge, correlation_m=metres))
        network, points = network_of(site, "rssi")
        held = Priors(np.pad(points, [(0, 0), (0, 1)]), np.where(np.arange(100) % 5, np.inf, 0), np.zeros(100))
        return relative_fit([points], network, held).correlation

    assert correlation(0) < 0.03 < correlation(25)


def test_levels_clipped_at_the_floor_count_as_silence():
    site = simulate(nodes=80, side=100, radio=TextbookRadio(reach=70), seed=2)
    network, points = network_of(site, "rssi")
    clipped = replace(network, level=np.maximum(network.level, np.quantile(network.level, 0.3)))
    heard = [len(observe(each, points, np.zeros(80, int), np.inf).level) for each in (network, clipped)]
    assert heard[0] == len(network.level) and 0.55 < heard[1] / heard[0] < 0.7
