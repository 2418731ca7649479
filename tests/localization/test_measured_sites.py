"""Measured sites, which the estimator was not trained on. The limits leave room for other weights."""

from dataclasses import replace

import numpy as np
import pytest

from motemap.drivers.tables import read_positions
from motemap.drivers.traces import read_trace
from motemap.localization.errors import accuracy
from motemap.localization.solution import Survey, Suspect
from motemap.localization.solve import solve
from motemap.storage.average import average
from tests.support.solving import points_of


def measured(shared, name, anchors):
    truth = {node: point[:2] for node, point in read_positions(shared / "sites" / name / "truth.csv").points.items()}
    links = average(read_trace(shared / "sites" / name / "links.csv.gz"))
    return links, {node: truth[node] for node in anchors.split()}, truth


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize(
    ("name", "anchors", "rmse"),
    [("office44", "3 10 35 44", 2.1), ("outdoor28", "0 7 14 21", 1.8), ("basement10", "1 2 6 9", 3)],
)
def test_errors_and_radii(shared, name, anchors, rmse, bounded):
    links, anchors, truth = measured(shared, name, anchors)
    plan = np.array(list(truth.values()))
    scored = accuracy(solve(links, anchors, bounds=(*plan.min(0), *plan.max(0)) if bounded else None), truth)
    assert scored.rmse < rmse
    assert scored.coverage >= 0.8


def test_a_mesh_that_reports_only_its_routes_gets_wide_radii(shared):
    links, anchors, truth = measured(shared, "orchard16", "1 2 5 9")
    assert accuracy(solve(links, anchors), truth).coverage >= 0.8


@pytest.mark.parametrize("typed", [(9.6, -10.5), (-9.6, 10.5), (-2.4, 10.5), (9.6, -1.5)])
def test_the_radii_hold_if_a_corner_anchor_has_the_wrong_sign_or_was_carried_off(shared, typed):
    links, anchors, truth = measured(shared, "office44", "3 10 35 44")
    assert accuracy(solve(links, anchors | {"35": typed}), truth).coverage > 0.85


def test_anchors_typed_to_the_millimetre_in_another_frame_give_the_same_map(shared):
    links, anchors, _ = measured(shared, "outdoor28", "0 7 14 21")
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    turned = {node: (point @ turn + 100).round(3) for node, point in anchors.items()}
    assert points_of(solve(links, turned)) == pytest.approx(points_of(solve(links, anchors)) @ turn + 100, abs=0.01)


def test_floors_are_found_and_an_anchor_typed_on_the_wrong_one_is_told_so(shared):
    site = shared / "sites/cetc109"
    anchors, truth = read_positions(site / "anchors.csv"), read_positions(site / "truth.csv")
    plan = {node: point[:2] for node, point in anchors.points.items()}
    links, floors = average(read_trace(site / "links.csv.gz")), anchors.floors | {"ap1": 3}
    solution = solve(links, plan, floors=floors)
    assert np.mean([position.floor == truth.floors[position.node] for position in solution.positions]) > 0.95
    assert any("ap1" in note for note in solution.notes) or solution.survey.suspects

    suspected = replace(solution, survey=Survey(suspects=(Suspect("ap1", ""),)))
    (suspect,) = solve(links, plan, floors=floors, previous=suspected).survey.suspects
    assert suspect.node == "ap1" and "2 lower" in suspect.cause
