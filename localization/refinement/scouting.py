"""Short runs without anchors, which find the shape that the radio alone suggests and how far to trust it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motemap.localization.links import Floats
from motemap.localization.refinement import chain, shadowing
from motemap.localization.refinement.evidence import Evidence

STEPS = 120
INFLATION = 2.0  # a scout's run is too short to show all of its variance


class Scout(NamedTuple):
    points: Floats  # the mean of the draws, of RMS radius 1 or a little less
    variance: Floats
    run: chain.Run


def scout(evidence: Evidence, maps: Sequence[Floats]) -> tuple[list[Scout], float]:
    """A scout per map, the likeliest first, and the roughness of the site."""
    links = len(evidence.level)
    doubt = shadowing.roughness(2 * links)
    runs = [chain.run_plain(evidence, chain.State.at(points, evidence), STEPS, doubt) for points in maps]
    runs.sort(key=lambda run: -run.likelihood)
    # With few links a map can fit them all, whatever their errors.
    range_error = runs[0].last.radio.range_error if links > 3.5 * evidence.nodes else 1
    roughness = shadowing.roughness(links, runs[0].correlation, range_error)
    return [_report(run) for run in runs], roughness


def _report(run: chain.Run) -> Scout:
    points, variance = mean_shape(run.draws)
    return Scout(points, INFLATION * variance, run)


def mean_shape(draws: Floats) -> tuple[Floats, Floats]:
    """The mean and the variance per node, once the draws are turned to match."""
    left, _, right = np.linalg.svd(draws.transpose(0, 2, 1) @ draws[len(draws) // 2])
    turned = draws @ left @ right
    return turned.mean(axis=0), turned.var(axis=0).sum(axis=1)
