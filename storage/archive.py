"""Reads a store, also while a service writes to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from typing import Self

from sqlalchemy import Connection, Select, select

from drivers.readings import Measure
from localization.links import Links
from localization.solution import Solution
from storage import journal
from storage.database import Database, get_state
from storage.history import History
from storage.schema import buckets
from storage.schema import journal as journal_table
from storage.sums import Sums


class Tallies(dict[Measure, Sums]):
    """Levels, ranges and bare links are summed apart."""

    def __missing__(self, measure: Measure) -> Sums:
        return self.setdefault(measure, Sums(measure))


@dataclass
class Window:
    """A stretch of readings, quick to take. The work of averaging waits for `links`."""

    packed: list[tuple[Measure, bytes]]
    tallies: Tallies = field(default_factory=Tallies)

    def links(self) -> Links:
        """Of the measure that has the most links, should there be several."""
        while self.packed:
            measure, data = self.packed.pop()
            self.tallies[measure].add_packed(data)
        found = [self.tallies[measure].links() for measure in sorted(self.tallies)]
        return max(found, key=lambda links: len(links.tx)) if found else Sums().links()


class Archive:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.history = History(database)

    @classmethod
    @contextmanager
    def open(cls, url: str) -> Iterator[Self]:
        with Database(url) as database:
            yield cls(database)

    def tallies(self, seconds: float = inf) -> Tallies:
        """Everything stored, or only that of so many seconds before the last reading."""
        tallies = Tallies()
        with self.database.reading() as connection:
            since = last_time(connection) - seconds
            for measure, data in connection.execute(packed_between(since, inf).execution_options(yield_per=4)):
                tallies[measure].add_packed(data)
            for packed in journal.after(connection, get_state(connection, "folded", 0)):
                if packed.time >= since:
                    tallies[packed.measure].add(packed.entry().batch)
        return tallies

    def recent(self, seconds: float) -> Links:
        return Window([], self.tallies(seconds)).links()

    def latest(self) -> Solution | None:
        latest = self.history.latest()
        return latest.solution if latest else None

    def size(self) -> int:
        with self.database.reading() as connection:
            return self.database.backend.size(connection)

    def check(self) -> None:
        """Reads the whole store, and raises StoreError if any of it is damaged."""
        with self.database.reading() as connection:
            self.database.backend.check(connection)
        self.tallies()


def packed_between(since: float, until: float) -> Select[Measure, bytes]:
    return select(buckets.c.measure, buckets.c.data).where(buckets.c.finish > since, buckets.c.start <= until)


def last_time(connection: Connection) -> float:
    """Where the store's clock had got to."""
    newest = select(journal_table.c.time).order_by(journal_table.c.id.desc()).limit(1)
    return float(max(connection.scalar(newest) or 0, get_state(connection, "folded_at", 0)))
