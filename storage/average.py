"""Averages readings in memory, with no database."""

from collections.abc import Iterable

import numpy as np

from motemap.drivers.readings import NO_CHANNEL, Batch, InputError
from motemap.localization.links import Links
from motemap.storage.repeats import Repeats
from motemap.storage.sums import Sums


def average(batches: Iterable[Batch]) -> Links:
    """One entry per directed link and channel, in sorted order. Copies of a numbered packet count once."""
    repeats = Repeats()
    sums: Sums | None = None
    for batch in filter(len, batches):
        sums = sums or Sums(batch.measure)
        if batch.measure != sums.measure:
            raise InputError(f"{sums.measure} and {batch.measure} readings cannot be mixed")
        sums.add(repeats.drop(batch))
    return (sums or Sums()).links()


def over_channels(links: Links) -> Links:
    """One entry per directed link."""
    size = max(len(links.nodes), 1)
    pairs, entry = np.unique(links.tx * size + links.rx, return_inverse=True)
    count = np.bincount(entry, links.count).astype(float)
    mean = np.bincount(entry, links.count * links.mean) / count
    variance = np.bincount(entry, links.count * (links.spread**2 + (links.mean - mean[entry]) ** 2)) / count
    channel = np.full(len(pairs), NO_CHANNEL)
    return Links(links.nodes, pairs // size, pairs % size, channel, mean, count, np.sqrt(variance), links.measure)
