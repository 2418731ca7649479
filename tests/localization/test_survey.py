"""Suspect anchors, the expected error and the next anchor."""

import numpy as np
import pytest

from motemap.localization.errors import accuracy, node_errors
from motemap.localization.simulation.textbook import TextbookRadio, simulate
from motemap.localization.solve import solve

SITE = simulate(nodes=60, anchors=7, side=40, radio=TextbookRadio(reach=30, gain_db=1), spread_anchors=True, seed=8)
ONE, OTHER = sorted(SITE.anchors, key=lambda node: -abs(SITE.anchors[node][0] - SITE.anchors[node][1]))[:2]
X, Y = SITE.anchors[ONE]


@pytest.fixture(scope="module")
def sound():
    return solve(SITE.links(), SITE.anchors)


def test_sound_anchors_are_trusted_and_foretell_the_error(sound):
    assert sound.survey.suspects == ()
    assert 0.6 < sound.survey.expected_error / accuracy(sound, SITE.truth).rmse < 2.5


def test_fewer_anchors_foretell_more_error(sound):
    three = solve(SITE.links(), dict(list(SITE.anchors.items())[:3]))
    assert three.survey.expected_error > sound.survey.expected_error


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({ONE: (10 * X, 10 * Y)}, "mistyped"),
        ({ONE: (X + 1e6, Y)}, "mistyped"),
        ({ONE: (Y, X)}, "x and y"),
        ({ONE: SITE.anchors[OTHER], OTHER: SITE.anchors[ONE]}, "changed ids"),
    ],
)
def test_a_wrong_anchor_is_named_located_and_does_not_bend_the_map(sound, wrong, cause):
    first = solve(SITE.links(), SITE.anchors | wrong)
    for solution in (first, solve(SITE.links(), SITE.anchors | wrong, previous=first)):
        assert {suspect.node for suspect in solution.survey.suspects} == set(wrong)
        assert all(cause in suspect.cause for suspect in solution.survey.suspects)
        assert {position.node for position in solution.positions if position.status == "suspect"} == set(wrong)
        assert accuracy(solution, SITE.truth).rmse < 1.4 * accuracy(sound, SITE.truth).rmse
        assert node_errors(solution, SITE.truth)[ONE] < 8


@pytest.mark.parametrize("mistake", ["wrong sign", "carried"])
def test_the_radii_hold_when_one_of_four_anchors_is_wrong(mistake):
    radio, shares = TextbookRadio(gain_db=1.5, correlation_m=4), []
    for seed in range(6):
        site = simulate(nodes=40, anchors=4, side=14, radio=radio, spread_anchors=True, seed=seed)
        node, (x, y) = max(site.anchors.items(), key=lambda anchor: anchor[1][0])
        wrong = (-x, y) if mistake == "wrong sign" else (x - 12, y)
        shares.append(accuracy(solve(site.links(), site.anchors | {node: wrong}), site.truth).coverage)
    assert np.mean(shares) > 0.88 and min(shares) > 0.7


def test_the_next_anchor_is_where_there_is_none():
    west = sorted(SITE.truth, key=lambda node: SITE.truth[node][0])[:16:3]
    suggested = solve(SITE.links(), {node: SITE.truth[node] for node in west}).survey.next_anchor
    assert SITE.truth[suggested][0] > np.median([x for x, _ in SITE.truth.values()])
