"""A map as a figure for a paper: readable in grey, with embedded fonts, and the same bytes for the same map."""

from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.transforms import Bbox

from motemap.drivers.errors import InputError
from motemap.gateway.output.site_map import plain
from motemap.localization.links import Anchors, Floats
from motemap.localization.solution import Status
from motemap.storage.site_map import MapPosition, SiteMap

BLUE, ORANGE, RED, GREY = "#0072b2", "#e69f00", "#d55e00", "#777777"  # Okabe and Ito's, safe for the colour-blind
MARKERS: dict[str, dict[str, Any]] = {
    "Estimate": {"marker": "o", "color": BLUE, "markersize": 3.5},
    "In doubt": {"marker": "s", "color": ORANGE, "markersize": 3.5},
    "Anchor": {"marker": "D", "color": "black", "markersize": 5},
    "Suspect anchor": {"marker": "X", "color": RED, "markersize": 7},
}
KINDS = {
    Status.OK: "Estimate",
    Status.RELATIVE: "Estimate",
    Status.ANCHOR: "Anchor",
    Status.SILENT: "Anchor",
    Status.SUSPECT: "Suspect anchor",
}
STYLE: Any = {"font.size": 8, "axes.linewidth": 0.6, "pdf.fonttype": 42, "svg.hashsalt": "motemap"}
UNDATED: dict[str, Any] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
WIDTH_INCHES = 4.8
MOST_LABELS = 60


def save(site_map: SiteMap, truth: Anchors | None, path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(WIDTH_INCHES, 1.2 * WIDTH_INCHES))
        draw(figure.add_subplot(), site_map, truth)
        try:
            figure.savefig(path, dpi=300, bbox_inches="tight", metadata=UNDATED.get(path.suffix.lower()))
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error


def draw(axes: Axes, site_map: SiteMap, truth: Anchors | None) -> None:
    """Seen from above. With the truth it shows each error as a line, and without it each radius as a disc."""
    relative = any(row.status == Status.RELATIVE for row in site_map.positions)
    positions = [row for row in site_map.positions if row.x is not None]
    positions = [row for row in positions if not (relative and row.status == Status.SILENT)]
    shrink = min(1.0, (150 / max(len(positions), 1)) ** 0.3)
    for kind, style in MARKERS.items():
        if points := [row for row in positions if KINDS.get(row.status, "In doubt") == kind]:
            size = style["markersize"] * (shrink if kind in ("Estimate", "In doubt") else 1)
            axes.plot(*_xy(points).T, linestyle="", markeredgewidth=0, label=kind, **style | {"markersize": size})
    if truth and not relative:
        _errors(axes, [row for row in positions if row.status != Status.ANCHOR and row.node in truth], truth, shrink)
    else:
        _radii(axes, [row for row in positions if row.radius95])
    unit = "relative" if relative else "m"
    axes.set(xlabel=f"x ({unit})", ylabel=f"y ({unit})", aspect="equal", axisbelow=True)
    axes.margins(0.07)
    axes.ticklabel_format(style="plain", useOffset=False)
    axes.grid(color="#e8e8e8", linewidth=0.5)
    if positions:
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, handletextpad=0.4)
    if len(positions) <= MOST_LABELS:
        _labels(axes, positions)


def _labels(axes: Axes, positions: list[MapPosition]) -> None:
    """Each name takes the first corner of its marker that no other name has."""
    axes.autoscale_view()
    axes.apply_aspect()
    taken: list[Bbox] = []
    for row, place in zip(positions, _xy(positions).tolist(), strict=True):
        label = axes.annotate(plain(row.node), place, (0, 0), textcoords="offset points", size=5.5, parse_math=False)
        for right, up in (1, 1), (1, -1), (-1, 1), (-1, -1):
            label.set(
                position=(2.5 * right, 2 * up), ha="left" if right > 0 else "right", va="bottom" if up > 0 else "top"
            )
            if not label.get_window_extent().count_overlaps(taken):
                break
        taken.append(label.get_window_extent())


def _errors(axes: Axes, positions: list[MapPosition], truth: Anchors, shrink: float) -> None:
    if not positions:
        return
    true = np.array([truth[row.node][:2] for row in positions])
    ring: dict[str, Any] = {"markersize": 3.5 * shrink, "markeredgewidth": 0.6, "markerfacecolor": "white"}
    axes.plot(*true.T, "o", color=GREY, zorder=1.9, label="True position", **ring)
    segments = list(np.stack([true, _xy(positions)], axis=1))
    axes.add_collection(LineCollection(segments, colors=RED, linewidths=0.7 * shrink, zorder=1.8, label="Error"))


def _radii(axes: Axes, positions: list[MapPosition]) -> None:
    if not positions:
        return
    discs = [Circle(xy, row.radius95 or 0) for row, xy in zip(positions, _xy(positions).tolist(), strict=True)]
    overlap = sum(np.pi * disc.radius**2 for disc in discs) / max(np.ptp(_xy(positions), axis=0).prod(), 1)
    alpha = max(0.1 / max(overlap, 1), 0.01)
    style: dict[str, Any] = {"facecolors": [(BLUE, alpha)], "edgecolors": [(BLUE, 0.3)], "linewidths": 0.3}
    axes.add_collection(PatchCollection(discs, zorder=1, **style), autolim=False)
    axes.scatter([], [], 70, label="95% radius", **style)


def _xy(positions: list[MapPosition]) -> Floats:
    return np.array([(row.x, row.y) for row in positions])
