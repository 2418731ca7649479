"""Reads a store, also while a service writes to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from typing import Self

from sqlalchemy import Connection, select

from motemap.drivers.readings import Measure
from motemap.localization.links import Links
from motemap.storage import buckets, journal, schema
from motemap.storage.damage import Damage
from motemap.storage.database import Database, get_block, get_state
from motemap.storage.history import History
from motemap.storage.sums import Sums


class Tallies(dict[Measure, Sums]):
    """Levels, ranges and bare links are summed apart."""

    def __missing__(self, measure: Measure) -> Sums:
        return self.setdefault(measure, Sums(measure))


@dataclass
class Window:
    """A stretch of readings, quick to take. The work of averaging waits for `links`."""

    damage: Damage
    packed: list[tuple[buckets.Outline, bytes]] = field(default_factory=list)
    tallies: Tallies = field(default_factory=Tallies)

    def links(self) -> Links:
        """Of the measure that has the most links, should there be several. It empties the window."""
        while self.packed:
            bucket, data = self.packed.pop()
            with self.damage.passing_over("buckets", bucket.id, bucket.start):
                self.tallies[bucket.measure].add_packed(data)
        found = [self.tallies.pop(measure).links() for measure in sorted(self.tallies)]
        return max(found, key=lambda links: len(links.tx)) if found else Sums().links()


class Archive:
    def __init__(self, database: Database) -> None:
        self.database, self.damage = database, database.damage
        self.history = History(database)

    @classmethod
    @contextmanager
    def open(cls, url: str) -> Iterator[Self]:
        with Database(url) as database:
            yield cls(database)

    def tallies(self, seconds: float = inf) -> Tallies:
        """All that is stored and sound, or only that of so many seconds before the last reading."""
        tallies = Tallies()
        with self.database.reading() as connection:
            since = last_time(connection) - seconds
            for bucket in buckets.between(connection, since, inf):
                with self.damage.passing_over("buckets", bucket.id, bucket.start):
                    tallies[bucket.measure].add_packed(get_block(connection, schema.buckets, bucket.id))
            for packed in journal.after(connection, get_state(connection, "folded", 0)):
                if packed.time >= since:
                    with self.damage.passing_over("journal", packed.id, packed.time):
                        tallies[packed.measure].add(packed.entry().batch)
        return tallies

    def recent(self, seconds: float) -> Links:
        return Window(self.damage, tallies=self.tallies(seconds)).links()

    def size(self) -> int:
        with self.database.reading() as connection:
            return self.database.backend.size(connection)

    def check(self) -> None:
        """Reads all readings, noting bad blocks in `damage`. Raises StoreError if the database itself is damaged."""
        with self.database.reading() as connection:
            self.database.backend.check(connection)
        self.tallies()


def last_time(connection: Connection) -> float:
    """Where the store's clock had got to."""
    newest = select(schema.journal.c.time).order_by(schema.journal.c.id.desc()).limit(1)
    return float(max(connection.scalar(newest) or 0, get_state(connection, "folded_at", 0)))
