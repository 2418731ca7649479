"""The physical simulator, which the estimator is trained on."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

from motemap.localization.simulation.buildings import random_deployment


def deployments(count, **options):
    return [random_deployment(40, np.random.default_rng(seed), **options) for seed in range(count)]


def test_a_seed_gives_one_site():
    (one,), (other,) = deployments(1), deployments(1)
    np.testing.assert_array_equal(one.level, other.level)


def test_levels_fall_with_distance_on_some_sites_clearly_and_on_others_hardly():
    sites = deployments(40)
    pairs = [(site.level.ravel(), cdist(site.points, site.points).ravel()) for site in sites]
    ranks = [spearmanr(levels, metres, nan_policy="omit").statistic for levels, metres in pairs]
    assert min(ranks) < -0.8 and -0.5 < max(ranks) < 0.1


def test_a_floor_weakens_the_links_through_it():
    through = [
        np.isfinite(site.level[site.floors[:, None] != site.floors]).mean() / np.isfinite(site.level).mean()
        for site in deployments(20, storeys=2)
    ]
    assert np.mean(through) < 0.9


@pytest.mark.parametrize("site", deployments(4, stations=5))
def test_with_stations_every_link_has_one_at_an_end(site):
    tx, rx = np.nonzero(np.isfinite(site.level))
    assert len(site.stations) == 5 and len(tx)
    assert (np.isin(tx, site.stations) | np.isin(rx, site.stations)).all()
