"""Links for the solver, and what the tests read from its solutions."""

from dataclasses import replace

import numpy as np

from motemap.localization.links import Links

COLUMNS = "tx", "rx", "channel", "mean", "count", "spread"


def links_of(rows, measure="rssi"):
    nodes = sorted({node for row in rows for node in row[:2]})
    tx, rx = (np.array([nodes.index(row[end]) for row in rows], int) for end in (0, 1))
    mean, ones = np.array([row[2] for row in rows], float), np.ones(len(rows))
    return Links(nodes, tx, rx, -ones.astype(int), mean, 10 * ones, 0 * ones, measure)


def rows_of(site, measure="rssi"):
    links = site.links(measure)
    return [(links.nodes[a], links.nodes[b], mean) for a, b, mean in zip(links.tx, links.rx, links.mean, strict=True)]


def only(links, rows):
    return replace(links, **{column: getattr(links, column)[rows] for column in COLUMNS})


def with_noise(links, decibels, seed):
    return replace(links, mean=links.mean + np.random.default_rng(seed).normal(0, decibels, len(links.mean)))


def by_node(solution):
    return {position.node: position for position in solution.positions}


def statuses(solution):
    return {position.node: position.status for position in solution.positions}


def points_of(solution, nodes=None):
    found = by_node(solution)
    return np.array([(found[node].x, found[node].y) for node in nodes or found])


def names(suspects):
    return [suspect.node for suspect in suspects]
