import numpy as np
import pytest
from scipy.sparse import csr_array

from motemap.localization.methods import Collapsed
from motemap.localization.methods.graph import laplacian, range_graph
from motemap.localization.methods.spectral import lowest_modes, unfold
from motemap.localization.pooling import components
from motemap.localization.simulation.textbook import simulate


@pytest.mark.parametrize("n", [30, 400])
def test_the_modes_of_a_chain_are_cosines(n):
    values, modes = lowest_modes(laplacian(csr_array(np.eye(n, k=1) + np.eye(n, k=-1))), 3)
    waves = np.pi * np.arange(1, 4) / n
    np.testing.assert_allclose(values, 2 - 2 * np.cos(waves), rtol=1e-6)
    cosines = np.sqrt(2 / n) * np.cos(np.outer(np.arange(n) + 0.5, waves))
    np.testing.assert_allclose(np.abs(modes), np.abs(cosines), atol=1e-6)


def test_a_form_whose_lowest_modes_are_spikes_is_refused():
    network = components([simulate("random", 140).links()], {}, 2)[0].network
    tied = np.arange(140) >= 30
    with pytest.raises(Collapsed, match="one spot"):
        unfold(
            laplacian(csr_array((range_graph(network).toarray() > 0) * 1.0 * np.outer(tied, tied))),
            network,
            network.ranges,
        )
