"""Simulated sites with the maps of both the graph network and the likelihood fit, to train their blend on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motemap.localization.estimate import Problem, embeddings, likelihood_fit
from motemap.localization.learned.features import LARGEST_SITE
from motemap.localization.learned.model import Array, Weights
from motemap.localization.learned.prediction import Predictor
from motemap.localization.learned.stacking import Candidates, candidates
from motemap.localization.mirror import on_a_line
from motemap.localization.simulation.floor_plans import log_uniform
from training.sites import random_site, random_survey

NODES = 48  # drawn from each site, so that all count alike


class Solved(NamedTuple):
    """Lengths are over the site's RMS radius."""

    candidates: Candidates
    truth: Array


def solved_site(weights: Weights, seed: Sequence[int]) -> Solved:
    rng = np.random.default_rng(seed)
    while True:
        site = random_site(
            int(log_uniform(10, 64, rng) if rng.random() < 0.62 else log_uniform(70, LARGEST_SITE, rng)), rng
        )
        priors, _ = random_survey(site, 24, rng)
        if priors.surveyed.sum() > 2 and not on_a_line(priors.points[priors.surveyed, :2]):
            break
    heights = np.where(priors.anchors, site.truth[:, 2], np.nan) if site.truth[:, 2].any() else None
    problem = Problem("auto", site.network, priors, site.floors.max() + 1, heights)
    prediction = Predictor(weights, site.network, problem.storeys).predict(priors)
    found = candidates(site.network, priors, prediction, likelihood_fit(problem, prediction, embeddings(problem)))

    size, rows = (
        np.sqrt(site.truth.var(axis=0).sum()),
        np.resize(rng.permutation(np.flatnonzero(~priors.anchors)), NODES),
    )
    scaled = found.features, found.prediction / size, found.moves / size, found.log_radii - np.log(size)
    return Solved(
        Candidates(*(array[rows].astype(np.float32) for array in scaled)), np.float32(site.truth[rows] / size)
    )
