"""Isomap: classical scaling of the shortest paths over each node's shortest links."""

from localization.alignment import similarity
from localization.links import Floats
from localization.methods.graph import thinned_graph
from localization.methods.scaling import scale_paths
from localization.network import Network

ALIGN = similarity
NEIGHBOURS = 12


def embed(network: Network) -> Floats:
    return scale_paths(thinned_graph(network, NEIGHBOURS), network.dimensions)
