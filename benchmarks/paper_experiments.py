"""One trial of each experiment in the two papers. Each yields (panel, series, x, error)."""

import csv
import gzip
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from benchmarks.cramer_rao import cramer_rao
from benchmarks.fields import hlle_field, is_connected
from motemap.localization.alignment import affine
from motemap.localization.links import Floats, Links
from motemap.localization.methods import Collapsed, align, dwmds, embed, hlle, le_kspp, place
from motemap.localization.methods.graph import neighbourhoods, range_graph
from motemap.localization.methods.kernel import Kernel
from motemap.localization.methods.scaling import principal_axes
from motemap.localization.methods.spectral import lowest_modes
from motemap.localization.network import Network
from motemap.localization.pooling import components
from motemap.localization.simulation.textbook import SimulatedSite, TextbookRadio, simulate

Results = Iterator[tuple[str, str, float, float]]

LAYOUTS = {"grid": 441, "grid-c": 381, "random": 200, "random-c": 200}
ANCHORS = range(5, 16)
REACHES = (40, 50, 60, 80)
OFFICE_REACHES = (6.5, 7.0, 7.5, 8.0)
OFFICE_CORNERS = ("3", "10", "35", "44")
FIELD_REACHES = (34.3, 45, 60)
BOUND = "Cramer-Rao"


def by_anchors(rng: np.random.Generator) -> Results:
    for layout in LAYOUTS:
        yield from ((layout, *row) for row in _layout_errors(layout, TextbookRadio(), ANCHORS, rng))


def by_reach(rng: np.random.Generator) -> Results:
    for layout in LAYOUTS:
        for reach in REACHES:
            for series, _, error in _layout_errors(layout, TextbookRadio(reach), range(10, 11), rng):
                yield layout, series, reach, error


def fading_edge(rng: np.random.Generator) -> Results:
    for layout in LAYOUTS:
        yield from (
            (layout, *row) for row in _layout_errors(layout, TextbookRadio(fading_edge=True), range(10, 11), rng)
        )


def office(folder: Path) -> Results:
    """Table 1, with the links cut on their true length. The data is measured, so there is only one trial."""
    with open(folder / "truth.csv") as survey, gzip.open(folder / "links.csv.gz", "rt") as readings:
        truth = {row["node"]: (float(row["x"]), float(row["y"])) for row in csv.DictReader(survey)}
        nodes, rows = list(truth), list(csv.DictReader(readings))
    points, level = np.array(list(truth.values())), np.full((len(nodes), len(nodes)), np.nan)
    for row in rows:
        level[nodes.index(row["tx"]), nodes.index(row["rx"])] = float(row["rssi"])
    corners = np.array([nodes.index(node) for node in OFFICE_CORNERS])
    for reach in OFFICE_REACHES:
        near = np.linalg.norm(points[:, None] - points, axis=2) <= reach
        site = SimulatedSite(tuple(nodes), points, corners, np.where(near, level, np.nan), TextbookRadio(reach))
        for series, _, error in _kspp_errors(site, range(4, 5)):
            yield "office", series, reach, error


def field(rng: np.random.Generator) -> Results:
    for reach in FIELD_REACHES:
        site = hlle_field(rng, reach)
        for measure in ("range", "connectivity"):
            network, truth = _network(site, site.links(measure))
            errors = {name: _errors(points, network, truth) for name, points in _field_maps(network)}
            if measure == "range":
                errors[BOUND] = _bound(site, network, truth)
            for series, metres in errors.items():
                yield measure, series, reach, float(np.sqrt(np.mean(metres**2)))


def _field_maps(network: Network) -> Iterator[tuple[str, Floats]]:
    yield "hlle as written", affine(lowest_modes(_as_written(network), 2)[1], network.anchors, network.known)
    for name in ("hlle", "dhlle", "dwmds"):
        try:
            points = place(name, network)
        except Collapsed:
            points = np.tile(network.known.mean(axis=0), (len(network), 1))
        yield name, points
        if name != "dwmds":
            points[network.anchors] = network.known
            yield f"{name}, least squares", dwmds.fit_ranges(network, points)


def _layout_errors(
    layout: str, radio: TextbookRadio, counts: range, rng: np.random.Generator
) -> Iterator[tuple[str, int, float]]:
    while not is_connected(
        site := simulate(layout, LAYOUTS[layout], anchors=counts[-1], side=200, radio=radio, seed=rng)
    ):
        pass
    return _kspp_errors(site, counts)


def _kspp_errors(site: SimulatedSite, counts: range) -> Iterator[tuple[str, int, float]]:
    """The ALE of the LE-KSPP paper's methods, embedded once with the fewest anchors and aligned to each count."""
    network, truth = _network(site, site.links())
    surveyed = [replace(network, anchors=network.anchors[:count], known=network.known[:count]) for count in counts]
    maps = {"le-kspp as written": lowest_modes(le_kspp.reconstruction_form(Kernel(network)), 2)[1]}
    maps |= {name: embed(name, surveyed[0]) for name in ("le-kspp", "le-klpp", "mds-map", "isomap")}
    for network in surveyed:
        errors = {name: _errors(align(name.split()[0], maps[name], network), network, truth) for name in maps}
        errors[BOUND] = _bound(site, network, truth)
        for series, metres in errors.items():
            yield series, len(network.anchors), 100 * metres.mean() / site.radio.reach


def _network(site: SimulatedSite, links: Links) -> tuple[Network, Floats]:
    """The site's network with its anchors in the order drawn, and the true position of each row."""
    (component,), truth = components([links], {}, 2), site.truth
    anchors = np.array([component.nodes.index(node) for node in site.anchors])
    points = np.array([truth[node] for node in component.nodes])
    return replace(component.network, anchors=anchors, known=points[anchors]), points


def _errors(points: Floats, network: Network, truth: Floats) -> Floats:
    return np.delete(np.linalg.norm(points - truth, axis=1), network.anchors)


def _bound(site: SimulatedSite, network: Network, truth: Floats) -> Floats:
    """Per unknown node. One that its links leave free to move has no bound, and is left out."""
    heard = range_graph(network).toarray() > 0
    bound = cramer_rao(truth, heard, network.anchors, site.radio.shadowing_db, site.radio.exponent)
    return bound[(bound > 0) & np.isfinite(bound)]


def _as_written(network: Network) -> csr_array:
    """The Hessian alone, over each node and its seven nearest."""
    members, paths = neighbourhoods(network, 1 + 7)
    return hlle.hessian_form(members, principal_axes(paths, 2)[0], remainder=0)
