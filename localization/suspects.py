"""Finds anchors that the radio contradicts, by comparing them with maps that were made without them."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
from motemap.localization.refinement.posterior import Posterior
from motemap.localization.refinement.scouting import Scout
from motemap.localization.refinement.ties import Ties

from motemap.localization.alignment import similarity
from motemap.localization.links import Floats, Indices
from motemap.localization.network import Network

Suspects = dict[int, int | None]  # each node with the anchor that it seems to be swapped with

# How a radio map may be distorted, over its RMS radius at roughness 1. Every combination is equally likely.
STRETCHES, BENDS, SCATTERS = (0.1, 0.4), (0.15, 0.6), (0.1, 0.25)
SMOOTHEST = 0.2  # the least roughness allowed for, since a scout may not have settled
WRONG_ODDS = 3.0  # the log odds over no mistake that a suspicion needs
CLEAR_ODDS = 1.0  # and over any mistake of other anchors
FAR_OFF = 1.3  # radii; a sound anchor is hardly ever farther than this from where the radio puts it
SWING = 0.5  # how far off the distance of a pair with no link may be, since a corridor bends freely in a radio map
MOST_SWAPS = 12


def find_suspects(scouts: Sequence[Scout], anchors: Indices, known: Floats, roughness: float) -> Suspects:
    """Takes out the likeliest mistake until the rest agree, as long as most of the anchors remain."""
    dimensions = scouts[0].points.shape[1]
    judge = _Judge(scouts, anchors, max(roughness, SMOOTHEST))
    trusted = dict(enumerate(known[:, :dimensions]))
    suspects: Suspects = {}
    while len(trusted) > max(dimensions + 1, 0.6 * len(anchors)) and (wrong := judge.worst(trusted)):
        suspects |= {int(anchors[one]): None if other is None else int(anchors[other]) for one, other in wrong.items()}
        trusted = {anchor: point for anchor, point in trusted.items() if anchor not in wrong}
    return suspects


def confirmed(suspects: Suspects, network: Network, ties: Ties, posterior: Posterior, roughness: float) -> Suspects:
    """Those that a map made without them puts at the wrong distance from a trusted anchor."""
    surveyed = dict(zip(network.anchors.tolist(), ties.frame.local(network.known), strict=True))

    def radii_off(node: int) -> float:
        heard, claimed = (np.linalg.norm(ties.known - p, axis=1) for p in (posterior.points[node], surveyed[node]))
        swing = SWING * roughness * np.maximum(heard, claimed) * ~network.heard[node, ties.anchors]
        return float(np.max(np.abs(heard - claimed) - swing) / posterior.radius95[node])

    mistakes = {node: [node] if other is None else [node, other] for node, other in suspects.items()}
    return {node: suspects[node] for node, nodes in mistakes.items() if np.mean([*map(radii_off, nodes)]) > FAR_OFF}


class _Judge:
    """Weighs explanations by their log probability. Anchors go by their place in the list of anchors."""

    def __init__(self, scouts: Sequence[Scout], anchors: Indices, roughness: float) -> None:
        self._places = np.array([scout.points[anchors] for scout in scouts])
        self._covariances = np.array([_covariances(scout, anchors, roughness) for scout in scouts])

    def worst(self, known: dict[int, Floats]) -> Suspects:
        alone = {anchor: self._if_wrong(anchor, known) for anchor in known}
        likeliest = sorted(alone, key=lambda anchor: -alone[anchor])
        cases: list[tuple[float, Suspects]] = [(alone[anchor], {anchor: None}) for anchor in likeliest[:2]]
        for one, other in combinations(likeliest[:MOST_SWAPS], 2):
            swapped = known | {one: known[other], other: known[one]}
            cases.append((self._if_right(swapped) - np.log(len(known)), {one: other, other: one}))
        support, wrong = max(cases, key=lambda case: case[0])
        rival = max((odds for odds, other in cases if not other.keys() & wrong.keys()), default=-np.inf)
        honest = self._if_right(known) + np.log(len(known))
        enough_remain = len(known) - len(wrong) > self._places.shape[2]
        return wrong if enough_remain and support > max(honest + WRONG_ODDS, rival + CLEAR_ODDS) else {}

    def _if_right(self, known: dict[int, Floats]) -> float:
        """The density of these positions, and of the anchors' places in the radio maps given them."""
        anchors, surveyed = list(known), np.array(list(known.values()))
        count, dimensions = surveyed.shape
        if not (spread2 := surveyed.var(axis=0).sum()):
            return -np.inf
        misfit = np.array([p - similarity(surveyed, np.arange(count), p) for p in self._places[:, anchors]])[:, None]
        covariances = self._covariances[..., anchors, :][..., anchors] / dimensions
        quadratic = np.sum(misfit * np.linalg.solve(covariances, misfit), axis=(2, 3))
        fits = -(quadratic + dimensions * np.linalg.slogdet(2 * np.pi * covariances)[1]) / 2
        layout = -dimensions * (count - 1) / 2 * np.log(2 * np.pi * np.e * spread2 / dimensions)
        return float(np.logaddexp.reduce(fits.ravel()) + layout)

    def _if_wrong(self, anchor: int, known: dict[int, Floats]) -> float:
        """The node may then be anywhere in the map, and a slip may be of any order of magnitude."""
        others = {other: point for other, point in known.items() if other != anchor}
        surveyed = np.array(list(others.values()))
        dimensions, spread2 = surveyed.shape[1], surveyed.var(axis=0).sum() + 1e-12
        slip = -dimensions / 2 * np.log(4 * np.pi * (spread2 + np.sum((known[anchor] - surveyed.mean(axis=0)) ** 2)))
        return float(self._if_right(others) + slip - dimensions / 2 * np.log(2 * np.pi))


def _covariances(scout: Scout, anchors: Indices, roughness: float) -> list[Floats]:
    places = scout.points[anchors]
    smooth = np.exp(-np.sum((places[:, None] - places) ** 2, axis=2) / 2)
    sampled = np.diag(scout.variance[anchors])
    return [
        roughness**2 * (stretch**2 * places @ places.T + bend**2 * smooth + scatter**2 * np.eye(len(places))) + sampled
        for stretch, bend, scatter in product(STRETCHES, BENDS, SCATTERS)
    ]
