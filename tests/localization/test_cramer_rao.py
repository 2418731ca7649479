import numpy as np
import pytest

from benchmarks.cramer_rao import cramer_rao


@pytest.mark.parametrize("d", [2, 3])
def test_a_node_amid_anchors_on_the_axes(d):
    points = np.vstack([np.zeros(d), 10 * np.eye(d), -10 * np.eye(d)])
    bound = cramer_rao(points, ~np.eye(len(points), dtype=bool), np.arange(1, len(points)), 4, 2)
    range_error = 10 * 4 * np.log(10) / 20
    np.testing.assert_allclose(bound, [range_error * np.sqrt(d / 2)] + [0] * 2 * d)


def test_a_node_with_one_link_has_no_bound_and_spoils_no_other():
    points = np.array([(0.0, 0), (10, 0), (0, 10), (4, 4), (9, 12)])
    heard = np.pad(~np.eye(4, dtype=bool), (0, 1))
    heard[3, 4] = heard[4, 3] = True
    without = cramer_rao(points[:4], heard[:4, :4], np.arange(3), 4, 2)
    np.testing.assert_allclose(cramer_rao(points, heard, np.arange(3), 4, 2), [*without, np.inf], rtol=1e-5)


def test_the_published_bound_of_the_office(shared):
    table = np.genfromtxt(shared / "sites/office44/truth.csv", delimiter=",", skip_header=1)
    corners = np.flatnonzero(np.isin(table[:, 0], [3, 10, 35, 44]))
    bound = cramer_rao(table[:, 1:3], ~np.eye(44, dtype=bool), corners, 3.91, 2.3)
    assert np.sqrt(np.sum(bound**2) / 40) == pytest.approx(0.76, abs=0.01)
