"""One solve: a position or a reason for every node."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from motemap.localization import answers, starts
from motemap.localization.estimate import Problem, relative_map
from motemap.localization.links import Anchors, Bounds, Links
from motemap.localization.memory import LAYOUT, recall, remember
from motemap.localization.methods import METHODS
from motemap.localization.pooling import Piece, pieces
from motemap.localization.solution import Position, Solution, SolveError, Status
from motemap.localization.tracking import track

NO_FRAME = "With fewer than two anchors that stand apart, the map is relative: it has no direction"
NO_SCALE = ", and its unit is the mean length of a link"
MIRRORED = "The anchors are too near one line (one plane in 3-D) for these readings to rule out the mirror image."


@dataclass(frozen=True)
class Request:
    measure: str
    method: str
    refine: bool
    bounds: Bounds | None
    heights: Mapping[str, float]
    memory: Mapping[str, list[float]]


def solve(
    links: Links,
    anchors: Anchors,
    *,
    method: str = "auto",
    refine: bool = True,
    bounds: Bounds | None = None,
    heights: Mapping[str, float] | None = None,
    dimensions: int | None = None,
    previous: Solution | None = None,
) -> Solution:
    """In 3-D if the known heights differ, unless `dimensions` says otherwise. Starts from `previous` if it can."""
    if method != "auto" and method not in METHODS:
        raise SolveError(f"there is no method {method!r}; choose from auto, {', '.join(METHODS)}")
    heights = {**(heights or {}), **{node: point[2] for node, point in anchors.items() if len(point) > 2}}
    dimensions = dimensions or (3 if len(set(heights.values())) > 1 else 2)
    usual_height = float(np.median([*heights.values()] or [0]))
    known = {node: (*point[:2], heights.get(node, usual_height)) for node, point in anchors.items()}
    request = Request(links.measure, method, refine, bounds, heights, previous.memory if previous else {})
    found = pieces(links, known, dimensions)
    parts = [_solve_piece(piece, request) for piece in [p for p in found if p.network.has_frame] or found[:1]]

    positions = {node: Position(node, status=Status.DISCONNECTED) for node in links.nodes}
    positions |= {position.node: position for part in parts for position in part.positions}
    positions |= {node: replace(positions[node], z=z) for node, z in heights.items() if node in positions}
    suspects = tuple(suspect for part in parts for suspect in part.survey.suspects)
    for node, point in anchors.items():
        if any(suspect.node == node for suspect in suspects):
            positions[node] = replace(positions[node], status=Status.SUSPECT)
        else:
            positions[node] = answers.at(node, point, None, Status.ANCHOR if node in positions else Status.SILENT)
    main = parts[0] if parts else Solution((), method)
    return replace(
        main,
        positions=tuple(positions[node] for node in sorted(positions)),
        survey=replace(main.survey, suspects=suspects),
        moved=tuple(sorted(node for part in parts for node in part.moved)),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        memory={key: numbers for part in parts for key, numbers in part.memory.items()},
    )


def _solve_piece(piece: Piece, request: Request) -> Solution:
    network, method = piece.network, request.method
    if request.refine and network.has_frame:
        return _refined(piece, request)
    points = relative_map(method, network) if request.refine else starts.unrefined(method, network)
    if points is None:
        note = f"{method} found no usable map of {len(network)} nodes. Try it with the refinement, or another method."
        return Solution(tuple(Position(node, status=Status.COLLAPSED) for node in piece.nodes), method, notes=(note,))
    if not network.has_frame:
        positions = answers.positions(piece, answers.to_scale(points, network))
        return Solution(positions, method, notes=(NO_FRAME + NO_SCALE * (not network.metric) + ".",))
    mirrored = answers.on_a_line(network)
    positions = answers.positions(piece, points, mirrored=mirrored)
    return Solution(positions, method, notes=(MIRRORED,) * mirrored)


def _refined(piece: Piece, request: Request) -> Solution:
    nodes, network = piece.nodes, piece.network
    anchors = sorted(zip([nodes[i] for i in network.anchors], network.known.tolist(), strict=True))
    settings = request.method, request.measure, request.bounds, sorted(request.heights.items()), anchors
    key = f"{zlib.crc32(repr((LAYOUT, settings)).encode()):x}"
    heights = np.array([request.heights.get(node, np.nan) for node in nodes])
    last = recall(request.memory, nodes, key, network.dimensions)
    now = track(Problem(request.method, network, request.bounds, heights), last)
    estimate, mirrored = now.estimate, now.estimate.findings.mirrored
    return Solution(
        answers.positions(piece, estimate.points, estimate.radius95, mirrored),
        request.method,
        answers.channel(piece, estimate) if request.measure == "rssi" else None,
        answers.survey(piece, estimate),
        tuple(nodes[i] for i in np.flatnonzero((now.moving > 0) & (last.moving == 0))) if last else (),
        (MIRRORED,) * mirrored,
        remember(now, nodes, key),
    )
