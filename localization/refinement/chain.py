"""Draws maps from the posterior by Langevin dynamics, and fits the radio on the way."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from motemap.localization.links import Floats
from motemap.localization.refinement import shadowing
from motemap.localization.refinement.evidence import Evidence
from motemap.localization.refinement.layout import Layout
from motemap.localization.refinement.pairs import Array
from motemap.localization.refinement.radio import Radio, Scores, first_guess, learn, scores
from motemap.localization.refinement.ties import Ties

STEP, MOMENTUM = 0.55, 0.96
STRONGEST_KICK = 5.0  # keeps two nodes that happen to meet from flinging each other away
GAIN_DB, GAIN_TAIL = 1.5, 6.0  # the usual spread of the gains, and its degrees of freedom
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
    evidence: Evidence, start: State, steps: int, roughness: float, ties: Ties | None = None, *, seed: int = 0
) -> Run:
    smooth_terms = roughness > 0 and evidence.has_levels
    return _Chain(evidence, start, roughness, ties, smooth_terms).run(steps, seed)


def run_plain(evidence: Evidence, start: State, steps: int, roughness: float) -> Run:
    """With no term for bearings or shared shadowing, so that the errors show how much of it there is."""
    return _Chain(evidence, start, roughness, None, smooth_terms=False).run(steps, 0)


class _Chain:
    """The coordinates and the gains move together, as the rows of one array."""

    def __init__(
        self, evidence: Evidence, start: State, roughness: float, ties: Ties | None, smooth_terms: bool
    ) -> None:
        self._evidence, self._roughness, self._ties, self._radio = evidence, roughness, ties, start.radio
        self._place = np.vstack([start.points, start.gains]).astype(np.float32)
        self._points, self._gains = self._place[:-1], self._place[-1]
        self._velocity, self._mass = np.zeros((2, *self._place.shape), np.float32)
        self._spanned = self._points[: ties.spanned if ties else None]
        self._field = shadowing.Field(evidence.nodes, roughness) if smooth_terms else None
        self._gain_variance = GAIN_DB**2

    def run(self, steps: int, seed: int) -> Run:
        random, points, ties = np.random.default_rng(seed), self._points, self._ties
        draws, likelihoods = [], []
        for step in range(steps):
            found = self._scores(step)
            pull, tautness = ties.springs(points) if ties else np.zeros((2, *points.shape))
            force = self._force(found, pull)
            if step % REFIT == 0:
                self._refit(found, tautness, 0.1 if step else 1)
            if step % RECORD == 0 and step >= BURN_IN * steps:
                draws.append((ties.pose(points)(points) if ties else points).T.astype(float))
                likelihoods.append(found.likelihood - np.sum(pull**2 / np.maximum(tautness, 1e-9)) / 2)
            self._move(force, random.standard_normal(force.shape, np.float32))
        correlation = shadowing.correlation(self._pairs, points, found.by_level)
        return Run(np.array(draws), float(np.mean(likelihoods)), correlation, State(points, self._gains, self._radio))

    def _scores(self, step: int) -> Scores:
        evidence, points, field = self._evidence, self._points, self._field
        if step % RELIST == 0:
            self._pairs, self._floors = evidence.pairs(points, self._radio.horizon(evidence))
            self._layout = Layout(self._spanned, self._roughness)
        pairs = self._pairs
        excess = pairs.both(self._gains) + field.at(pairs) if field else pairs.both(self._gains)
        found = scores(self._radio, evidence, pairs.offsets(points), self._floors, excess, bearings=bool(field))
        if field and step % (2 * RELIST) == 0:
            field.follow(evidence, points)
        if field and step % 2 == 0:
            field.learn(pairs, found.by_level * float(0.9 * np.exp(2 * self._radio.log_noise)))
        return found

    def _force(self, found: Scores, pull: Array) -> Array:
        force, gains = np.empty_like(self._place), self._gains
        force[:-1] = self._pairs.push(found.by_offset) + pull
        force[: len(self._spanned)] += self._layout.force(self._spanned)
        force[-1] = self._pairs.total(found.by_level) - gains / (self._gain_variance + gains**2 / GAIN_TAIL)
        return force

    def _refit(self, found: Scores, tautness: Array, rate: float) -> None:
        """Each mass is the stiffness that it feels, so one step size suits all. It changes slowly, to add no drift."""
        dimensions, nodes = self._points.shape
        stiffness = self._pairs.total(found.offset_information) / dimensions + self._layout.stiffness + tautness
        self._mass[:-1] += rate * (stiffness - self._mass[:-1])
        self._mass[-1] = self._pairs.total(found.level_information) + 1 / self._gain_variance
        self._radio = learn(self._radio, found, nodes, self._roughness)
        # On a rough site the gains would grow to absorb the walls, so there their spread is not fitted.
        fitted = float(self._gains @ self._gains + 0.2) / (nodes + 2)
        self._gain_variance = self._roughness * GAIN_DB**2 + (1 - self._roughness) * fitted

    def _move(self, force: Array, noise: Array) -> None:
        ease, points = self._mass**-0.5, self._points
        kick = STEP * np.clip(force * ease, -STRONGEST_KICK, STRONGEST_KICK) + (1 - MOMENTUM**2) ** 0.5 * noise
        self._velocity = MOMENTUM * self._velocity + kick
        self._place += STEP * ease * self._velocity
        points -= points.sum(axis=1, keepdims=True) / points.shape[1]
        size = float(np.sqrt(np.vdot(points, points) / points.shape[1]))
        points /= size
        self._radio = self._radio.rescaled(size)
