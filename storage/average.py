"""Averages readings in memory, with no database."""

from collections.abc import Iterable, Mapping

import numpy as np

from motemap.drivers.readings import NO_CHANNEL, Batch
from motemap.localization.links import Links
from motemap.storage.repeats import Repeats
from motemap.storage.sums import Sums, SumsByMeasure


def average_by_measure(batches: Iterable[Batch]) -> list[Links]:
    """For each measure, an entry per directed link and channel, in sorted order. Copies of a packet count once."""
    repeats, sums = Repeats(), SumsByMeasure()
    for batch in batches:
        for part in repeats.drop(batch).by_measure():
            sums[part.measure].add(part)
    return sums.take_links()


def average(batches: Iterable[Batch]) -> Links:
    """For readings that are all of one measure."""
    (links,) = average_by_measure(batches) or [Sums().links()]
    return links


def renamed(links: Links, aliases: Mapping[str, str]) -> Links:
    """For readings that were stored before their aliases were known. Links that come to be the same are pooled."""
    if aliases.keys().isdisjoint(links.nodes):
        return links
    columns = {name: getattr(links, name) for name in ("tx", "rx", "channel", "spread")}
    batch = Batch.from_columns(links.nodes, links.measure, value=links.mean, readings=links.count, **columns)
    batch = batch.renamed([aliases.get(node, node) for node in links.nodes])
    return average([batch.select(batch.tx != batch.rx)])


def nodes_of(measures: Iterable[Links]) -> set[str]:
    return {node for links in measures for node in links.nodes}


def over_channels(links: Links) -> Links:
    """One entry per directed link."""
    size = max(len(links.nodes), 1)
    pairs, entry = np.unique(links.tx * size + links.rx, return_inverse=True)
    count = np.bincount(entry, links.count).astype(float)
    mean = np.bincount(entry, links.count * links.mean) / count
    variance = np.bincount(entry, links.count * (links.spread**2 + (links.mean - mean[entry]) ** 2)) / count
    channel = np.full(len(pairs), NO_CHANNEL)
    return Links(links.nodes, pairs // size, pairs % size, channel, mean, count, np.sqrt(variance), links.measure)
