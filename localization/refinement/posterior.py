"""Runs with the anchors, pooled into one map and its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motemap.localization.links import Floats
from motemap.localization.refinement import chain
from motemap.localization.refinement.evidence import Evidence
from motemap.localization.refinement.pairs import squared
from motemap.localization.refinement.ties import Ties
from motemap.localization.refinement.warp import warp

TOLERANCE = 0.01  # per link: runs whose log likelihoods differ by less are about as good
SPRAWL = 16.0  # a map that is 4% wider around the same anchors is half as likely
ANCHOR_SHARE = 0.3  # of an anchor's sampled variance, which the warp treats as noise
SAMPLED = 1.85  # radius95 over the RMS error, for errors that are normal and not quite round
# These three multiply variances, and were fitted to the 95th percentile of the errors on measured sites.
WARPED, LOCAL, STRAINED = 12.0, 0.16, 3.0
FLOPPY = 2.2  # links per node at which a map is as doubtful as it is wide
CAUTION = 0.05  # the share of its unmodelled variance by which a node is drawn inwards


@dataclass(frozen=True)
class Posterior:
    """In the anchors' frame, with one row per node."""

    points: Floats
    radius95: Floats
    variance: Floats
    best: chain.Run


def pool(evidence: Evidence, runs: Sequence[chain.Run], ties: Ties, roughness: float) -> Posterior:
    links = len(evidence.level)
    weights = _weights(runs, links)
    mean = np.tensordot(weights, [run.draws.mean(axis=0) for run in runs], 1)
    variance = weights @ [np.sum((run.draws - mean) ** 2, axis=2).mean(axis=0) for run in runs]
    points, distortion = warp(mean, ANCHOR_SHARE * variance, ties.anchors, ties.known, roughness)

    # The draws know nothing of what the model leaves out: walls far from any anchor, and each node's surroundings.
    link, size = np.sqrt(squared(evidence.links.offsets(mean.T))).mean(), np.sqrt(mean.var(axis=0).sum())
    unmodelled = WARPED * distortion + roughness**2 * size * (LOCAL * link + size * (FLOPPY * len(mean) / links) ** 2)
    strain = np.sum((mean[ties.anchors] - ties.known) ** 2) / len(ties.anchors)
    radius95 = np.sqrt(SAMPLED**2 * variance + np.maximum(unmodelled, STRAINED * strain))
    points = _regressed(points, CAUTION * unmodelled, ties)
    return Posterior(points + ties.overhang(points), radius95, variance, runs[int(weights.argmax())])


def _weights(runs: Sequence[chain.Run], links: int) -> Floats:
    """Silence favours a map that unfolds outwards, but people put their anchors all over a site."""
    sizes = np.array([np.sqrt(run.draws.var(axis=1).sum(axis=1).mean()) for run in runs])
    merits = np.array([run.likelihood for run in runs]) / (3 + TOLERANCE * links) - SPRAWL * np.log(sizes)
    weights = np.exp(merits - merits.max())
    return np.asarray(weights / weights.sum())


def _regressed(points: Floats, doubt: Floats, ties: Ties) -> Floats:
    """Errors widen a map, so a doubtful node is more likely to be nearer the anchors than it seems."""
    flat = points[:, :2] - ties.known[:, :2].mean(axis=0)
    extents, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    inward = (flat @ axes * doubt[:, None] / (doubt[:, None] + extents + 1e-12)) @ axes.T
    return np.column_stack([points[:, :2] - inward, points[:, 2:]])
