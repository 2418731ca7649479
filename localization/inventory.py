"""How far the rough positions can be trusted as a whole. People guess their radii, and mix up frames."""

import numpy as np

from motemap.localization.learned.prediction import Predictor
from motemap.localization.mirror import on_a_line
from motemap.localization.priors import RADIUS95_RMS, Priors

WRONG_FACTOR = 2  # by which the errors must exceed the stated ones
STATED_RADII_WEIGHT = 3  # in rough positions
RADIUS95_MEDIAN = 2.08  # radius95 over the median error, for a round Gaussian in the plane


def without_wrong_inventory(predictor: Predictor, priors: Priors) -> Priors:
    """Drops all rough positions if a map from the anchors alone contradicts most, as when they are in another frame.

    The squared distance between the two is the sum of their squared errors.
    """
    rough = priors.rough
    if not rough.any() or priors.anchors.sum() < 3 or on_a_line(priors.points[priors.anchors, :2]):
        return priors
    alone = predictor.predict(priors.without(rough))
    off = np.linalg.norm(alone.points - priors.points, axis=1)
    squared = ((RADIUS95_MEDIAN * off) ** 2 - alone.radius95**2)[rough] / priors.radius95[rough] ** 2
    return priors.without(rough) if np.median(squared) > WRONG_FACTOR**2 else priors


def with_fitted_radii(predictor: Predictor, priors: Priors) -> Priors:
    """One step of expectation-maximization finds a factor for all the radii.

    A rough position's expected squared error is its squared distance from the prediction, plus that one's own.
    """
    if not priors.rough.any():
        return priors
    prediction = predictor.predict(priors)
    rough, weight = priors.rough, 1 - prediction.wrong[priors.rough]
    off = np.linalg.norm(prediction.points - priors.points, axis=1)
    factors = np.hypot(RADIUS95_RMS * off, prediction.radius95)[rough] / priors.radius95[rough]
    squared = (weight @ factors.clip(max=2) ** 2 + STATED_RADII_WEIGHT) / (weight.sum() + STATED_RADII_WEIGHT)
    return priors._replace(radius95=priors.radius95 * np.sqrt(squared))
