"""Finds rows of a trace whose times are ahead of the rest, and would otherwise drag its clock along.

A leap forward is a pause in the readings, unless most of the rows after it go on from before it, or the trace ends
with too few rows after it to make a map.
"""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np

from motemap.drivers.readings import Batch, Floats

log = logging.getLogger(__name__)

CONTEXT_ROWS = 5000  # before and after a leap
FEW = 0.5  # of the trace's links


def without_stray_times(trace: Iterable[Batch], leap: float) -> Iterator[tuple[Batch, Floats]]:
    """Each batch and its times, with NaN for those that are over `leap` seconds ahead of the trace."""
    past, strays, links = np.empty(0), 0, 0
    for batch, following in _with_following(trace):
        times, given = batch.time.copy(), ~np.isnan(batch.time)
        known = np.concatenate([past, times[given], following])
        own = slice(len(past), len(past) + given.sum())
        if len(following) < CONTEXT_ROWS:  # the end is in sight
            links = max(links, len(np.unique(batch.tx * len(batch.nodes) + batch.rx)))
        _blank_strays(known, own, leap, FEW * links)
        times[given], past = known[own], known[: own.stop][~np.isnan(known[: own.stop])][-CONTEXT_ROWS:]
        strays += np.isnan(times[given]).sum()
        yield batch, times
    if strays:
        log.warning("Readings with a time far ahead of those around them are replayed where they stand: %d", strays)


def _with_following(trace: Iterable[Batch]) -> Iterator[tuple[Batch, Floats]]:
    """Each batch, with the times in at least `CONTEXT_ROWS` rows after it, or in all that are left."""
    waiting: deque[Batch] = deque()
    for batch in chain(trace, [None]):
        waiting.extend([] if batch is None else [batch])
        while waiting and (batch is None or sum(map(len, waiting)) - len(waiting[0]) >= CONTEXT_ROWS):
            first = waiting.popleft()
            yield first, np.concatenate([np.empty(0), *(later.time for later in waiting)])


def _blank_strays(times: Floats, own: slice, leap: float, fewest_last_rows: float) -> None:
    clock = times[: own.start].max(initial=-np.inf)
    breaks = own.start + 1 + np.flatnonzero(np.abs(np.diff(times[own])) > leap)
    for start, stop in pairwise(np.unique([own.start, *breaks, own.stop]).tolist()):
        if (time := times[start]) > clock + leap:
            before, after = times[max(0, start - CONTEXT_ROWS) : start], times[start : start + CONTEXT_ROWS]
            outvoted = np.sum((after > clock) & (after < time - leap)) > np.sum(np.abs(after - time) <= leap)
            trailing = np.sum(times[start:] > clock + leap) < min(
                fewest_last_rows, FEW * np.sum(before >= clock - leap)
            )
            if outvoted or trailing:
                times[start:stop] = np.nan
                continue
        clock = max(clock, times[start:stop].max())
