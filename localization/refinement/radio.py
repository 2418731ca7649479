"""The likelihood of what was and was not heard, and the fitting of its few parameters.

A pair's level is path loss, plus a term for its bearing, plus the caller's `excess` (gains and smooth shadowing),
plus heavy-tailed noise. The pair is heard if that level clears the floor and a second, independent chance allows it,
which falls with distance at a fitted rate: so links may fade out, stop at a sharp radius, or go missing at random.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motemap.localization.refinement.evidence import Evidence
from motemap.localization.refinement.pairs import Array, squared

DB_PER_NEPER = 10 / np.log(10)
TAIL = 6.0  # degrees of freedom of the noise
SHARPEST_EDGE = 0.02
PROBIT = 1.7  # makes a logistic curve stand in for the normal distribution function


class Radio(NamedTuple):
    """Distances are in units of the map's RMS radius. The `log_` fields are natural logarithms."""

    reference: float  # dB at distance 1
    slope: float  # dB lost per unit of log distance
    log_near: float  # closer than this, the level stops rising
    log_noise: float
    log_reach: float  # where the chance of hearing has halved
    log_edge: float  # the width of that fall, in log distance
    log_odds: float  # of hearing a pair that is well within reach
    cos4: float = 0.0  # dB by four times the bearing: walls, corridors and rows of antennas stand at right angles
    sin4: float = 0.0

    @property
    def range_error(self) -> float:
        """The relative error of a distance read off one link."""
        return float(np.exp(self.log_noise) / max(self.slope, 1))

    def horizon(self, evidence: Evidence) -> float:
        """The distance beyond which silence is no surprise."""
        by_level = (self.reference - evidence.floor + 3 * np.exp(self.log_noise)) / max(self.slope, 1)
        by_chance = self.log_reach + 5 * np.exp(self.log_edge) + 0.15
        return float(np.exp(min(by_chance, by_level if evidence.has_levels else np.inf, 5)))

    def rescaled(self, size: float) -> "Radio":
        """The same radio on a map divided by `size`."""
        shift = float(np.log(size))
        return self._replace(reference=self.reference - self.slope * shift, log_reach=self.log_reach - shift)


# What is usual, and how far a site may depart from it. These matter only where there are few links.
EXPONENT, EXPONENT_SD = 2.5, 0.7
NOISE_DB, NOISE_SD = 3.0, 0.4
NEAR, NEAR_SD = 0.3, 1.0  # over the spacing of the nodes
BEARING_DB = 1.0
LONGEST_STEP = np.array(Radio(3, 2, 0.3, 0.3, 0.3, 0.3, 1, 1, 1))


def first_guess(evidence: Evidence, points: Array) -> Radio:
    near = 0.5 / np.sqrt(evidence.nodes)
    log_distance = np.log(squared(evidence.links.offsets(points)) + near**2) / 2
    slope = EXPONENT * DB_PER_NEPER
    at_one = evidence.level + slope * log_distance
    guess = at_one.mean(), slope, np.log(near), np.log(at_one.std() + 1), np.quantile(log_distance, 0.9), -1.4, 3
    return Radio(*map(float, guess))


@dataclass(frozen=True)
class Scores:
    """The log likelihood, and its derivatives per pair."""

    likelihood: float
    by_offset: Array
    by_level: Array
    by_radio: list[Array]
    offset_information: Array
    level_information: Array


