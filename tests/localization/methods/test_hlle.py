import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist
from sklearn.manifold import LocallyLinearEmbedding

from benchmarks.fields import hlle_field
from motemap.localization.methods import hlle, place
from motemap.localization.methods.blocks import smallest
from motemap.localization.methods.graph import neighbourhoods, range_graph
from motemap.localization.methods.scaling import principal_axes
from motemap.localization.methods.spectral import lowest_modes
from motemap.localization.pooling import components


def curved_sheet(dimensions, count):
    flat = np.random.default_rng(0).random((count, dimensions))
    return flat, np.column_stack([np.sin(3 * flat[:, 0]) / 3, np.cos(3 * flat[:, 0]) / 3, flat[:, 1:]])


def hessian_modes(points, dimensions, remainder):
    distances = cdist(points, points)
    members = smallest(distances, 21)[:, 1:]  # scikit-learn leaves a point out of its own neighbourhood
    tangents = principal_axes(distances[members[:, :, None], members[:, None, :]], dimensions)[0]
    return lowest_modes(hlle.hessian_form(members, tangents, remainder), dimensions)[1]


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("count", [120, 300], ids=["dense solver", "sparse solver"])
@pytest.mark.parametrize(("remainder", "radians"), [(1, 1e-5), (hlle.REMAINDER, 0.02)])
def test_agrees_with_scikit_learn(dimensions, count, remainder, radians):
    points = curved_sheet(dimensions, count)[1]
    peer = LocallyLinearEmbedding(n_neighbors=20, n_components=dimensions, method="hessian", eigen_solver="dense")
    assert subspace_angles(hessian_modes(points, dimensions, remainder), peer.fit_transform(points)).max() < radians


def test_the_hessian_alone_flattens_a_clean_sheet():
    flat, points = curved_sheet(2, 140)
    assert subspace_angles(hessian_modes(points, 2, 0), flat - flat.mean(axis=0)).max() < 0.05


@pytest.mark.parametrize("measure", ["range", "connectivity"])
def test_neighbourhoods_borrow_the_nearest_from_further_hops(measure):
    network = components([hlle_field().links(measure)], {}, 2)[0].network
    members, local = neighbourhoods(network, 20)
    assert (members[:, 0] == np.arange(300)).all()
    np.testing.assert_allclose(local[:, 0], np.sort(dijkstra(range_graph(network)))[:, :20])


@pytest.mark.parametrize("seed", range(3))
def test_connectivity_alone_maps_a_site_where_each_node_hears_far_more_than_a_neighbourhood(seed):
    site = hlle_field(seed, reach=130)
    component = components([site.links("connectivity")], site.anchors, 2)[0]
    points = place("hlle", component.network)[np.argsort(component.nodes)]
    assert np.linalg.norm(points - site.points, axis=1).mean() < 0.1 * 130
