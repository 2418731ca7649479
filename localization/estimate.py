"""The refined map of one connected network: scout, check the anchors, then sample with them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from motemap.localization import starts, survey
from motemap.localization.alignment import similarity
from motemap.localization.links import Bounds, Floats
from motemap.localization.network import Network
from motemap.localization.refinement import chain
from motemap.localization.refinement.evidence import Evidence
from motemap.localization.refinement.mirror import OUTSIDE, Mirror
from motemap.localization.refinement.posterior import Posterior, pool
from motemap.localization.refinement.scouting import Scout, mean_shape, scout
from motemap.localization.refinement.ties import Ties, spanned_dimensions
from motemap.localization.refinement.warp import warp
from motemap.localization.suspects import Suspects, confirmed, find_suspects

STEPS, SLOW_STEPS, FOLLOWING_STEPS = 300, 800, 80
FEW_NODES, SPARSE = 100, 8  # a larger network with fewer links per node bends easily, and settles slowly
MANY_LINKS = 5000  # from here on, scouts agree, and only the best is worth a long run


class Problem(NamedTuple):
    method: str
    network: Network
    bounds: Bounds | None
    heights: Floats  # NaN where a node's is not known


@dataclass(frozen=True)
class Findings:
    """What a full solve learns of a site, and the solves that follow it reuse."""

    roughness: float
    mirrored: bool
    review: survey.Review


@dataclass(frozen=True)
class Estimate:
    points: Floats  # metres, one row per node
    radius95: Floats
    draw: Floats  # where the best run ended, in metres
    state: chain.State
    findings: Findings


def relative_map(method: str, network: Network) -> Floats:
    """The shape alone."""
    evidence = Evidence(network)
    scouts, roughness = scout(evidence, starts.shapes(method, network, network.dimensions))
    return mean_shape(chain.run(evidence, scouts[0].run.last, STEPS, roughness).draws)[0]


def estimate(problem: Problem, last: Estimate | None = None) -> Estimate:
    """A full solve, in which the `last` one competes with fresh starts."""
    method, network, bounds, heights = problem
    evidence = Evidence(network)
    scouts, roughness = scout(evidence, starts.shapes(method, network, spanned_dimensions(network, heights)))

    def fit(suspects: Suspects, steps: int) -> tuple[Ties, Posterior, bool]:
        trusted = network.without_anchors(suspects)
        ties = Ties(trusted, roughness, bounds, heights)
        states, mirrored = _anchored_starts(method, trusted, evidence, scouts, ties, roughness)
        if last:
            states = [_resumed(last, ties, evidence), *([] if mirrored else states)]
        runs = [chain.run(evidence, state, steps, roughness, ties, seed=seed) for seed, state in enumerate(states)]
        posterior = pool(evidence, runs, ties, roughness)
        return ties, posterior, mirrored and Mirror(ties).excess_overhang(posterior.points) < OUTSIDE

    suspects = find_suspects(scouts, network.anchors, network.known, roughness)
    if suspects:
        ties, posterior, _ = fit(suspects, FOLLOWING_STEPS)
        suspects = confirmed(suspects, network, ties, posterior, roughness)
    slow = len(network) > FEW_NODES and len(evidence.level) < SPARSE * len(network)
    ties, posterior, mirrored = fit(suspects, SLOW_STEPS if slow else STEPS)
    error = survey.expected_error(evidence, posterior, ties, roughness)
    review = survey.Review(suspects, error, survey.next_anchor(posterior, ties.anchors, roughness))
    return _in_metres(posterior, ties, Findings(roughness, mirrored, review))


def follow(problem: Problem, last: Estimate, seed: int) -> Estimate:
    """A short run from where the last solve ended."""
    evidence, roughness = Evidence(problem.network), last.findings.roughness
    ties = Ties(
        problem.network.without_anchors(last.findings.review.suspects), roughness, problem.bounds, problem.heights
    )
    run = chain.run(evidence, _resumed(last, ties, evidence), FOLLOWING_STEPS, roughness, ties, seed=seed)
    return _in_metres(pool(evidence, [run], ties, roughness), ties, last.findings)


def _anchored_starts(
    method: str, network: Network, evidence: Evidence, scouts: list[Scout], ties: Ties, roughness: float
) -> tuple[list[chain.State], bool]:
    """The best scouts and a map made with the anchors, and whether their mirror images fit as well."""
    scouts = scouts[: 1 if len(evidence.level) > MANY_LINKS else 2]
    local = replace(network, known=ties.known[:, : ties.spanned])
    maps = [_onto_anchors(found, ties) for found in scouts]
    maps += [_raised(m, ties) for m in starts.placed([starts.AUTO_ANCHORED if method == "auto" else method], local)]
    mirror = Mirror(ties)
    if mirrored := mirror.fools_anchors(scouts[0], roughness):
        maps = mirror.on_one_side(maps)
    states = [chain.State.at(points, evidence) for points in maps]
    for index, found in enumerate(scouts):
        states[index] = replace(found.run.last, points=states[index].points)
    return states, mirrored


def _onto_anchors(found: Scout, ties: Ties) -> Floats:
    """Bent right through the anchors, which undoes what the radio cannot see, such as the angle of two corridors."""
    known = ties.known[:, : ties.spanned]
    points = similarity(found.points, ties.anchors, known)
    return _raised(warp(points, np.zeros(len(points)), ties.anchors, known, 1).points, ties)


def _raised(points: Floats, ties: Ties) -> Floats:
    return points if points.shape[1] == ties.known.shape[1] else np.column_stack([points, ties.height])


def _resumed(last: Estimate, ties: Ties, evidence: Evidence) -> chain.State:
    return replace(last.state, points=chain.State.at(ties.frame.local(last.draw), evidence).points)


def _in_metres(posterior: Posterior, ties: Ties, findings: Findings) -> Estimate:
    radius95, state = posterior.radius95, posterior.best.last
    if findings.mirrored:
        radius95 = radius95 + np.abs(Mirror(ties).distance(posterior.points))
    draw = ties.frame.metres(ties.pose(state.points)(state.points).T.astype(float))
    return Estimate(ties.frame.metres(posterior.points), radius95 * ties.frame.size, draw, state, findings)
