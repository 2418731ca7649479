import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from scipy.spatial.distance import cdist

from benchmarks.paper_experiments import office
from motemap.localization.methods import le_kspp, place
from motemap.localization.methods.kernel import WIDTH, Kernel, inner_products, profiles
from motemap.localization.methods.spectral import lowest_modes
from motemap.localization.pooling import pieces
from motemap.localization.simulator import simulate


@pytest.fixture(scope="module")
def network():
    return pieces(simulate("random", 40).links(), {}, 2)[0].network


def gaussian_kernel(network, width=WIDTH):
    distances = cdist(profiles(network), profiles(network))
    return np.exp(-(distances**2) / (2 * (width * distances.mean()) ** 2))


def test_the_programs_are_equation_7(network):
    kernel, full = Kernel(network), gaussian_kernel(network)
    others, allowed = kernel.candidates(10)
    grams = le_kspp.programs(kernel, others, allowed) - le_kspp.RIDGE * np.eye(10)
    weights = np.random.default_rng(0).dirichlet(np.ones(10), 5)
    for node, gram in enumerate(grams):
        ratio = np.diag(weights @ gram @ weights.T) / np.sum((weights @ full[others[node]] - full[node]) ** 2, axis=1)
        assert node not in others[node]
        np.testing.assert_allclose(ratio, ratio[0], rtol=1e-6)


def test_the_modes_solve_equation_13(network, monkeypatch):
    monkeypatch.setattr("motemap.localization.methods.kernel.WIDTH", 1)  # at the paper's width, K K cannot be factored
    form, full = le_kspp.reconstruction_form(Kernel(network)), gaussian_kernel(network, 1)
    leading = eigh(full @ (np.eye(40) - form.toarray()) @ full, full @ full)[1][:, -3:]
    modes = np.column_stack([np.ones(40), lowest_modes(form, 2)[1]])
    assert subspace_angles(full @ leading, modes).max() < 1e-6


@pytest.mark.parametrize("filled", [0.02, 0.5])
def test_inner_products_are_the_same_sparse_or_dense(filled):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(80, 80)) * (rng.random((80, 80)) < filled)
    np.testing.assert_allclose(inner_products(rows), rows @ rows.T, atol=1e-12)


@pytest.mark.parametrize(("layout", "nodes", "published"), [("grid", 441, 0.149), ("random", 200, 0.175)])
def test_reaches_the_published_error(layout, nodes, published):
    site = simulate(layout, nodes, side=200)
    piece = pieces(site.links(), site.anchors, 2)[0]
    points = place("le-kspp", piece.network)[np.argsort(piece.nodes)]
    assert np.linalg.norm(points - site.points, axis=1).mean() < published * site.radio.reach


def test_reaches_table_1_on_the_measured_office(shared):
    errors = [error for _, series, _, error in office(shared / "sites/office44") if series == "le-kspp"]
    np.testing.assert_array_less(errors, [17.24, 14.11, 11.73, 10.46])
