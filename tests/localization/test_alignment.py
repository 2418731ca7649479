import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import ortho_group

from motemap.localization.alignment import affine, similarity

both = pytest.mark.parametrize("align", [affine, similarity])
seeded = settings(derandomize=True, deadline=None, max_examples=20)
POINTS = np.random.default_rng(0).uniform(0, 10, (30, 2))


@both
@seeded
@given(st.integers(0, 1000), st.sampled_from([2, 3]), st.floats(1e-6, 1e6))
def test_undoes_shift_turn_mirror_and_scale(align, seed, dimensions, scale):
    rng = np.random.default_rng(seed)
    truth, anchors = rng.normal(size=(20, dimensions)), np.arange(dimensions + 1)
    relative = scale * (truth @ ortho_group.rvs(dimensions, random_state=rng) + 5)
    np.testing.assert_allclose(align(relative, anchors, truth[anchors]), truth, atol=1e-6)


@pytest.mark.parametrize("length", [1, 20], ids=["square", "corridor"])
def test_affine_undoes_a_shear(length):
    truth = np.vstack([[(0, 0), (0, 10), (10, 0), (10, 10)], POINTS]) * [length, 1]
    np.testing.assert_allclose(affine(truth @ [[1, 0.4], [0, 3]], np.arange(4), truth[:4]), truth, atol=1e-9)


@pytest.mark.parametrize("off_line", [0, 0.01, 0.2])
def test_nearly_collinear_anchors_neither_flatten_nor_blow_up_the_map(off_line):
    truth = np.vstack([[(0, 5), (5, 5 + off_line), (10, 5)], POINTS])
    relative = truth + np.random.default_rng(1).normal(0, 0.1, truth.shape)
    np.testing.assert_allclose(pdist(affine(relative, np.arange(3), truth[:3])), pdist(truth), atol=0.7)


@both
@pytest.mark.parametrize("known", [np.empty((0, 2)), [(3, 4)], [(3, 4), (3, 4), (3, 4)]], ids=["none", "one", "same"])
def test_anchors_that_tell_no_scale_do_not_shrink_the_map(align, known):
    placed = align(POINTS, np.arange(len(known)), np.array(known, float))
    np.testing.assert_allclose(pdist(placed), pdist(POINTS))


@both
def test_two_anchors_are_met(align):
    known = np.array([(0.0, 0), (0, 100)])
    np.testing.assert_allclose(align(POINTS, np.arange(2), known)[:2], known, atol=1e-9)


def test_a_fixed_scale_is_kept():
    np.testing.assert_allclose(pdist(similarity(POINTS, np.arange(5), 7 * POINTS[:5], scale=2)), 2 * pdist(POINTS))


@both
@seeded
@given(st.floats(0, 2 * np.pi))
def test_the_side_of_collinear_anchors_does_not_depend_on_their_frame(align, angle):
    known, anchors = np.array([(0.0, 0), (4, 0), (9, 0)]), np.arange(3)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    np.testing.assert_allclose(align(POINTS, anchors, known @ turn), align(POINTS, anchors, known) @ turn, atol=1e-9)
