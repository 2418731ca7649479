import numpy as np

from motemap.localization import starts
from motemap.localization.methods import place
from motemap.localization.pooling import components
from motemap.localization.simulation.textbook import simulate


def network(nodes):
    site = simulate("random", nodes, anchors=3, side=30)
    return components([site.links()], site.anchors, 2)[0].network


def test_auto_starts_from_le_kspp_and_hlle():
    surveyed = network(30)
    np.testing.assert_allclose(starts.maps("auto", surveyed), [place("le-kspp", surveyed), place("hlle", surveyed)])


def test_mds_map_stands_in_when_both_collapse():
    small = network(5)
    np.testing.assert_allclose(starts.maps("auto", small), [place("mds-map", small)])
    np.testing.assert_allclose(starts.unrefined("auto", small), place("mds-map", small))


def test_a_named_method_that_collapses_has_no_unrefined_map():
    assert starts.unrefined("hlle", network(5)) is None
