from itertools import islice

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from benchmarks.fields import hlle_field, is_connected
from motemap.localization.simulation.layouts import LAYOUTS
from motemap.localization.simulation.textbook import TextbookRadio, simulate


def shadowing(site):
    return site.level - site.radio.mean_dbm(cdist(site.points, site.points))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("nodes", [1, 2, 17, 100])
def test_any_count_of_distinct_nodes(layout, dimensions, nodes):
    site = simulate(layout, nodes, anchors=1, dimensions=dimensions)
    assert np.unique(site.points, axis=0).shape == (nodes, dimensions)
    assert len(site.truth) == nodes


@pytest.mark.parametrize(("layout", "nodes"), [("grid", 441), ("grid-c", 381)])
def test_the_grids_of_the_paper(layout, nodes):
    site = simulate(layout, nodes, side=200)
    assert pdist(site.points).min() == pytest.approx(10)
    assert site.points[-1].tolist() == [200, 200]


def test_the_seed_decides_the_site():
    np.testing.assert_array_equal(simulate(seed=3).level, simulate(seed=3).level)
    assert simulate(seed=3).truth != simulate(seed=4).truth


@pytest.mark.parametrize("dimensions", [2, 3])
def test_density_is_as_asked_away_from_the_edges(dimensions):
    site = simulate("random", 800, dimensions=dimensions, neighbours=15)
    inner = np.all((site.points > 50) & (site.points < site.points.max() - 50), axis=1)
    assert np.isfinite(site.level[inner]).sum(axis=1).mean() == pytest.approx(15, rel=0.1)


def test_shadowing_is_reciprocal_and_has_its_spread():
    shadow = shadowing(simulate())
    np.testing.assert_allclose(shadow, shadow.T)
    assert np.nanstd(shadow) == pytest.approx(3.91, rel=0.05)


def test_gains_make_the_two_directions_differ():
    level = simulate(radio=TextbookRadio(gain_db=2)).level
    assert np.nanstd(level - level.T) == pytest.approx(4, rel=0.15)


def test_correlated_shadowing_is_alike_for_close_nodes():
    site = simulate("grid", 441, side=200, radio=TextbookRadio(reach=500, correlation_m=30))
    shadow = shadowing(site)
    assert np.nanstd(shadow) == pytest.approx(3.91, rel=0.1)
    assert np.nanmean(shadow[1:] * shadow[:-1]) / np.nanvar(shadow) == pytest.approx(0.35, abs=0.1)


@pytest.mark.parametrize("fading", [False, True])
def test_only_a_fading_edge_lets_long_links_through(fading):
    site = simulate(radio=TextbookRadio(fading_edge=fading))
    assert (
        np.any(np.isfinite(site.level) != (cdist(site.points, site.points) <= 50) ^ np.eye(200, dtype=bool)) == fading
    )


def test_ranges_follow_from_the_levels():
    site = simulate(radio=TextbookRadio(shadowing_db=0))
    links = site.links("range")
    np.testing.assert_allclose(links.mean, np.linalg.norm(site.points[links.tx] - site.points[links.rx], axis=1))


def test_packets_come_in_order_and_average_to_the_links():
    site = simulate("grid", 4, anchors=3, side=10)
    packets = list(site.packets(400, start=100, period=2))
    assert packets == sorted(packets) == list(islice(site.packets(start=100, period=2), 4800))
    link = [p for p in packets if (p.tx, p.rx) == ("n0", "n3")]
    assert [(p.time, p.seq) for p in link[:2]] == [(100, 0), (102, 1)]
    assert np.mean([p.rssi for p in link]) == pytest.approx(site.level[0, 3], abs=0.3)


def test_spread_anchors_start_with_the_corners():
    site = simulate("grid", 25, anchors=5, side=4, spread_anchors=True)
    assert set(site.anchors.values()) == {(0, 0), (0, 4), (4, 0), (4, 4), (2, 2)}


def test_the_hlle_field_is_connected_with_eleven_neighbours():
    site = hlle_field()
    assert is_connected(site)
    assert np.isfinite(site.level).sum() / 300 == pytest.approx(11, abs=1)
    assert not is_connected(simulate("random", 300, side=300, radio=TextbookRadio(reach=15)))


@pytest.mark.parametrize(("options", "cause"), [({"layout": "ring"}, "layout"), ({"nodes": 5}, "anchors")])
def test_an_impossible_site_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        simulate(**options)
