import pytest

from motemap.localization.errors import Accuracy, accuracy, node_errors
from motemap.localization.solution import Position, Solution


def solution(*positions):
    return Solution(positions, "auto")


def test_figures_cover_the_estimated_nodes_only():
    found = solution(
        Position("near", 3, 0, radius95=3.5),
        Position("far", 0, 4, radius95=1, status="ambiguous"),
        Position("anchor", 0, 0, status="anchor"),
        Position("lost", status="disconnected"),
        Position("unframed", 90, 90, status="relative"),
        Position("unsurveyed", 50, 50),
    )
    truth = dict.fromkeys(["near", "far", "anchor", "lost", "unframed", "absent"], (0, 0))
    assert accuracy(found, truth) == Accuracy(2, 2, pytest.approx(12.5**0.5), 3.5, pytest.approx(3.95), 0.5)


@pytest.mark.parametrize(("z", "true", "error"), [(12, (0, 0, 0), 13), (None, (0, 0, 9), 5), (12, (0, 0), 5)])
def test_height_counts_only_where_both_have_one(z, true, error):
    assert node_errors(solution(Position("a", 3, 4, z)), {"a": true}) == {"a": error}


def test_nothing_is_invented():
    assert accuracy(solution(), {}) == Accuracy(0, 0)
    assert accuracy(solution(Position("a", 1, 0)), {"a": (0, 0)}).coverage is None