def scores(radio: Radio, evidence: Evidence, offsets: Array, floors: Array, excess: Array, bearings: bool) -> Scores:
    near2, edge = float(np.exp(2 * radio.log_near)), float(np.exp(radio.log_edge))
    distance2 = squared(offsets) + near2
    log_distance = np.log(distance2) / 2
    level = radio.reference - radio.slope * log_distance + excess
    if bearings:
        cos4, sin4 = _fourfold(offsets, distance2)
        level += radio.cos4 * cos4 + radio.sin4 * sin4

    h, noise = len(evidence.level), float(np.exp(radio.log_noise))
    by_level, by_noise, information, by_margin, by_odds = np.zeros((5, len(level)), np.float32)
    margin, likelihood = (radio.log_reach - log_distance) / edge, 0.0
    clears: Array | float = 1.0
    if evidence.has_levels:
        precision = evidence.precision / noise
        error = (evidence.level - level[:h]) * precision
        pull = error * (TAIL + 1) / (TAIL + error**2)
        by_level[:h], by_noise[:h] = pull * precision, pull * error - 1
        information[:h] = precision**2 * ((TAIL + 1) / (TAIL + 3))
        likelihood -= (TAIL + 1) / 2 * float(np.log1p(error**2 / TAIL).sum()) + h * radio.log_noise
        headroom = (level[h:] - floors) * (PROBIT / noise)
        clears = _logistic(headroom)
    if evidence.has_silence:
        chance, ceiling = _logistic(margin), float(_logistic(np.array(radio.log_odds)))
        hears = ceiling * chance[h:] * clears
        surprise = hears / (hears - 1)
        by_margin[:], by_odds[:] = 1 - chance, 1 - ceiling
        by_margin[h:] *= surprise
        by_odds[h:] *= surprise
        likelihood += float(np.log(ceiling * chance[:h]).sum() + np.log1p(-hears).sum())
        if evidence.has_levels:
            by_headroom = surprise * (1 - clears)
            by_level[h:], by_noise[h:] = by_headroom * (PROBIT / noise), -by_headroom * headroom
            information[h:] = by_level[h:] ** 2

    by_reach = by_margin / edge
    outward = (-radio.slope * by_level - by_reach) / distance2
    by_offset = offsets * outward
    by_radio = [by_level, -log_distance * by_level, outward * near2, by_noise, by_reach, -by_margin * margin, by_odds]
    if bearings:
        turning = 4 * (radio.sin4 * cos4 - radio.cos4 * sin4) * by_level / distance2
        by_offset[0] -= offsets[1] * turning
        by_offset[1] += offsets[0] * turning
        by_radio += [cos4 * by_level, sin4 * by_level]
    radial = radio.slope**2 * information + (chance * (1 - chance) / edge**2 if evidence.has_silence else 0)
    return Scores(likelihood, by_offset, by_level, by_radio, radial / distance2, information)


def learn(radio: Radio, found: Scores, nodes: int, roughness: float) -> Radio:
    """Half a scoring step towards the likeliest radio for this map."""
    count, bearing = len(found.by_radio), BEARING_DB * roughness
    usual = Radio(
        radio.reference, EXPONENT * DB_PER_NEPER, np.log(NEAR / nodes**0.5), np.log(NOISE_DB), radio.log_reach, -1.9, 4
    )
    doubt = Radio(10, EXPONENT_SD * DB_PER_NEPER, NEAR_SD, NOISE_SD, 1, 1, 2, bearing, bearing)
    values, firmness, each = np.array(radio), np.array(doubt[:count]) ** -2.0, np.array(found.by_radio)
    gradient = each.sum(axis=1) + firmness * (np.array(usual) - values)[:count]
    step = np.linalg.solve(each @ each.T + np.diag(firmness), gradient)
    values[:count] += step / 2 / max(1, np.abs(step / LONGEST_STEP[:count]).max())
    learnt = Radio(*values.tolist())
    return learnt._replace(log_edge=max(learnt.log_edge, float(np.log(SHARPEST_EDGE))))


def _fourfold(offsets: Array, distance2: Array) -> tuple[Array, Array]:
    cos2, sin2 = (offsets[0] ** 2 - offsets[1] ** 2) / distance2, 2 * offsets[0] * offsets[1] / distance2
    return cos2**2 - sin2**2, 2 * cos2 * sin2


def _logistic(x: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.clip(x, -14, 14) / 2))
