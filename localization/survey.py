"""What the data says about the survey: the error to expect, and where another anchor would help most."""

from typing import NamedTuple

import numpy as np

from motemap.localization.links import Indices
from motemap.localization.refinement import chain
from motemap.localization.refinement.evidence import Evidence
from motemap.localization.refinement.posterior import Posterior, pool
from motemap.localization.refinement.ties import Ties
from motemap.localization.refinement.warp import kernel
from motemap.localization.suspects import Suspects

LEFT_OUT_STEPS = 40
# With more anchors than turns, some are left out together. A large network gets fewer turns, to save time.
MOST_TURNS, FEWEST_TURNS, LINK_BUDGET = 8, 4, 100_000
MOST_CANDIDATES = 300
SMOOTHEST = 0.2  # even a map that is true to the model is least sure of its overall shape


class Review(NamedTuple):
    """Nodes are indices into the network."""

    suspects: Suspects
    expected_error: float | None
    next_anchor: int | None


def expected_error(evidence: Evidence, posterior: Posterior, ties: Ties, roughness: float) -> float | None:
    """The RMS error, in metres, of the anchors when each is let go in turn."""
    if len(ties.anchors) < ties.spanned + 2:
        return None
    squares, turns = 0.0, np.clip(LINK_BUDGET // len(evidence.level), FEWEST_TURNS, MOST_TURNS)
    for turn in np.array_split(np.arange(len(ties.anchors)), min(len(ties.anchors), turns)):
        others = ties.without(ties.anchors[turn])
        run = chain.run(evidence, posterior.best.last, LEFT_OUT_STEPS, roughness, others)
        points = pool(evidence, [run], others, roughness).points
        squares += np.sum((points[ties.anchors[turn]] - ties.known[turn]) ** 2)
    return float(np.sqrt(squares / len(ties.anchors)) * ties.frame.size)


def next_anchor(posterior: Posterior, anchors: Indices, roughness: float) -> int | None:
    """The node whose position, once known, explains the most of the others' variance."""
    free = np.setdiff1d(np.arange(len(posterior.points)), anchors)
    if not len(free):
        return None
    candidates = free[:: -(-len(free) // MOST_CANDIDATES)]
    prior = kernel(posterior.points, np.append(anchors, candidates), max(roughness, SMOOTHEST))
    to_anchors, to_candidates = np.split(prior, [len(anchors)], axis=1)
    among_anchors = to_anchors[anchors] + np.diag(posterior.variance[anchors] + 1e-12)
    left = to_candidates - to_anchors @ np.linalg.solve(among_anchors, to_candidates[anchors])
    left[candidates, np.arange(len(candidates))] += posterior.variance[candidates]
    return int(candidates[np.argmax(np.sum(left[free] ** 2, axis=0) / (left[candidates].diagonal() + 1e-12))])
