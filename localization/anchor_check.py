"""Finds anchors that the radio contradicts, and allows for a mistake that cannot be pinned on one of them."""

from typing import NamedTuple

import numpy as np

from motemap.localization.learned.prediction import Predictor
from motemap.localization.links import Floats, Mask
from motemap.localization.priors import Priors

MISTAKE_ODDS = 0.25  # that a survey holds a mistake. The graph network was trained at even odds
NAMED = 0.6  # the probability at which an anchor is set aside
FEWEST_LEFT, SHARE_LEFT = 3, 0.6  # of the anchors
CONFIRMED, RELEASED = 1.0, 0.6  # radii from its surveyed place, beyond which a suspect is named, and stays so
UNSETTLED = 0.05, 0.35  # between these probabilities of a mistake, the radii grow to cover it


class Verdict(NamedTuple):
    suspects: Mask  # (n,)
    mistake: float  # the probability of a mistake among the other anchors
    wrong: Floats  # (n,) each one's part in that


def check_anchors(predictor: Predictor, priors: Priors, suspected: Mask | None) -> Verdict:
    """Sets aside the likeliest mistakes until the rest agree. Those `suspected` before need less evidence."""
    suspects = np.zeros(len(priors.floor), bool)
    fewest = max(FEWEST_LEFT, SHARE_LEFT * priors.anchors.sum())
    if suspected is not None and suspected.any() and (priors.anchors & ~suspected).sum() >= fewest:
        suspects = _far_off(predictor, priors, suspected, RELEASED)
    while True:
        trusted = priors.without(suspects)
        mistake, wrong = _chance_of_mistake(predictor, trusted)
        named = wrong > max(NAMED, 0.7 * wrong.max())
        if not named.any() or (trusted.anchors & ~named).sum() < fewest:
            return Verdict(suspects, mistake, wrong)
        if not (named := _far_off(predictor, trusted, named, CONFIRMED)).any():
            return Verdict(suspects, mistake, wrong)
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


def _chance_of_mistake(predictor: Predictor, priors: Priors) -> tuple[float, Floats]:
    """Bayes' rule, from the network's even odds to `MISTAKE_ODDS`."""
    if priors.anchors.sum() < FEWEST_LEFT:
        return 0.0, np.zeros(len(priors.floor))
    wrong = np.nan_to_num(predictor.predict(priors, doubt_anchors=True, few=True).wrong) * priors.anchors
    # A swap makes two anchors wrong at once, so the sum overstates the chance of any mistake.
    at_even_odds = max(wrong.max(), 1 - np.prod(1 - wrong), min(wrong.sum() / 1.2, 1))
    scale = MISTAKE_ODDS / (MISTAKE_ODDS * at_even_odds + 1 - at_even_odds)
    return float(scale * at_even_odds), scale * wrong


def _far_off(predictor: Predictor, priors: Priors, named: Mask, radii: float) -> Mask:
    """Those of the `named` anchors that a map made without them puts this many radii from their surveyed places."""
    rest = priors.without(named)
    if not np.ptp(rest.points[rest.surveyed], axis=0).any():
        return np.zeros_like(named)
    found = predictor.predict(rest)
    return named & (np.linalg.norm(found.points - priors.points, axis=1) > radii * found.radius95)
