"""A track as plain numbers by name, which a solution carries to the next solve and the store keeps."""

from collections.abc import Mapping, Sequence

import numpy as np

from motemap.localization.estimate import Estimate, Findings
from motemap.localization.refinement.chain import State
from motemap.localization.refinement.radio import Radio
from motemap.localization.survey import Review
from motemap.localization.tracking import Track

LAYOUT = 1  # part of every key: a track in another layout is not recalled, which costs one full solve
NONE = -1


def remember(track: Track, nodes: Sequence[str], key: str) -> dict[str, list[float]]:
    """`key` stands for the settings, so that a track is only recalled under those it was made with."""
    estimate, findings = track.estimate, track.estimate.findings
    review, index = findings.review, np.arange(len(nodes))
    swap = np.zeros(len(nodes))  # suspects that were swapped share a number
    for node, other in review.suspects.items():
        swap[node] = 1 + min(node, node if other is None else other)
    scalars = estimate.radius95, estimate.state.gains, track.moving, swap, index == review.next_anchor
    rows = np.column_stack([*scalars, estimate.points, estimate.draw, track.pull, track.rest, track.rest_pull])
    site = track.age, track.links, findings.roughness, findings.mirrored, review.expected_error or NONE
    memory = {f"{key}:{node}": row for node, row in zip(nodes, rows.round(4).tolist(), strict=True)}
    return memory | {key: [float(value) for value in (*site, *estimate.state.radio)]}


def recall(memory: Mapping[str, list[float]], nodes: Sequence[str], key: str, dimensions: int) -> Track | None:
    if key not in memory:
        return None
    age, links, roughness, mirrored, expected_error, *radio = memory[key]
    rows = np.array([memory.get(f"{key}:{node}", [np.nan] * (5 + 5 * dimensions)) for node in nodes])
    radius95, (gains, moving, swap, is_next) = rows[:, 0], np.nan_to_num(rows[:, 1:5].T)
    points, draw, pull, rest, rest_pull = np.split(rows[:, 5:], 5, axis=1)
    wrong = np.flatnonzero(swap).tolist()
    suspects = {node: next((o for o in wrong if o != node and swap[o] == swap[node]), None) for node in wrong}
    next_anchor = int(is_next.argmax()) if is_next.any() else None
    review = Review(suspects, None if expected_error == NONE else expected_error, next_anchor)
    findings = Findings(roughness, bool(mirrored), review)
    estimate = Estimate(points, radius95, draw, State(draw.T, gains, Radio(*radio)), findings)
    return Track(estimate, pull, rest, rest_pull, moving, int(age), int(links))
