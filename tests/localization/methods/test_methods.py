"""What every method owes its caller."""

import subprocess
import sys
import tracemalloc
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.stats import ortho_group

from motemap.localization.links import Links
from motemap.localization.methods import METHODS, Collapsed, blocks, le_kspp, place, sdp
from motemap.localization.pooling import components
from motemap.localization.simulation.textbook import TextbookRadio, simulate
from motemap.localization.solution import SolveError

every_method = pytest.mark.parametrize("name", METHODS)
QUIET = TextbookRadio(shadowing_db=0.2)


def placed(name, links, anchors, dimensions=2):
    (component,) = components([links], anchors, dimensions)
    return place(name, component.network)[np.argsort(component.nodes)]


def sites(*args, **options):
    return [simulate(*args, **options, seed=seed) for seed in range(3)]


def median_error(name, sites, measure="rssi"):
    return np.median([mean_error(name, site, measure) for site in sites])


def mean_error(name, site, measure="rssi"):
    points = placed(name, site.links(measure), site.anchors, site.points.shape[1])
    return np.linalg.norm(points - site.points, axis=1).mean()


def graph(count, pairs):
    tx, rx = np.array(pairs).T
    ones = np.ones(len(tx))
    return Links([f"n{i:02}" for i in range(count)], tx, rx, 0 * tx, ones, ones, 0 * ones, "connectivity")


@every_method
@pytest.mark.parametrize("dimensions", [2, 3])
def test_recovers_a_site_from_good_ranges(name, dimensions):
    drawn = sites("random", 40 if name == "sdp" else 60, dimensions=dimensions, radio=QUIET, spread_anchors=True)
    profiles_only = name.startswith("le-")
    assert median_error(name, drawn, "range") < (0.35 if profiles_only else 0.15) * QUIET.reach


@pytest.mark.parametrize("name", [name for name in METHODS if name != "sdp"])
@pytest.mark.parametrize("measure", ["rssi", "connectivity"])
def test_finds_the_shape_of_a_large_site_without_calibration(name, measure):
    drawn = sites("random", 200, side=200, spread_anchors=True)
    assert median_error(name, drawn, measure) < 0.35 * drawn[0].radio.reach


@pytest.mark.parametrize("name", ["le-kspp", "hlle"])
@pytest.mark.parametrize("seed", range(3))
def test_a_long_site_is_not_mapped_onto_a_harmonic_of_its_length(name, seed):
    site = simulate("grid", 441, side=200, seed=seed)
    inside = np.flatnonzero(site.points[:, 1] < 65)
    strip = replace(
        site,
        nodes=tuple(site.nodes[i] for i in inside),
        points=site.points[inside],
        level=site.level[np.ix_(inside, inside)],
        surveyed=np.array([0, 6, 140, 146]),
    )
    assert mean_error(name, strip) < 0.2 * site.radio.reach


@every_method
def test_ignores_row_order_offset_and_the_frame_of_the_anchors(name):
    site, rng = simulate("random", 30, anchors=5, neighbours=20), np.random.default_rng(0)
    links, turn, shift = site.links(), ortho_group.rvs(2, random_state=1), [5e5, -4e6]
    rows, rank = rng.permutation(len(links.tx)), rng.permutation(30)
    nodes = [site.nodes[i] for i in np.argsort(rank)]
    other = replace(links, nodes=nodes, tx=rank[links.tx[rows]], rx=rank[links.rx[rows]], mean=links.mean[rows] + 17)
    moved = {node: point @ turn + shift for node, point in site.anchors.items()}
    expected = placed(name, links, site.anchors) @ turn + shift
    np.testing.assert_allclose(placed(name, other, moved), expected, rtol=0, atol=0.01)


@every_method
@pytest.mark.parametrize("anchors", [0, 1, 2])
def test_too_few_anchors_give_a_relative_map_in_metres(name, anchors):
    errors = []
    for site in sites("random", 40, anchors=anchors, radio=QUIET):
        found, true = pdist(placed(name, site.links("range"), site.anchors)), pdist(site.points)
        errors.append(np.abs(found - true).mean() / true.mean())
    assert np.median(errors) < 0.2


@every_method
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("count", [2, 3, 7, 12])
def test_a_graph_with_no_shape_gives_a_finite_map_or_collapses(name, dimensions, count):
    chain, star = [(i - 1, i) for i in range(1, count)], [(0, i) for i in range(1, count)]
    for pairs in (chain, star, np.transpose(np.triu_indices(count, 1))):
        try:
            points = placed(name, graph(count, pairs), {"n00": (1, 1, 1), "n01": (1, 1, 1)}, dimensions)
        except Collapsed:
            assert name not in ("mds-map", "isomap")
        else:
            assert points.shape == (count, dimensions)
            assert np.abs(points).max() < 10 * count


@pytest.mark.parametrize("name", ["le-kspp", "le-klpp", "hlle"])
def test_three_nodes_are_too_few_for_a_manifold(name):
    with pytest.raises(Collapsed, match="needs"):
        placed(name, graph(3, [(0, 1), (1, 2)]), {})


def test_dwmds_does_not_buckle_when_the_scale_of_the_ranges_is_unknown():
    drawn = sites("random", 500)
    assert median_error("dwmds", drawn) < median_error("mds-map", drawn)


@pytest.mark.parametrize("name", ["le-kspp", "le-klpp", "hlle", "dhlle"])
def test_the_size_of_the_blocks_does_not_change_the_map(name, monkeypatch):
    site = simulate("random", 300)
    whole = placed(name, site.links(), site.anchors)
    monkeypatch.setattr(blocks, "BLOCK_ENTRIES", 5000)
    monkeypatch.setattr(blocks, "DENSE_SHARE", 1)
    monkeypatch.setattr(le_kspp, "BLOCK_ENTRIES", 5000)
    np.testing.assert_allclose(placed(name, site.links(), site.anchors), whole, rtol=0, atol=0.05)


@pytest.mark.parametrize("name", ["le-kspp", "le-klpp", "hlle", "mds-map", "isomap", "dwmds"])
@pytest.mark.parametrize("hub", [False, True], ids=["mesh", "one node hears all"])
def test_memory_stays_below_one_square_matrix(name, hub):
    count = 4000
    pairs = KDTree(np.random.default_rng(0).random((count, 2))).query_pairs(0.04, output_type="ndarray")
    if hub:
        pairs = np.vstack([pairs, [(0, node) for node in range(1, count)]])
    network = components([graph(count, pairs)], {}, 2)[0].network
    tracemalloc.start()
    try:
        with suppress(Collapsed):
            place(name, network)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * count**2


def test_sdp_states_its_limit():
    site = simulate("random", sdp.MOST_NODES + 1)
    with pytest.raises(SolveError, match=f"at most {sdp.MOST_NODES} connected nodes, not 101"):
        placed("sdp", site.links(), site.anchors)


def test_the_table_and_the_simulator_import_no_solver():
    modules = "motemap.localization.methods, motemap.localization.simulation.textbook"
    check = f"import sys, {modules}; sys.exit('scipy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
