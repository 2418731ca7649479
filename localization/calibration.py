"""Evens out radios that send or report on another scale, and finds receivers whose levels mean nothing.

With t_i the transmit gain of node i and r_i its receive gain, the level of j's packets at i is path_ij + t_j + r_i.
The path is the same both ways, so the two directions of a link measure each node's imbalance u = t - r, wherever the
nodes are. Whether t or r is to blame shows in the node's strongest links, which are about as loud for every node.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import cg
from scipy.special import softmax

from motemap.localization.links import Floats, Indices, Mask

# The three cases: sound, the transmitter is off, the receiver is off. People change transmit powers on purpose.
CASE_SHARES = np.array([0.9, 0.09, 0.01])
IMBALANCE_DB = np.array([2.5, 15.0, 30.0])  # the standard deviation of u in each case
BLAME = np.array([0.0, 0.5, -0.5])  # (t + r) / 2 over u
LOUDNESS_DB = 5.0  # how much a node's place alone changes its loudness
FEWEST_LEVELS = 5  # to call a receiver stuck
STUCK_SPREAD = 0.05  # over that of the usual receiver


class Gains(NamedTuple):
    """dB per node, about the usual radio."""

    transmit: Floats
    receive: Floats


def stuck_receivers(tx: Indices, rx: Indices, level: Floats, nodes: int) -> Mask:
    """Those that report one level whoever sends, unless it is the weakest of the site and they hear few."""
    heard = np.bincount(rx, minlength=nodes)
    mean = _mean_by(rx, level, nodes)
    spread = np.sqrt(_mean_by(rx, (level - mean[rx]) ** 2, nodes))
    telling = heard >= FEWEST_LEVELS
    if not telling.any():
        return telling
    merely_distant = (mean < level.min() + 1) & (_mean_by(tx, level, nodes) < np.quantile(level, 0.1) + 1)
    return telling & (spread < STUCK_SPREAD * np.median(spread[telling])) & ~merely_distant


def estimate_gains(tx: Indices, rx: Indices, level: Floats, nodes: int) -> Gains:
    """From one level per directed link, sorted by `tx` and then `rx`."""
    imbalance, two_way = _imbalance(tx, rx, level, nodes)
    node, other = np.r_[tx, rx], np.r_[rx, tx]
    balanced = np.tile(level - (imbalance[tx] - imbalance[rx]) / 2, 2)
    shares, common = CASE_SHARES, np.zeros(nodes)  # common = (t + r) / 2
    for _ in range(4):  # expectation-maximization, since a node's loudness holds its neighbours' gains too
        loudness = _loudness(node, balanced - common[other], nodes)
        loudness -= np.median((loudness - common)[np.unique(node)])
        misfit = (imbalance[:, None] / IMBALANCE_DB) ** 2
        misfit += ((loudness[:, None] - BLAME * imbalance[:, None]) / LOUDNESS_DB) ** 2
        cases = softmax(np.log(shares / IMBALANCE_DB) - misfit / 2, axis=1)
        shares, common = (cases.sum(axis=0) + 10 * CASE_SHARES) / (nodes + 10), cases @ BLAME * imbalance
    receive = common - imbalance / 2
    return Gains(common + imbalance / 2, receive + _listeners_offset(rx, level, ~two_way))


def _imbalance(tx: Indices, rx: Indices, level: Floats, nodes: int) -> tuple[Floats, Mask]:
    """The least-squares u with u_tx - u_rx = level - its reverse, and which nodes have a link both ways."""
    keys = tx * nodes + rx
    reverse = np.minimum(np.searchsorted(keys, rx * nodes + tx), len(keys) - 1)
    both = keys[reverse] == rx * nodes + tx
    degree = np.bincount(tx[both], minlength=nodes)
    if not both.any():
        return np.zeros(nodes), degree > 0
    laplacian = diags_array(degree + 0.01) - csr_array((np.ones(both.sum()), (tx[both], rx[both])), (nodes, nodes))
    imbalance = cg(laplacian, np.bincount(tx[both], (level - level[reverse])[both], nodes), rtol=1e-8)[0]
    return (imbalance - np.median(imbalance[degree > 0])) * (degree > 0), degree > 0


def _listeners_offset(rx: Indices, level: Floats, one_way: Mask) -> Floats:
    """For receivers that nobody hears: the expected gain, given only how far their mean is from the others'."""
    nodes = len(one_way)
    telling = np.bincount(rx, minlength=nodes) >= FEWEST_LEVELS
    if telling.sum() < 3:
        return np.zeros(nodes)
    mean = _mean_by(rx, level, nodes)
    excess = mean - np.median(mean[telling])
    spreads = np.array([LOUDNESS_DB + np.median(np.abs(excess[telling])), IMBALANCE_DB[2]])
    cases = softmax(np.log(CASE_SHARES[::2] / spreads) - (excess[:, None] / spreads) ** 2 / 2, axis=1)
    return cases[:, 1] * excess * (telling & one_way)


def _loudness(node: Indices, level: Floats, nodes: int) -> Floats:
    """A soft maximum of each node's levels."""
    return 20 * np.log10(np.bincount(node, 10 ** (level / 20), nodes) + 1e-30)


def _mean_by(node: Indices, values: Floats, nodes: int) -> Floats:
    return np.bincount(node, values, nodes) / np.maximum(np.bincount(node, minlength=nodes), 1)
