from dataclasses import replace

import numpy as np

from motemap.localization import starts
from motemap.localization.methods import place
from motemap.localization.pooling import components
from motemap.localization.simulation.textbook import simulate


def network(nodes):
    site = simulate("random", nodes, anchors=3, side=30)
    return components([site.links()], site.anchors, 2)[0].network


def test_auto_starts_from_le_kspp_and_hlle_whatever_the_anchors():
    surveyed = network(30)
    free = surveyed.without_anchors(surveyed.anchors)
    maps = starts.shapes("auto", replace(surveyed, known=surveyed.known[::-1]), 2)
    np.testing.assert_allclose(maps, [place("le-kspp", free), place("hlle", free)])


def test_mds_map_stands_in_when_both_collapse():
    small = network(5)
    free = small.without_anchors(small.anchors)
    np.testing.assert_allclose(starts.shapes("auto", small, 2), [place("mds-map", free)])
    np.testing.assert_allclose(starts.unrefined("auto", small), place("mds-map", small))


def test_a_named_method_that_collapses_has_no_unrefined_map():
    assert starts.unrefined("hlle", network(5)) is None
