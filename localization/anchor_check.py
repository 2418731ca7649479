"""Finds anchors that the radio contradicts, and allows for a mistake that cannot be pinned on one of them.

The graph network gives each anchor a probability of being wrong. It is good at telling that something is, and less so
at telling what. So the usual slips are also undone one by one, to see which of them leaves a survey without doubt.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from motemap.localization.learned.prediction import Predictor
from motemap.localization.links import Floats, Indices, Mask
from motemap.localization.priors import Priors

MISTAKE_ODDS = 0.25  # that a survey holds a mistake. The graph network was trained at even odds
SUSPICIOUS, NAMED = 0.3, 0.45  # the probabilities at which slips are tried, and at which an anchor is set aside
MOST_CANDIDATES = 6  # anchors on which slips are tried
OTHER_MISTAKE = 2.0  # the weight of a mistake that no slip explains, beside a slip that leaves even odds
SHARPNESS = 1.5  # named the most culprits, for the fewest sound anchors, on simulated sites
FEWEST_LEFT, SHARE_LEFT = 3, 0.6  # of the anchors
RELEASED = 0.6  # radii from its surveyed place, within which a suspect may be trusted again
UNSETTLED = 0.1, 0.4  # between these probabilities of a mistake, the radii grow to cover it


class Verdict(NamedTuple):
    suspects: Mask  # (n,)
    mistake: float  # the probability of a mistake among the other anchors
    wrong: Floats  # (n,) each one's part in that


class _Doubt(NamedTuple):
    """The graph network's view of a survey, at even odds."""

    wrong: Floats  # (n,)

    @property
    def odds(self) -> float:
        """That any anchor is wrong."""
        return float(1 / np.prod(1 - self.wrong.clip(max=0.9999)) - 1) + 1e-9

    @property
    def mistake(self) -> float:
        """The probability of that, by Bayes' rule."""
        return 1 - 1 / (1 + MISTAKE_ODDS * self.odds)


def check_anchors(predictor: Predictor, priors: Priors, suspected: Mask | None) -> Verdict:
    """Sets aside the likeliest mistakes until the rest agree. Those `suspected` before need less evidence."""
    suspects = np.zeros(len(priors.floor), bool)
    fewest = max(FEWEST_LEFT, SHARE_LEFT * priors.anchors.sum())
    if suspected is not None and suspected.any() and (priors.anchors & ~suspected).sum() >= fewest:
        still_odd = _doubt(predictor, priors).mistake > SUSPICIOUS / 2
        suspects = suspected if still_odd else _far_off(predictor, priors, suspected)
    while True:
        trusted = priors.without(suspects)
        doubt = _doubt(predictor, trusted)
        blame = _blame(predictor, trusted, doubt) if doubt.mistake > SUSPICIOUS else doubt.wrong
        wrong = doubt.mistake * blame
        named = wrong > max(NAMED, 0.7 * wrong.max())
        if not named.any() or (trusted.anchors & ~named).sum() < fewest:
            return Verdict(suspects, doubt.mistake, wrong)
        suspects = suspects | named


def hedged(
    predictor: Predictor, priors: Priors, verdict: Verdict, points: Floats, radius95: Floats
) -> tuple[Floats, Floats]:
    """The mean over a sound survey and a mistaken one, with radii that reach both."""
    reach = float(np.interp(verdict.mistake, UNSETTLED, [0, 1]))
    if not reach:
        return points, radius95
    doubting = predictor.predict(priors, doubt_anchors=True)
    shift = reach * verdict.mistake * (doubting.points - points)
    covering = np.hypot(doubting.radius95, np.linalg.norm(doubting.points - points - shift, axis=1))
    return points + shift, radius95 + reach * np.maximum(covering - radius95, 0)


def _doubt(predictor: Predictor, priors: Priors) -> _Doubt:
    if priors.anchors.sum() < FEWEST_LEFT:
        return _Doubt(np.zeros(len(priors.floor)))
    return _Doubt(np.nan_to_num(predictor.predict(priors, doubt_anchors=True, few=True).wrong) * priors.anchors)


def _blame(predictor: Predictor, priors: Priors, doubt: _Doubt) -> Floats:
    """(n,) the probability that each anchor is wrong, given that some are.

    A slip weighs as the doubt on its anchors, over a power of the odds of a mistake that remain once it is undone.
    """
    total = OTHER_MISTAKE * doubt.wrong.max()
    blame = total * doubt.wrong / max(doubt.wrong.max(), doubt.wrong.sum() / 2)
    candidates = np.argsort(-doubt.wrong)[: min(MOST_CANDIDATES, priors.anchors.sum())]
    for anchors, points in _slips_undone(priors.points, candidates):
        weight = doubt.wrong[anchors].mean() / _doubt(predictor, priors._replace(points=points)).odds ** SHARPNESS
        blame[anchors] += weight
        total += weight
    return blame / total


def _slips_undone(points: Floats, anchors: Indices) -> Iterator[tuple[list[int], Floats]]:
    """Which anchors a slip touches, and the survey without it: two ids swapped, x for y, or a wrong sign."""
    changes = [([one, other], points[[other, one], :2]) for one, other in combinations(anchors, 2)]
    for anchor, (x, y, _) in zip(anchors, points[anchors], strict=True):
        changes += [([anchor], np.array([meant])) for meant in [(y, x), (-x, y), (x, -y)]]
    for touched, meant in changes:
        undone = points.copy()
        undone[touched, :2] = meant
        yield touched, undone


def _far_off(predictor: Predictor, priors: Priors, suspected: Mask) -> Mask:
    """Those of the `suspected` anchors that a map made without them puts away from their surveyed places."""
    found = predictor.predict(priors.without(suspected))
    return suspected & (np.linalg.norm(found.points - priors.points, axis=1) > RELEASED * found.radius95)
