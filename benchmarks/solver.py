"""`auto` beside scikit-learn's MDS: from nothing as a whole process, and again from the last solve."""

import json
import math
from statistics import mean

from benchmarks import peers
from benchmarks.figures import at_least, duration, growth, speed, spent, target, times
from benchmarks.measure import MOTEMAP, Cost, call, process, script
from benchmarks.sites import one_round, write_site
from motemap.localization.simulation.textbook import TextbookRadio, simulate

SIZES = (500, 2000)
READINGS_PER_LINK = 20  # in a window


def site_of(nodes, fading_edge):
    return simulate("random", nodes, anchors=10, radio=TextbookRadio(fading_edge=fading_edge))


def repeat_solve(nodes, fading_edge):
    """As in the service, the window has moved on by a round of readings since the last solve."""
    from motemap.localization.solve import solve
    from motemap.storage.average import average

    site = site_of(nodes, fading_edge)
    rounds = [one_round(seed, site) for seed in range(READINGS_PER_LINK + 1)]
    previous, links = solve(average(rounds[:-1]), site.anchors), average(rounds[1:])
    return lambda: len(solve(links, site.anchors, previous=previous).positions)


def mean_error(output, site):
    """Over the radio's range. A node left without a position counts as a whole range off."""
    rows, truth, reach = json.loads(output)["positions"], site.truth, site.radio.reach
    return mean(
        1 if row["x"] is None else math.dist((row["x"], row["y"]), truth[row["node"]]) / reach
        for row in rows
        if row["node"] not in site.anchors
    )


def rows(folder):
    for edge in "sharp", "fading":
        colds = []
        for nodes in SIZES:
            site = site_of(nodes, edge == "fading")
            links, anchors = write_site(folder, site)
            colds.append(cold := process(MOTEMAP, "locate", links, "--anchors", anchors, "--format", "json"))
            peer, warm = script(peers.scikit_learn_mds, links), call(repeat_solve, nodes, edge == "fading")
            fit, error = Cost(float(peer.result)), mean_error(cold.result, site)
            yield {
                "Edge, nodes": f"{edge}, {nodes:,}",
                "`locate`": duration(cold.seconds),
                "MDS script": spent(peer),
                "Speed": f"{speed(cold, peer)} ({at_least(1 / 3, cold, peer)})",
                "Growth": "".join(f"{times(grown)} ({target('6x', grown <= 6)})" for grown in growth(colds)),
                "Peak": f"{cold.megabytes:.0f} MB ({target('500', cold.megabytes <= 500)})",
                "Error": f"{error:.1%} ({target('20%', error < 0.2)})",
                "Repeat solve": duration(warm.seconds),
                "MDS fit": duration(fit.seconds),
                "Repeat speed": f"{speed(warm, fit)} ({at_least(2, warm, fit)})",
            }
