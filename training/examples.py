"""An endless, seeded stream of groups to train the graph network on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from motemap.localization.learned.features import (
    LARGEST_SITE,
    MOST_STOREYS,
    RadioFeatures,
    model_inputs,
    path_graph,
    radio_features,
    survey_frame,
)
from motemap.localization.learned.model import Array, Inputs
from motemap.localization.links import Indices
from motemap.localization.simulation.floor_plans import log_uniform
from training.sites import TrainingSite, random_site, random_survey, with_mistake

# The size of a group and whether it is drawn from a larger site, with its share. JAX compiles once per size.
KINDS = {(12, False): 0.1, (18, False): 0.22, (26, False): 0.22, (40, False): 0.11, (60, False): 0.02}
KINDS |= {(26, True): 0.1, (40, True): 0.2, (60, True): 0.03}
SAMPLE = 120  # nodes of a large site that have features
SHELF = 200  # sites of a kind that are kept for reuse with other surveys, since a site costs more than a step
USES = {False: 3, True: 20}
DOUBT_SHARE = 0.2


class Example(NamedTuple):
    inputs: Inputs
    truth: Array  # (m, 3) in the frame of the inputs
    floors: Array  # (m, MOST_STOREYS) one-hot
    wrong: Array  # (m,) 1 where the surveyed position is a mistake


class _Prepared(NamedTuple):
    site: TrainingSite  # the truth is of the sampled nodes alone
    radio: RadioFeatures


def examples(seed: int) -> Iterator[Example]:
    rng, shelves = np.random.default_rng(seed), defaultdict[tuple[int, bool], list[_Prepared]](list)
    while True:
        size, large = kind = list(KINDS)[rng.choice(len(KINDS), p=list(KINDS.values()))]
        shelf = shelves[kind]
        if len(shelf) < 10 or rng.random() < 1 / USES[large]:
            shelf[:] = [*shelf[1 - SHELF :], _prepared(size, large, rng)]
        if example := _example(shelf[rng.integers(len(shelf))], size, rng):
            yield example


def _prepared(size: int, large: bool, rng: Generator) -> _Prepared:
    site = random_site(int(log_uniform(70, LARGEST_SITE, rng)) if large else size, rng, int(0.6 * size))
    sample = _first(site.stations, len(site.truth), SAMPLE, rng)
    radio = radio_features(site.network, path_graph(site.network), sample)
    return _Prepared(
        TrainingSite(site.network, site.truth[sample], site.floors[sample], np.arange(len(site.stations))), radio
    )


def _example(prepared: _Prepared, size: int, rng: Generator) -> Example | None:
    """None if the survey that was drawn gives no frame."""
    site = prepared.site
    priors, wrong = random_survey(site, int(0.6 * size), rng)
    group = _first(np.flatnonzero(priors.anchors), len(site.truth), size, rng)
    priors, wrong, truth = priors.of(group), wrong[group], site.truth[group]
    if priors.surveyed.sum() < 3 or truth[priors.surveyed].var(axis=0).sum() < 0.05 * truth.var(axis=0).sum():
        return None
    doubt = priors.anchors.sum() > 2 and rng.random() < DOUBT_SHARE
    if doubt and rng.random() < 0.5:
        priors, mistaken = with_mistake(priors, truth, rng)
        wrong = wrong | mistaken
    storeys, (centre, scale) = site.floors.max() + 1, survey_frame(priors)
    inputs = model_inputs(prepared.radio.of(group), priors, storeys, doubt)
    padding = 0, MOST_STOREYS - storeys
    inputs = inputs._replace(floors=np.pad(inputs.floors, [(0, 0), padding]), storeys=np.pad(inputs.storeys, padding))
    targets = (truth - centre) / scale, np.eye(MOST_STOREYS)[site.floors[group]], wrong
    return Example(inputs, *(target.astype(np.float32) for target in targets))


def _first(wanted: Indices, nodes: int, count: int, rng: Generator) -> Indices:
    """The `wanted` nodes, and then others at random, up to `count`."""
    return np.r_[wanted, rng.permutation(np.setdiff1d(np.arange(nodes), wanted))][:count]
