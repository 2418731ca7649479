import numpy as np
import pytest

from motemap.localization.methods.blocks import InnerProducts
from motemap.localization.methods.graph import range_graph
from motemap.localization.pooling import components
from motemap.localization.simulation.textbook import simulate


@pytest.mark.parametrize("neighbours", [12, 200], ids=["sparse", "dense"])
def test_inner_products_match_the_whole_product(neighbours):
    network = components([simulate("random", 600, neighbours=neighbours).links()], {}, 2)[0].network
    vectors, nodes = range_graph(network), np.array([500, 3, 70])
    products, whole = InnerProducts(vectors), vectors.toarray() @ vectors.toarray().T
    np.testing.assert_allclose(products.rows(nodes), whole[nodes])
    np.testing.assert_allclose(products.on_links(network), whole[network.first, network.second])
    compact = products.compact_rows(nodes)
    np.testing.assert_allclose(compact @ compact.T, whole[nodes] @ whole[nodes].T)
