"""What the graph network is told. The radio features of a sample of nodes draw on all the links of the site.

So two nodes of a group that cannot hear each other are still described by the path between them and by how alike
their neighbours are. Every feature is continuous in the levels, and none changes with an offset common to them all.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from motemap.localization.learned.model import Inputs
from motemap.localization.links import Floats, Indices
from motemap.localization.network import Network
from motemap.localization.priors import Priors

LARGEST_SITE, MOST_STOREYS = 450, 5  # in training; a larger site is described as one of that size
SILENT_DB = 3.0  # how far below the threshold a silent pair is taken to be
PATH_LINKS = 4096  # a site with more links than this is thinned for its shortest paths
FEWEST_PATH_LINKS = 8  # per node


class RadioFeatures(NamedTuple):
    """For k nodes."""

    pairs: Floats  # (k, k, features)
    nodes: Floats  # (k, features)
    paths: Floats  # (k, k) in no particular unit
    metres: Floats  # (k, k) measured ranges, 0 where there is none

    def of(self, group: Indices) -> "RadioFeatures":
        square = np.ix_(group, group)
        return RadioFeatures(self.pairs[square], self.nodes[group], self.paths[square], self.metres[square])


def path_graph(network: Network) -> csr_array:
    """Each node's strongest links. A link is short if it is loud, and if its ends have the same neighbours."""
    n, strength = len(network), network.level - network.level.min()
    weakness = network.matrix(strength.max() + 1 - strength)
    row = np.repeat(np.arange(n), network.degrees)
    rank = np.lexsort((weakness.data, row)).argsort() - weakness.indptr[row]
    strongest = csr_array((rank < max(FEWEST_PATH_LINKS, PATH_LINKS // n), weakness.indices, weakness.indptr), (n, n))
    kept = strongest + (minimum_spanning_tree(weakness) > 0)
    kept = np.asarray((kept + kept.T)[network.first, network.second])
    first, second = network.first[kept].astype(np.int32), network.second[kept].astype(np.int32)

    profiles = network.matrix(strength + 2 * strength.std() + 0.1)
    profiles = profiles + diags_array(np.full(n, 1.2 * profiles.data.max()))
    profiles = (diags_array(profiles.power(2).sum(axis=1) ** -0.5) @ profiles).tocsr()
    unlike = np.sqrt(np.maximum(2 - 2 * profiles[first].multiply(profiles[second]).sum(axis=1), 1e-6))
    lengths = unlike * 10 ** (-strength[kept] / 45)
    return csr_array((np.r_[lengths, lengths], (np.r_[first, second], np.r_[second, first])), (n, n))


def radio_features(network: Network, graph: csr_array, sample: Indices) -> RadioFeatures:
    """Arrays are (k, n), for the k nodes of the `sample` and all n, until their columns are cut to the sample too."""
    n, own = len(network), (np.arange(len(sample)), sample)

    def rows(per_link: Floats) -> Floats:
        return np.asarray(network.matrix(per_link)[sample].toarray(), np.float32)

    heard, middle, weakest = rows(np.ones(len(network.level))), network.level.mean(), network.level.min()
    threshold = network.hearing_threshold(sample[:, None], np.arange(n))
    testable = np.isfinite(threshold).astype(np.float32)  # silence says nothing of two nodes that never listen
    testable[own] = 0
    silent = np.clip(threshold, weakest - 20, middle + 20).astype(np.float32) - SILENT_DB - middle
    level = (rows(network.level - middle) + (1 - heard) * silent) * testable / 10
    loudest = np.log10(np.sum(heard * 10**level, axis=1) + 1e-9)

    count = np.maximum(testable.sum(axis=1), 1)
    mean = level.sum(axis=1) / count
    deviation = (level - mean[:, None]) * testable
    deviation[own] = loudest - mean
    spread = np.sqrt(np.sum(deviation**2, axis=1) / count + 1e-3)
    column_mean = deviation.sum(axis=0) / (testable.sum(axis=0) + 1)
    centred = deviation - column_mean * testable
    near = heard * 10 ** ((level - loudest[:, None]) / 2)
    near[own] = 1
    two_hops = near @ network.matrix(10 ** ((network.level - middle) / 20).astype(np.float32))

    level_spread = network.level.std() / 10 + 0.05
    level, centred_here = level[:, sample], centred[:, sample]
    testable_here, heard_here = testable[:, sample], heard[:, sample]
    pairs = [
        level,
        level / (level_spread + 0.2),
        centred_here / spread.mean(),
        deviation[:, sample] / spread[:, None],
        deviation[:, sample].T / spread,
        (level - loudest[:, None] + 1.5) * testable_here / 2,
        (level - loudest + 1.5) * testable_here / 2,
        heard_here * np.exp(5 * (np.float32((weakest - middle) / 10) - level).clip(max=0)),  # perhaps clipped
        heard_here,
        testable_here,
        rows(network.has_level.astype(float))[:, sample],
        *(feature for profile in (centred, near, two_hops) for feature in _likeness(profile)),
    ]
    degrees = network.degrees[sample]
    site = [np.log(min(n, LARGEST_SITE) / 40), np.log(network.degrees.mean() / 20), np.log(level_spread + 0.1)]
    site += [np.log(min(network.channels, 16)) / 2]
    nodes = [mean - mean.mean(), spread, loudest - loudest.mean(), degrees / count, np.log(degrees / degrees.mean())]
    nodes += [*site, loudest.mean() - 2, testable.mean(), degrees.sum() / count.sum(), network.has_level.mean()]
    paths = dijkstra(graph, indices=sample)[:, sample]
    return RadioFeatures(_stacked(pairs), _stacked(nodes), paths, rows(np.nan_to_num(network.metres))[:, sample])


def survey_frame(priors: Priors) -> tuple[Floats, float]:
    """The centre and the RMS radius of the surveyed positions."""
    surveyed = priors.points[priors.surveyed]
    return surveyed.mean(axis=0), float(np.sqrt(surveyed.var(axis=0).sum())) + 1e-9


def model_inputs(radio: RadioFeatures, priors: Priors, storeys: int, doubt_anchors: bool) -> Inputs:
    """For one group. With `doubt_anchors`, the network is to expect a mistake among the anchors half of the time."""
    m, surveyed, (centre, size) = len(radio.nodes), priors.surveyed, survey_frame(priors)
    points = np.where(surveyed[:, None], priors.points - centre, 0) / size
    rough = priors.rough
    radius = np.where(rough, priors.radius95 / size, 0)
    floors = priors.floor[:, None] == np.arange(storeys)

    both = np.outer(surveyed, surveyed)
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    paths, ranged = radio.paths / radio.paths.mean(), radio.metres > 0
    rise = np.nan_to_num(np.abs(priors.floor[:, None] - priors.floor)).clip(max=4)
    # The scale at which the paths between surveyed nodes are as long as their distances.
    scale = np.sum(both * apart * paths) / (np.sum(both * paths**2) + 1e-9)
    of_paths = [paths - 1, np.log(paths + 0.05), np.minimum(paths * scale, 6) - 1]
    of_ranges = [ranged, np.minimum(radio.metres / size, 6), ranged * np.log(radio.metres / size + 0.02) / 2]
    of_survey = [np.eye(m), both, both * apart, both * np.log(apart + 0.02) / 2, rise > 0, rise / 2, surveyed]
    pairs = np.concatenate([radio.pairs, _stacked([*of_paths, *of_ranges, *of_survey])], axis=2)

    extents = np.sqrt(np.linalg.eigvalsh(points.T @ points / surveyed.sum()).clip(0))
    own = [surveyed, rough, np.minimum(radius, 3), rough * np.log(radius + 0.02) / 2, np.linalg.norm(points, axis=1)]
    own += [floors.any(axis=1), paths.mean(axis=1) - 1]
    group = [np.log(m / 32), np.log(surveyed.sum() / 6), 3 * extents[0], 2 * extents[1], doubt_anchors]
    group += [np.log(min(storeys, MOST_STOREYS))]
    nodes = np.concatenate([radio.nodes, _stacked([*own, *group])], axis=1)
    arrays = pairs, nodes, points, surveyed, priors.anchors & (not doubt_anchors), floors, np.ones(storeys)
    return Inputs(*(array.astype(np.float32) for array in arrays))


def _likeness(profiles: Floats) -> tuple[Floats, Floats]:
    """The cosine of each two rows, and the logarithm of their distance, which tells the closest ones apart."""
    unit = profiles / (np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-9)
    cosine = unit @ unit.T
    return 2 * (cosine - cosine.mean()), np.log((1.01 - cosine) / (1.01 - cosine.mean())) / 2


def _stacked(features: Sequence[Any]) -> Floats:
    return np.stack(np.broadcast_arrays(*features), axis=-1, dtype=np.float32)
