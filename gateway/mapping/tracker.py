"""From one window to the next map: each solve starts from the last, and nodes that fell silent are remembered."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from motemap.gateway.config.tables import SolveSettings
from motemap.gateway.mapping.solver_process import Solver
from motemap.gateway.output.site_map import describe
from motemap.gateway.site import Site
from motemap.localization.links import Anchors, Links, Mask
from motemap.localization.solution import Position, Solution, Status
from motemap.storage.active_nodes import SOFT_NODE_LIMIT
from motemap.storage.average import nodes_of, over_channels
from motemap.storage.history import Checkpoint
from motemap.storage.site_map import SiteMap

MOST_LEAVES = 200  # nodes with a single neighbour


@dataclass(frozen=True)
class Task:
    """What the user wants solved, which can be changed while the service runs."""

    solve: SolveSettings
    site: Site

    def arguments(self) -> dict[str, Any]:
        options = {name: getattr(self.solve, name) for name in ("method", "refine", "bounds", "dimensions")}
        return options | {name: dict(getattr(self.site, name)) for name in ("anchors", "floors", "rough", "heights")}

    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.arguments(), order="sorted")).hexdigest()[:16]


class Tracker:
    def __init__(self, solver: Solver, latest: Checkpoint | None) -> None:
        self.latest = latest
        self.links: Links | None = None  # for the page: the last solve's commonest measure, pooled over channels
        self._solved: bytes | None = None  # a digest of the links last solved, which would take megabytes to keep
        self.solve_seconds: float | None = None
        self._solver = solver

    def update(
        self, task: Task, links: Sequence[Links], heard: Mapping[str, float], clock: float, stamp: float | None
    ) -> bool:
        """Says whether `latest` now differs in more than its time. If the solve fails, nothing changes."""
        before, settings = self.latest, task.digest()
        if before is None and not links:
            return False
        # A solution made for other anchors would make every node seem to have moved.
        previous = before.solution if before and before.settings == settings else None
        digest = _digest(links)
        unchanged = previous and digest == self._solved
        solution = replace(previous, moved=()) if previous and unchanged else self._solve(task, links, previous)
        last_heard = {**dict.fromkeys(nodes_of(links), clock), **(before.last_heard if before else {}), **heard}
        # A name that has become an alias leaves the map, and does not stay on it as a silent node.
        last_heard = {node: at for node, at in last_heard.items() if task.site.aliases.get(node, node) == node}
        # Counted from the newest reading, so that no node expires during an outage or a clock jump.
        gone = _gone(before, solution, last_heard, max(last_heard.values(), default=0) - task.solve.forget)
        site_map = describe(solution, stamp, task.site.frame, gone)
        shown = (position.node for position in site_map.positions)
        last_heard = {node: last_heard[node] for node in shown if node in last_heard}
        self.latest = Checkpoint(solution, gone, last_heard, settings, site_map)
        self.links = max(map(over_channels, links), key=lambda table: len(table.tx), default=None)
        self._solved = digest
        return not (unchanged and before and before.gone == gone)

    def reset(self) -> None:
        """Drops the checkpoint, so that the next solve starts from nothing."""
        self.latest = None

    def solve_anew(self) -> None:
        """The next update solves even if the window has not changed."""
        self._solved = None

    def remember(self, heard: dict[str, float]) -> None:
        """Takes note of nodes that were heard before the first solve."""
        if heard:
            gone = tuple(Position(node, status=Status.SILENT) for node in heard)
            self.latest = Checkpoint(Solution((), ""), gone, heard, "", SiteMap())

    def _solve(self, task: Task, links: Sequence[Links], previous: Solution | None) -> Solution:
        began = time.monotonic()
        links, dropped = _without_leaves(links, task.site.anchors)
        solution = self._solver.solve(task.solve.timeout, links=links, previous=previous, **task.arguments())
        self.solve_seconds = time.monotonic() - began
        unconfirmed = [Position(node, status=Status.UNCONFIRMED) for node in dropped]
        return replace(solution, positions=tuple(sorted([*solution.positions, *unconfirmed], key=lambda p: p.node)))


def _digest(measures: Sequence[Links]) -> bytes:
    digest = hashlib.sha256()
    for links in measures:
        digest.update(msgspec.json.encode([links.measure, links.nodes]))
        for column in links.tx, links.rx, links.channel, links.mean, links.count:
            digest.update(column.tobytes())
    return digest.digest()


def _gone(before: Checkpoint | None, now: Solution, heard: Mapping[str, float], since: float) -> tuple[Position, ...]:
    """Nodes that have left the window, where they last were. If there are too many, those never placed go first."""
    earlier = (*before.solution.positions, *before.gone) if before else ()
    present = {position.node for position in now.positions}
    gone = [
        replace(position, status=Status.SILENT)
        if position.status != Status.RELATIVE
        else Position(position.node, status=Status.SILENT)
        for position in earlier
        if position.node not in present
        and position.status != Status.UNCONFIRMED
        and heard.get(position.node, -np.inf) > since
    ]
    gone.sort(key=lambda position: (position.x is None, -heard[position.node]))
    return tuple(gone[:SOFT_NODE_LIMIT])


def _without_leaves(measures: Sequence[Links], anchors: Anchors) -> tuple[Sequence[Links], list[str]]:
    """The links to solve, and the ids left out. Hundreds of leaves are noise or passers-by, and distort a solve."""
    nodes = sorted(nodes_of(measures))
    if (count := len(nodes)) <= MOST_LEAVES:
        return measures, []
    number = {node: index for index, node in enumerate(nodes)}
    ends = [np.array([number[node] for node in links.nodes])[np.stack([links.tx, links.rx])] for links in measures]
    pairs = np.unique(np.concatenate([both.min(axis=0) * count + both.max(axis=0) for both in ends]))
    leaf = np.bincount(np.concatenate(np.divmod(pairs, count)), minlength=count) == 1
    leaf &= np.array([node not in anchors for node in nodes])
    if leaf.sum() <= MOST_LEAVES:
        return measures, []
    rows = [~leaf[both].any(axis=0) for both in ends]
    kept = [_selected(links, wanted) for links, wanted in zip(measures, rows, strict=True) if wanted.any()]
    return kept, sorted(set(nodes) - nodes_of(kept) - set(anchors))


def _selected(links: Links, rows: Mask) -> Links:
    used, (tx, rx) = np.unique(np.stack([links.tx[rows], links.rx[rows]]), return_inverse=True)
    rest = {name: getattr(links, name)[rows] for name in ("channel", "mean", "count", "spread")}
    return replace(links, nodes=[links.nodes[number] for number in used], tx=tx, rx=rx, **rest)
