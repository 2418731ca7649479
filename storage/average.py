"""Averages readings in memory, with no database."""

from collections.abc import Iterable

from drivers.readings import Batch, InputError
from localization.links import Links
from storage.repeats import Repeats
from storage.sums import Sums


def average(batches: Iterable[Batch]) -> Links:
    """One entry per directed link and channel, in sorted order. Copies of a numbered packet count once."""
    repeats = Repeats()
    sums = Sums()
    for batch in filter(len, batches):
        if not sums.node_count:
            sums.measure = batch.measure
        elif batch.measure != sums.measure:
            raise InputError(f"{sums.measure} and {batch.measure} readings cannot be mixed")
        sums.add(repeats.drop(batch))
    return sums.links()
