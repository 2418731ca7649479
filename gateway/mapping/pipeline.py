"""The way from decoded readings to a map, which the service and a replay share. The caller keeps the time."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from motemap.drivers.readings import Batch
from motemap.gateway.mapping.recording import Recorder
from motemap.gateway.mapping.solver_process import Solver
from motemap.gateway.mapping.tracker import Task, Tracker
from motemap.storage import journal, upkeep
from motemap.storage.journal import Entry
from motemap.storage.repeats import Repeats
from motemap.storage.roster import Roster
from motemap.storage.store import Store, bucket_seconds


class Pipeline:
    """One thread may ingest while another solves. They take turns only to commit and to take a window."""

    def __init__(self, store: Store, task: Task, solver: Solver, now: float, recorder: Recorder | None = None) -> None:
        self.store = store
        self.tracker = Tracker(solver, store.history.latest())
        self._turn = threading.RLock()
        self.stored: Counter[str] = Counter()
        self.repeated: Counter[str] = Counter()
        self.crowded_out: Counter[str] = Counter()
        self._recorder = recorder
        self._repeats = Repeats()
        self._roster = Roster(self.tracker.latest.last_heard if self.tracker.latest else {})
        self._roster.forget(now - task.solve.window)
        self._unsaved = False
        self.assign(task)
        with store.database.reading() as connection:
            for source, time, batch in journal.tails(connection):
                self._repeats.drop(batch, source, now + time - store.last_time)  # the time spent down does not count
                self._roster.admit(batch, time)

    def assign(self, task: Task) -> None:
        with self._turn:
            self.task = task
            self.store.span = bucket_seconds(task.solve.window)
            self._roster.anchors = task.site.anchors

    def screen(self, source: str, time: float, batch: Batch, *, redelivered: bool = False) -> list[Entry]:
        """What there is to store of a delivery. It is taken as seen from now on, so it must then be committed."""
        new = self._repeats.drop(batch, source, time, redelivered=redelivered)
        with self._turn:
            admitted = self._roster.admit(new, time)
        self.repeated[source] += len(batch) - len(new)
        self.crowded_out[source] += len(new) - len(admitted)
        return [Entry(source, time, admitted)] if len(admitted) else []

    def commit(self, entries: Sequence[Entry], now: float, notes: Mapping[str, object] | None = None) -> None:
        if not entries and not notes:
            return
        with self._turn:
            self.store.append(entries, now, notes)
            for entry in entries:
                self.stored[entry.source] += len(entry.batch)
            if self._recorder:
                self._recorder.readings(entries)

    def solve(self, now: float, stamp: float | None) -> None:
        """Brings `tracker.latest` up to date. The map is to carry `stamp` as its time."""
        with self._turn:
            task = self.task
            window = self.store.window(now, task.solve.window)
            heard = self.last_heard()
            self.forget(now)
            if self._recorder:
                self._recorder.solve(now)
        self._unsaved |= self.tracker.update(task, window.links(), heard, now, stamp)

    def forget(self, now: float) -> None:
        with self._turn:
            self._roster.forget(now - self.task.solve.window)

    def last_heard(self) -> dict[str, float]:
        return self._roster.last_heard.copy()

    def tidy(self, now: float, keep: float | None) -> Iterator[None]:
        """Saves the last solve and keeps the store small, yielding between steps."""
        if self._unsaved and self.tracker.latest:
            self.store.history.save(self.tracker.latest, now)
            self._unsaved = False
        yield from upkeep.coarsen(self.store.database, now)
        if keep:
            upkeep.expire(self.store.database, max(keep, self.task.solve.window))
