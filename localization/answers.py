"""Arrays to what the user is told: positions with their status, the channel, and the survey."""

from collections.abc import Sequence

import numpy as np

from motemap.localization.alignment import similarity
from motemap.localization.estimate import Estimate
from motemap.localization.links import Floats
from motemap.localization.network import Network
from motemap.localization.pooling import Piece
from motemap.localization.solution import Channel, Position, Status, Survey, Suspect

ON_A_LINE = 0.02  # anchors whose breadth is below this share of their length


def positions(
    piece: Piece, points: Floats, radius95: Floats | None = None, mirrored: bool = False
) -> tuple[Position, ...]:
    network = piece.network
    doubtful = mirrored | (network.heard.sum(axis=0) <= network.dimensions)
    placed = [Status.AMBIGUOUS if doubt else Status.OK for doubt in doubtful]
    statuses = placed if network.has_frame else [Status.RELATIVE] * len(points)
    radii = [None] * len(points) if radius95 is None else radius95.tolist()
    rows = zip(piece.nodes, points.tolist(), radii, statuses, strict=True)
    return tuple(at(*row) for row in rows)


def at(node: str, point: Sequence[float], radius95: float | None, status: Status) -> Position:
    x, y, *z = map(float, point)
    return Position(node, x, y, z[0] if z else None, radius95, status)


def to_scale(points: Floats, network: Network) -> Floats:
    """A map with no frame: in metres if ranges were given, and otherwise with links of mean length 1."""
    first, second = np.nonzero(network.heard)
    length = np.linalg.norm(points[first] - points[second], axis=1).mean() + 1e-12
    scaled = points * (network.ranges[first, second].mean() if network.metric else 1) / length
    return similarity(scaled, network.anchors, network.known, 1.0)


def on_a_line(network: Network) -> bool:
    """Or on a plane, in 3-D."""
    extents = np.linalg.svd(network.known - network.known.mean(axis=0), compute_uv=False)
    return len(extents) < network.dimensions or bool(extents[-1] < ON_A_LINE * extents[0])


def channel(piece: Piece, estimate: Estimate) -> Channel:
    """The straight line nearest to the fitted curve, over the distances at which there are links."""
    first, second = np.nonzero(np.triu(piece.network.heard))
    radio, size = estimate.state.radio, np.sqrt(estimate.draw.var(axis=0).sum())
    metres = np.linalg.norm(estimate.draw[first] - estimate.draw[second], axis=1) + 1e-3 * size
    curve = radio.reference - radio.slope * np.log((metres / size) ** 2 + np.exp(2 * radio.log_near)) / 2
    line = np.column_stack([np.ones(len(metres)), -10 * np.log10(metres)])
    spread = np.ptp(line[:, 1]) > 1
    exponent = np.linalg.lstsq(line, curve)[0][1] if spread else radio.slope * np.log(10) / 10
    reference = np.mean(curve - exponent * line[:, 1]) + 2 * estimate.state.gains.mean()
    shadowing = np.sqrt(np.mean((piece.network.level[first, second] - line @ [reference, exponent]) ** 2))
    return Channel(float(reference + piece.offset), float(exponent), float(shadowing))


def survey(piece: Piece, estimate: Estimate) -> Survey:
    review, nodes = estimate.findings.review, piece.nodes
    known = dict(zip(piece.network.anchors.tolist(), piece.network.known, strict=True))
    suspects = [
        Suspect(nodes[node], _cause(known[node], estimate, node) if other is None else _swapped(nodes[other]))
        for node, other in review.suspects.items()
    ]
    best = None if review.next_anchor is None else nodes[review.next_anchor]
    return Survey(review.expected_error, tuple(sorted(suspects, key=lambda suspect: suspect.node)), best)


def _swapped(other: str) -> str:
    return f"It seems to have changed ids or places with anchor {other}."


def _cause(surveyed: Floats, estimate: Estimate, node: int) -> str:
    heard = estimate.points[node, :2]
    off, off_if_turned = (np.linalg.norm(heard - point) for point in (surveyed[:2], surveyed[1::-1]))
    if off_if_turned < min(off / 2, estimate.radius95[node]):
        return "Its x and y seem to be swapped."
    return f"The radio puts it {off:.1f} m away, near ({heard[0]:.1f}, {heard[1]:.1f}): it was mistyped, or has moved."
