"""Runs with the anchors, pooled into one map and its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from localization.links import Floats
from localization.refinement import chain
from localization.refinement.evidence import Evidence
from localization.refinement.pairs import squared
from localization.refinement.ties import Ties
from localization.refinement.warp import warp

TOLERANCE = 0.01  # per link: runs whose log likelihoods differ by less are about as good
ANCHOR_SHARE = 0.3  # of an anchor's sampled variance, which the warp treats as noise
SAMPLED = 1.85  # radius95 over the RMS error, for errors that are normal and not quite round
# These three multiply variances, and were fitted to the 95th percentile of the errors on measured sites.
WARPED, LOCAL, STRAINED = 12.0, 0.16, 3.0


@dataclass(frozen=True)
class Posterior:
    """In the anchors' frame, with one row per node."""

    points: Floats
    radius95: Floats
    variance: Floats
    best: chain.Run


def pool(evidence: Evidence, runs: Sequence[chain.Run], ties: Ties, roughness: float) -> Posterior:
    likelihoods = np.array([run.likelihood for run in runs])
    weights = np.exp((likelihoods - likelihoods.max()) / (3 + TOLERANCE * len(evidence.level)))
    weights /= weights.sum()
    mean = np.tensordot(weights, [run.draws.mean(axis=0) for run in runs], 1)
    variance = weights @ [np.sum((run.draws - mean) ** 2, axis=2).mean(axis=0) for run in runs]
    points, distortion = warp(mean, ANCHOR_SHARE * variance, ties.anchors, ties.known, roughness)

    # The draws know nothing of what the model leaves out: walls far from any anchor, and each node's surroundings.
    link, size = np.sqrt(squared(evidence.links.offsets(mean.T))).mean(), np.sqrt(mean.var(axis=0).sum())
    unmodelled = WARPED * distortion + LOCAL * roughness**2 * link * size
    strain = np.sum((mean[ties.anchors] - ties.known) ** 2) / len(ties.anchors)
    radius95 = np.sqrt(SAMPLED**2 * variance + np.maximum(unmodelled, STRAINED * strain))
    return Posterior(points + ties.overhang(points), radius95, variance, runs[int(weights.argmax())])
