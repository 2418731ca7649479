"""Tells a packet that was heard before from a new one, by its sequence number.

Two readings are one packet when link, channel, measure, number and value agree and they are close in time. Counters
come round again, so each source's readings of a link are divided into runs: a new one starts where the counter wraps,
or where a number returns with another value, as after a reboot. What a source repeats within a run is a copy. What it
repeats in a later run is a new packet, unless another source has already delivered that one too.
"""

from math import inf, isnan

import numpy as np

from motemap.drivers.readings import NO_SEQ, Batch

MEMORY_SECONDS = 60.0
STAMP_SECONDS = 5.0  # how far the times on two copies from one source may differ
GENERATION = 20_000  # each source remembers between one and two generations of packets
MOST_RUNS = 32  # runs remembered for each sequence number
WRAPS = (1 << 8, 1 << 16, 1 << 32)
WRAP_MARGIN = 32
REBOOT = 1 << 20  # keeps runs after a reboot apart from those after a wrap

Sighting = tuple[float, float, float, int]  # value, its own time, arrival, run


class _RecentPackets:
    """What one source has delivered lately."""

    def __init__(self) -> None:
        self.newer: dict[int, tuple[Sighting, ...]] = {}
        self.older: dict[int, tuple[Sighting, ...]] = {}
        self.runs: dict[int, tuple[int, int]] = {}  # per link: the last number and the run

    def rotate(self) -> None:
        if len(self.newer) >= GENERATION:
            self.newer, self.older = {}, self.newer
        if len(self.runs) >= 2 * GENERATION:
            self.runs = {link: state for link, state in self.runs.items() if state[1]}
            if len(self.runs) >= GENERATION:
                self.runs = {}

    def copies(
        self, batch: Batch, rows: list[int], arrival: float, max_age: float, others: "list[_RecentPackets]"
    ) -> list[int]:
        """Records these rows, and returns those that this source or one of the `others` has delivered before."""
        columns = (batch.tx, batch.rx, batch.channel, batch.measures, batch.seq, batch.value, batch.time)
        nodes, runs, newer, older = batch.nodes, self.runs, self.newer, self.older
        copies, cells = [], [column[rows].tolist() for column in columns]
        for row, tx, rx, channel, measure, seq, value, time in zip(rows, *cells, strict=True):
            link = hash((nodes[tx], nodes[rx], channel + 2, measure))  # Python hashes -1 and -2 alike
            packet = hash((link, seq))
            last, run = runs.get(link) or (seq, 0)
            if abs(seq - last) > WRAPS[0] - 2 * WRAP_MARGIN:
                run += _wraps(last, seq) - _wraps(seq, last)
            sighting, is_copy = (value, time, arrival, run), False
            if packet in newer or packet in older:
                went_back = not (0 < seq - last <= WRAP_MARGIN or _wraps(last, seq))
                run, is_copy = self._record_repeat(packet, sighting, max_age, went_back)
            else:
                newer[packet] = (sighting,)
            runs[link] = seq, run
            for other in others:
                if not is_copy and (packet in other.newer or packet in other.older):
                    is_copy = other.times_heard(packet, sighting, max_age) >= self.times_heard(
                        packet, sighting, max_age
                    )
            if is_copy:
                copies.append(row)
        return copies

    def _record_repeat(self, packet: int, sighting: Sighting, max_age: float, went_back: bool) -> tuple[int, bool]:
        """For a number that this source has delivered before: the run that it is in, and whether it is a copy."""
        value, time, arrival, run = sighting
        earlier = self._recall(packet, sighting, STAMP_SECONDS, max_age)
        if went_back and max_age == inf:  # a redelivery, which may reach to before a wrap or a reboot
            run = next((seen[3] for seen in reversed(earlier) if seen[0] == value), run)
        if any(seen[0] == value and (seen[3] == run or seen[1] == time) for seen in earlier):
            return run, True
        if any(seen[3] == run for seen in self._sightings(packet)):
            run += REBOOT
        self.newer[packet] = (*earlier[-MOST_RUNS:], (value, time, arrival, run))
        return run, False

    def times_heard(self, packet: int, sighting: Sighting, max_age: float) -> int:
        return sum(seen[0] == sighting[0] for seen in self._recall(packet, sighting, MEMORY_SECONDS, max_age))

    def _sightings(self, packet: int) -> tuple[Sighting, ...]:
        return self.newer.get(packet) or self.older.get(packet, ())

    def _recall(self, packet: int, sighting: Sighting, slack: float, max_age: float) -> list[Sighting]:
        """The sightings within `slack` of this one by their own times, or else within `max_age` by arrival."""
        _, time, arrival, _ = sighting
        return [
            seen
            for seen in self._sightings(packet)
            if (abs(arrival - seen[2]) <= max_age if isnan(time - seen[1]) else abs(time - seen[1]) <= slack)
        ]


class Repeats:
    def __init__(self) -> None:
        self._sources: dict[str, _RecentPackets] = {}

    def drop(self, batch: Batch, source: str = "", arrival: float = 0, *, redelivered: bool = False) -> Batch:
        """The batch without the packets seen before. A broker's redelivery is recognized however late it comes."""
        rows = np.flatnonzero(batch.seq != NO_SEQ)
        if not len(rows):
            return batch
        recent = self._sources.setdefault(source, _RecentPackets())
        others = [other for other in self._sources.values() if other is not recent]
        max_age = inf if redelivered else MEMORY_SECONDS
        copies: list[int] = []
        for start in range(0, len(rows), GENERATION // 4):
            recent.rotate()
            copies += recent.copies(batch, rows[start : start + GENERATION // 4].tolist(), arrival, max_age, others)
        return batch.select(np.delete(np.arange(len(batch)), copies)) if copies else batch


def _wraps(last: int, seq: int) -> bool:
    return seq < WRAP_MARGIN and any(0 < top - last <= WRAP_MARGIN for top in WRAPS)
