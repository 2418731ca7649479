"""Runs with the anchors, pooled into one map and its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from localization.links import Floats
from localization.refinement import chain
from localization.refinement.evidence import Evidence
from localization.refinement.ties import Ties
from localization.refinement.warp import warp

TOLERANCE = 0.01  # per link: runs whose log likelihoods differ by less are about as good
ANCHOR_SHARE = 0.3
SAMPLED, WARPED = 2.2, 2.0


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
    radius95 = np.sqrt(SAMPLED**2 * variance + WARPED**2 * distortion)
    return Posterior(points + ties.overhang(points), radius95, variance, runs[int(weights.argmax())])
