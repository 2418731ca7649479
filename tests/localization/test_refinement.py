"""The parts of the refinement, and the whole on measured sites."""

from dataclasses import replace

import numpy as np
import pytest

from motemap.drivers.tables import read_positions
from motemap.drivers.traces import read_trace
from motemap.localization.errors import accuracy
from motemap.localization.pooling import pieces
from motemap.localization.refinement.chain import State
from motemap.localization.refinement.evidence import Evidence
from motemap.localization.refinement.radio import scores
from motemap.localization.refinement.scouting import scout
from motemap.localization.simulator import Radio, simulate
from motemap.localization.solve import solve
from motemap.storage.average import average


def evidence_and_truth(site, links=None):
    nodes, network, _ = pieces(links or site.links(), {}, 2)[0]
    return Evidence(network), np.array([site.truth[node] for node in nodes])


@pytest.mark.parametrize("measure", ["rssi", "connectivity"])
def test_the_scores_are_the_derivatives_of_the_likelihood(measure):
    site = simulate(nodes=25, side=100, radio=Radio(fading_edge=True), seed=1)
    evidence, truth = evidence_and_truth(site, site.links(measure))
    state = State.at(truth, evidence)
    radio = state.radio._replace(cos4=1, sin4=-2, log_near=-6)
    pairs, floors = evidence.pairs(state.points, np.inf)

    def at(radio=radio, points=state.points, gains=state.gains):
        return scores(radio, evidence, pairs.offsets(points), floors, pairs.both(gains), bearings=True)

    def slope(change):
        return pytest.approx((change(1e-3).likelihood - change(-1e-3).likelihood) / 2e-3, rel=0.01, abs=0.05)

    direction = np.random.default_rng(0).normal(size=state.points.shape) / 10
    assert np.sum(pairs.push(at().by_offset) * direction) == slope(lambda h: at(points=state.points + h * direction))
    assert pairs.total(at().by_level) @ direction[0] == slope(lambda h: at(gains=state.gains + h * direction[0]))
    for name, score in zip(radio._fields, at().by_radio, strict=True):
        assert score.sum() == slope(lambda h, name=name: at(radio._replace(**{name: getattr(radio, name) + h})))


def test_levels_clipped_at_the_floor_count_as_silence():
    site = simulate(nodes=80, side=100, radio=Radio(reach=70), seed=2)
    links = site.links()
    clipped = replace(links, mean=np.maximum(links.mean, np.quantile(links.mean, 0.3)))
    assert len(evidence_and_truth(site)[0].level) == len(links.mean) / 2
    assert 0.55 < len(evidence_and_truth(site, clipped)[0].level) / (len(links.mean) / 2) < 0.7


@pytest.mark.parametrize(("correlation_m", "rough"), [(0, 0), (15, 1)])
def test_roughness_tells_shared_shadowing_from_independent(correlation_m, rough):
    site = simulate(nodes=120, side=100, radio=Radio(reach=70, correlation_m=correlation_m), seed=3)
    evidence, truth = evidence_and_truth(site)
    assert scout(evidence, [truth])[1] == pytest.approx(rough, abs=0.1)


def measured(shared, name, anchors):
    truth = read_positions(shared / "sites" / name / "truth.csv").points
    links = average(read_trace(shared / "sites" / name / "links.csv.gz"))
    return links, {node: truth[node] for node in anchors.split()}, truth


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize(
    ("name", "anchors", "rmse"),
    [("office44", "3 10 35 44", 1.8), ("outdoor28", "0 7 14 21", 1.2), ("basement10", "1 2 6 9", 3)],
)
def test_measured_sites(shared, name, anchors, rmse, bounded):
    links, anchors, truth = measured(shared, name, anchors)
    floor = np.array(list(truth.values()))[:, :2]
    scored = accuracy(solve(links, anchors, bounds=(*floor.min(0), *floor.max(0)) if bounded else None), truth)
    assert scored.rmse < rmse
    assert scored.coverage >= 0.8


def test_a_mesh_that_reports_only_its_routes_gets_wide_radii(shared):
    links, anchors, truth = measured(shared, "orchard16", "1 2 5 9")
    assert accuracy(solve(links, anchors), truth).coverage >= 0.8


def test_anchors_typed_to_the_millimetre_in_another_frame_give_the_same_map(shared):
    links, anchors, _ = measured(shared, "outdoor28", "0 7 14 21")
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    turned = {node: (point[:2] @ turn + 100).round(3) for node, point in anchors.items()}
    ours, theirs = (np.array([(p.x, p.y) for p in solve(links, known).positions]) for known in (anchors, turned))
    assert theirs == pytest.approx(ours @ turn + 100, abs=0.01)
