"""Every node gets a position or a reason, whatever the data."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motemap.localization.errors import accuracy, node_errors
from motemap.localization.methods import METHODS
from motemap.localization.simulation.textbook import TextbookRadio, simulate
from motemap.localization.solution import SolveError
from motemap.localization.solve import solve
from tests.support.solving import by_node, links_of, points_of, rows_of, statuses

SITE = simulate(nodes=50, anchors=5, side=100, radio=TextbookRadio(reach=55), spread_anchors=True, seed=1)
FREE = [node for node in SITE.nodes if node not in SITE.anchors]


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_the_refinement_improves_on_every_method(method):
    rough, fine = (solve(SITE.links(), SITE.anchors, method=method, refine=refine) for refine in (False, True))
    assert accuracy(fine, SITE.truth).rmse < min(5, accuracy(rough, SITE.truth).rmse)
    assert {position.radius95 for position in rough.positions} == {None}


def test_the_channel_is_found_without_calibration():
    site = simulate(nodes=120, radio=TextbookRadio(exponent=3.4, shadowing_db=3, gain_db=0, fading_edge=True), seed=2)
    channel = solve(site.links(), site.anchors).channel
    assert channel.exponent == pytest.approx(3.4, abs=0.25)
    assert channel.shadowing_db == pytest.approx(3, abs=0.5)


def test_radii_hold_and_rank_the_errors():
    site = simulate(nodes=200, radio=TextbookRadio(fading_edge=True), seed=3)
    solution = solve(site.links(), site.anchors)
    errors, found = node_errors(solution, site.truth), by_node(solution)
    assert 0.88 <= accuracy(solution, site.truth).coverage <= 0.995
    ranked = sorted(errors, key=lambda node: found[node].radius95)
    assert np.mean([errors[node] for node in ranked[-50:]]) > 1.4 * np.mean([errors[node] for node in ranked[:50]])


@pytest.mark.parametrize("method", ["auto", "le-kspp", "hlle"])
def test_three_dimensions(method):
    site = simulate(
        nodes=100, anchors=8, dimensions=3, side=60, radio=TextbookRadio(reach=35), spread_anchors=True, seed=4
    )
    solution = solve(site.links(), site.anchors, method=method)
    assert np.sqrt(np.mean([(p.z - site.truth[p.node][2]) ** 2 for p in solution.positions])) < 2.5
    assert accuracy(solution, site.truth).rmse < 4


def test_known_heights_improve_a_map_in_three_dimensions():
    site = simulate(
        nodes=60, anchors=6, dimensions=3, side=50, radio=TextbookRadio(reach=35), spread_anchors=True, seed=4
    )
    heights = {node: z for node, (_, _, z) in site.truth.items()}
    plain, helped = (solve(site.links(), site.anchors, heights=known) for known in (None, heights))
    assert accuracy(helped, site.truth).rmse < 0.85 * accuracy(plain, site.truth).rmse


def test_anchors_at_slightly_different_heights_leave_the_floor_plan_alone():
    anchors = {node: (*point, 1 + index % 2) for index, (node, point) in enumerate(SITE.anchors.items())}
    solution = solve(SITE.links(), anchors, heights={FREE[0]: 2.5})
    assert np.abs(points_of(solution, FREE) - [SITE.truth[node] for node in FREE]).mean() < 3
    assert by_node(solution)[FREE[0]].z == 2.5
    assert all(0 < position.z < 3 for position in solution.positions)


def test_height_is_not_invented_on_one_floor():
    solution = solve(SITE.links(), {node: (*point, 0) for node, point in SITE.anchors.items()})
    assert {by_node(solution)[node].z for node in FREE} == {None}


def test_no_node_is_put_out_of_bounds():
    points = points_of(solve(SITE.links(), SITE.anchors, bounds=(5, 5, 95, 95)), FREE)
    assert points.min() >= 4.99 and points.max() <= 95.01


def test_no_data_yet():
    assert statuses(solve(links_of([]), {"a": (0, 0)})) == {"a": "silent"}
    assert solve(links_of([]), {}).positions == ()


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_three_nodes(method):
    links = links_of([("a", "b", -60), ("a", "c", -58), ("b", "c", -61)])
    third = by_node(solve(links, {"a": (0, 0), "b": (5, 0)}, method=method))["c"]
    assert third.status == "ambiguous"
    assert np.hypot(third.x, third.y) < 20 and 5 <= third.radius95 < 100


def test_an_embedding_that_collapses_says_so():
    links = links_of([("a", "b", -60), ("a", "c", -58), ("b", "c", -61)])
    solution = solve(links, {"a": (0, 0), "b": (5, 0)}, method="hlle", refine=False)
    assert (by_node(solution)["c"].status, by_node(solution)["c"].x) == ("collapsed", None)


def test_an_embedding_that_puts_the_anchors_on_one_spot_gives_no_giant_map():
    twins = [(twin, "hub", -30) for twin in "abc"] + [(twin, other, -20) for twin, other in ("ab", "bc", "ac")]
    links = links_of([*twins, ("hub", "far", -100), ("far", "farther", -100)])
    solution = solve(links, {"a": (0, 0), "b": (9, 0), "c": (0, 9)}, method="mds-map", refine=False)
    assert statuses(solution)["farther"] == "collapsed"


@pytest.mark.parametrize("stem", FREE[:3])
def test_an_island_a_lone_link_and_an_anchor_never_heard(stem):
    links = links_of([*rows_of(SITE), ("i", "j", -50), ("leaf", stem, -70)])
    solution = solve(links, SITE.anchors | {"mute": (1, 2)})
    found = by_node(solution)
    assert [found[n].status for n in ("i", "j", "leaf", "mute")] == [*["disconnected"] * 2, "ambiguous", "silent"]
    assert found["i"].x is None
    assert found["leaf"].radius95 > 1.5 * found[stem].radius95


def test_two_buildings_with_their_own_anchors():
    far = {f"far {node}": (x + 1000, y) for node, (x, y) in SITE.truth.items()}
    rows = rows_of(SITE) + [(f"far {tx}", f"far {rx}", rssi) for tx, rx, rssi in rows_of(SITE)]
    solution = solve(links_of(rows), SITE.anchors | {f"far {node}": far[f"far {node}"] for node in SITE.anchors})
    assert accuracy(solution, SITE.truth | far).rmse < 5
    assert set(statuses(solution).values()) == {"anchor", "ok"}


def test_two_networks_that_share_the_anchors_are_told_so():
    rows = rows_of(SITE) + [(f"far {tx}", f"far {rx}", rssi) for tx, rx, rssi in rows_of(SITE)]
    one, two, three, *_ = SITE.anchors
    solution = solve(links_of(rows), {one: SITE.truth[one], two: SITE.truth[two], f"far {three}": (900, 40)})
    assert {statuses(solution)[node] for node in FREE} == {"ambiguous"}
    assert {statuses(solution)[f"far {node}"] for node in FREE} == {"underanchored"}
    assert "2 networks that do not hear each other" in solution.notes[0]
    assert not any("line" in note for note in solution.notes)


def test_a_network_with_no_anchor_is_told_so():
    rows = rows_of(SITE) + [(f"far {tx}", f"far {rx}", rssi) for tx, rx, rssi in rows_of(SITE)]
    (note,) = solve(links_of(rows), SITE.anchors).notes
    assert note.startswith("50 nodes") and "no anchor" in note


@pytest.mark.parametrize("seed", range(2))
def test_a_network_many_hops_wide(seed):
    site = simulate(nodes=250, neighbours=14, radio=TextbookRadio(shadowing_db=0.5), spread_anchors=True, seed=seed)
    scored = accuracy(solve(site.links(), site.anchors), site.truth)
    assert scored.mean < 0.05 * site.radio.reach and scored.coverage > 0.85


def test_more_anchors_than_one_group_holds():
    site = simulate(nodes=200, anchors=45, radio=TextbookRadio(fading_edge=True), seed=9)
    solution = solve(site.links(), site.anchors)
    assert accuracy(solution, site.truth).mean < 0.12 * site.radio.reach
    assert solution.survey.suspects == ()


def test_one_way_links():
    solution = solve(links_of([row for row in rows_of(SITE) if row[0] < row[1]]), SITE.anchors)
    assert accuracy(solution, SITE.truth).rmse < 5


def test_beacons_are_not_pushed_apart_for_not_hearing_each_other():
    site = simulate(
        nodes=40, anchors=9, side=30, radio=TextbookRadio(reach=100, shadowing_db=2), spread_anchors=True, seed=5
    )
    rows = [(tx, rx, rssi) for tx, rx, rssi in rows_of(site) if rx in site.anchors and tx not in site.anchors]
    scored = accuracy(solve(links_of(rows), site.anchors), site.truth)
    assert scored.rmse < 3.5 and scored.coverage > 0.85


def test_collinear_anchors_give_a_mirror_image_until_bounds_rule_it_out():
    site = simulate("grid", nodes=49, anchors=0, side=60, radio=TextbookRadio(reach=35), seed=6)
    anchors = {node: point for node, point in site.truth.items() if point[1] == 0}
    unbounded = solve(site.links(), anchors)
    assert set(statuses(unbounded).values()) == {"anchor", "ambiguous"}
    assert accuracy(unbounded, site.truth).coverage > 0.9
    assert "mirror" in unbounded.notes[0]
    for side in (1, -1):
        bounded = solve(site.links(), anchors, bounds=(0, min(0, 60 * side), 60, max(0, 60 * side)))
        assert accuracy(bounded, {node: (x, y * side) for node, (x, y) in site.truth.items()}).rmse < 7
        assert set(statuses(bounded).values()) == {"anchor", "ok"}


@pytest.mark.parametrize("anchors", [{}, {FREE[0]: (1, 1)}, dict.fromkeys(FREE[:3], (1, 1))])
def test_too_few_or_coincident_anchors_give_a_relative_map(anchors):
    solution = solve(SITE.links("range"), anchors)
    assert {p.status for p in solution.positions if p.node not in anchors} == {"relative"}
    true = np.array([SITE.truth[node] for node in FREE[3:]])
    assert points_of(solution, FREE[3:]).var(axis=0).sum() == pytest.approx(true.var(axis=0).sum(), rel=0.25)


def test_an_unknown_method_is_refused():
    with pytest.raises(SolveError, match="choose from auto"):
        solve(SITE.links(), SITE.anchors, method="magic")


node = st.sampled_from("abcdefghi")
coordinate = st.sampled_from([0, 1, 7.5, 20])


@pytest.mark.filterwarnings("error")
@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(node, node, st.sampled_from([-100, -90, -60, -59.5, -20])), max_size=30),
    st.dictionaries(node, st.tuples(coordinate, coordinate) | st.tuples(coordinate, coordinate, coordinate)),
    st.sampled_from(["auto", "le-kspp", "hlle"]),
    st.booleans(),
)
def test_any_small_network_gets_finite_answers_of_a_sane_size(rows, anchors, method, refine):
    links = links_of(rows)
    first = solve(links, anchors, method=method, refine=refine)
    for solution in (first, solve(links, anchors, method=method, refine=refine, previous=first)):
        json.dumps(asdict(solution), allow_nan=False)
        assert set(by_node(solution)) == {*links.nodes, *anchors}
        for position in solution.positions:
            assert (position.x is None) == (position.status in ("disconnected", "underanchored", "collapsed"))
            assert abs(position.x or 0) + abs(position.y or 0) < 500
