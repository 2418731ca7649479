import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from scipy.spatial.distance import cdist

from benchmarks.paper_experiments import office
from motemap.localization.methods import le_kspp, place
from motemap.localization.methods.graph import range_graph
from motemap.localization.methods.kernel import FEWEST_CANDIDATES, WIDTH, Kernel, profiles
from motemap.localization.methods.spectral import lowest_modes
from motemap.localization.pooling import components
from motemap.localization.simulation.textbook import simulate


@pytest.fixture(scope="module")
def network():
    return components([simulate("random", 40).links()], {}, 2)[0].network


def gaussian_kernel(network, width=WIDTH):
    rows = profiles(network).toarray()
    distances = cdist(rows, rows)
    return np.exp(-(distances**2) / (2 * (width * distances.mean()) ** 2))


def test_the_programs_are_equation_7(network):
    kernel, full = Kernel(network), gaussian_kernel(network)
    candidates = kernel.candidates(10)
    others, grams = candidates.others, le_kspp.programs(kernel, candidates) - le_kspp.RIDGE * np.eye(10)
    drawn = np.random.default_rng(0).random((5, 10))
    for node, (gram, allowed) in enumerate(zip(grams, candidates.allowed, strict=True)):
        weights = drawn * allowed / (drawn @ allowed)[:, None]
        ratio = np.diag(weights @ gram @ weights.T) / np.sum((weights @ full[others[node]] - full[node]) ** 2, axis=1)
        assert node not in others[node]
        np.testing.assert_allclose(ratio, ratio[0], rtol=1e-6)


def test_the_modes_solve_equation_13(network, monkeypatch):
    monkeypatch.setattr("motemap.localization.methods.kernel.WIDTH", 1)  # at the paper's width, K K cannot be factored
    form, full = le_kspp.reconstruction_form(Kernel(network)), gaussian_kernel(network, 1)
    leading = eigh(full @ (np.eye(40) - form.toarray()) @ full, full @ full)[1][:, -3:]
    modes = np.column_stack([np.ones(40), lowest_modes(form, 2)[1]])
    assert subspace_angles(full @ leading, modes).max() < 1e-6


def test_the_candidates_are_the_most_alike_with_those_heard_first():
    network = components([simulate("random", 600, neighbours=12).links()], {}, 2)[0].network
    rows, heard = profiles(network).toarray(), range_graph(network).toarray() > 0
    distances = cdist(rows, rows) + np.diag(np.full(len(rows), np.inf))
    others, found, allowed = Kernel(network).candidates(10)
    np.testing.assert_allclose(found, np.take_along_axis(distances, others, axis=1))
    ranked = distances + 2 * ~heard
    np.testing.assert_allclose(np.take_along_axis(ranked, others, axis=1), np.sort(ranked)[:, :10])
    np.testing.assert_array_equal(allowed.sum(axis=1), np.clip(network.degrees, FEWEST_CANDIDATES, 10))


@pytest.mark.parametrize(("layout", "nodes", "published"), [("grid", 441, 0.149), ("random", 200, 0.175)])
def test_reaches_the_published_error(layout, nodes, published):
    errors = []
    for seed in range(4):
        site = simulate(layout, nodes, side=200, seed=seed)
        component = components([site.links()], site.anchors, 2)[0]
        points = place("le-kspp", component.network)[np.argsort(component.nodes)]
        errors.append(np.linalg.norm(points - site.points, axis=1).mean() / site.radio.reach)
    assert np.mean(errors) < published


def test_reaches_table_1_on_the_measured_office(shared):
    errors = [error for _, series, _, error in office(shared / "sites/office44") if series == "le-kspp"]
    np.testing.assert_array_less(errors, [17.24, 14.11, 11.73, 10.46])
