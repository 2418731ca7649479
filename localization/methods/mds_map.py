"""MDS-MAP: classical scaling of the shortest paths over every link."""

from motemap.localization.alignment import similarity
from motemap.localization.links import Floats
from motemap.localization.methods.graph import range_graph
from motemap.localization.methods.scaling import scale_paths
from motemap.localization.network import Network

ALIGN = similarity


def embed(network: Network) -> Floats:
    return scale_paths(range_graph(network), network.dimensions)
