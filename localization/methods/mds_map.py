"""MDS-MAP: classical scaling of the shortest paths over every link."""

from localization.alignment import similarity
from localization.links import Floats
from localization.methods.graph import range_graph
from localization.methods.scaling import scale_paths
from localization.network import Network

ALIGN = similarity


def embed(network: Network) -> Floats:
    return scale_paths(range_graph(network), network.dimensions)
