"""Draws maps from the posterior by Langevin dynamics, and fits the radio on the way."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from localization.links import Floats
from localization.refinement import shadowing
from localization.refinement.evidence import Evidence
from localization.refinement.layout import Layout
from localization.refinement.pairs import Array
from localization.refinement.radio import Radio, first_guess, learn, scores
from localization.refinement.ties import Ties

STEP, MOMENTUM = 0.55, 0.96
STRONGEST_KICK = 5.0
GAIN_DB = 1.5
BURN_IN = 0.35
RELIST, REFIT, RECORD = 25, 3, 4  # steps between new pair lists, radio updates and draws


@dataclass(frozen=True)
class State:
    points: Array  # (dimensions, nodes), centred and of RMS radius 1
    gains: Array
    radio: Radio

    @classmethod
    def at(cls, points: Floats, evidence: Evidence) -> Self:
        """A start from a map with one row per node."""
        points = points - points.mean(axis=0)
        points = (points / np.sqrt(np.sum(points**2) / len(points) + 1e-12)).T
        return cls(points, np.zeros(evidence.nodes), first_guess(evidence, points))


@dataclass(frozen=True)
class Run:
    draws: Floats  # (draws, nodes, dimensions), in the anchors' frame if there were ties
    likelihood: float  # mean log likelihood of the draws
    correlation: float  # of the errors of neighbouring links
    last: State


def run(
    evidence: Evidence,
    start: State,
    steps: int,
    roughness: float,
    ties: Ties | None = None,
    seed: int = 0,
    scouting: bool = False,
) -> Run:
    random, (dimensions, nodes) = np.random.default_rng(seed), start.points.shape
    place, radio = np.vstack([start.points, start.gains]).astype(np.float32), start.radio
    points, gains = place[:-1], place[-1]
    velocity, force, stiffness, mass = np.zeros((4, *place.shape), np.float32)
    field = shadowing.Field(nodes, roughness) if roughness and evidence.has_levels and not scouting else None
    spanned = ties.spanned if ties else dimensions
    gain_variance, draws, likelihoods = GAIN_DB**2, [], []
    for step in range(steps):
        if step % RELIST == 0:
            pairs, floors = evidence.pairs(points, radio.horizon(evidence))
            layout = Layout(points[:spanned], roughness)
        if field and step % (2 * RELIST) == 0:
            field.follow(evidence, points)
        excess = pairs.both(gains) + field.at(pairs) if field else pairs.both(gains)
        found = scores(radio, evidence, pairs.offsets(points), floors, excess, bearings=bool(field))
        pull, tautness = ties.springs(points, roughness) if ties else (0, 0)
        force[:-1] = pairs.push(found.by_offset) + pull
        force[:spanned] += layout.force(points[:spanned])
        force[-1] = pairs.total(found.by_level) - gains / gain_variance
        if step % REFIT == 0:
            stiffness[:-1] = pairs.total(found.offset_information) / dimensions + layout.stiffness + tautness
            stiffness[-1] = mass[-1] = pairs.total(found.level_information) + 1 / gain_variance
            mass += (stiffness - mass) * (0.1 if step else 1)
            radio = learn(radio, found, nodes, roughness)
            gain_variance = roughness * GAIN_DB**2 + (1 - roughness) * float(gains @ gains + 0.2) / (nodes + 2)
        if field and step % 2 == 0:
            field.learn(pairs, found.by_level * float(0.9 * np.exp(2 * radio.log_noise)))
        if step % RECORD == 0 and step >= BURN_IN * steps:
            draws.append((ties.pose(points)(points) if ties else points).T.astype(float))
            likelihoods.append(found.likelihood - float(np.sum(np.square(pull) / np.maximum(tautness, 1e-9))) / 2)

        ease = mass**-0.5
        velocity *= MOMENTUM
        velocity += STEP * np.clip(force * ease, -STRONGEST_KICK, STRONGEST_KICK)
        velocity += (1 - MOMENTUM**2) ** 0.5 * random.standard_normal(place.shape, np.float32)
        place += STEP * ease * velocity
        points -= points.mean(axis=1, keepdims=True)
        size = float(np.sqrt(np.sum(points**2) / nodes))
        points /= size
        radio = radio.rescaled(size)
    correlation = shadowing.correlation(pairs, points, found.by_level)
    return Run(np.array(draws), float(np.mean(likelihoods)), correlation, State(points, gains, radio))
