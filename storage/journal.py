"""The journal: what each commit adds, before it is summed into buckets."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, func, select

from motemap.drivers.readings import COLUMNS, Batch, Measure
from motemap.storage.damage import DamagedBlock
from motemap.storage.packing import MAX_UNPACKED_BYTES, pack, unpack
from motemap.storage.repeats import GENERATION, MEMORY_SECONDS
from motemap.storage.schema import journal

IDS_PER_SECOND = 1000  # ids follow the time of the commit, whatever time a row is filed under
PAGE_ROWS = 100
MOST_KEPT_ROWS = 1000  # per source


class Entry(NamedTuple):
    """Readings from one source, filed under one time on the store's clock. The store takes one measure an entry."""

    source: str
    time: float
    batch: Batch


class Packed(msgspec.Struct, array_like=True):
    """An entry as it is stored and forwarded."""

    id: int
    source: str
    time: float
    measure: Measure
    data: bytes

    def entry(self, limit: int = MAX_UNPACKED_BYTES) -> Entry:
        nodes, columns = unpack(self.data, limit)
        return Entry(self.source, self.time, Batch.from_columns(nodes, self.measure, **columns))


def row(number: int, entry: Entry) -> dict[str, Any]:
    data = pack(entry.batch.nodes, {name: getattr(entry.batch, name) for name in COLUMNS})
    return {"id": number, "source": entry.source, "time": entry.time, "measure": entry.batch.measure, "data": data}


def after(connection: Connection, number: int) -> Iterator[Packed]:
    """In order, and a page at a time, since an edge's backlog may not fit in memory."""
    query = select(journal).order_by(journal.c.id).limit(PAGE_ROWS)
    while page := connection.execute(query.where(journal.c.id > number)).all():
        yield from (Packed(*columns) for columns in page)
        number = page[-1].id


def tails(connection: Connection) -> list[Entry]:
    """Each source's last entries, oldest first: enough to recognize what a broker delivers again."""
    found = []
    for source in connection.scalars(select(journal.c.source).distinct()).all():
        readings = 0
        query = select(journal).where(journal.c.source == source).order_by(journal.c.id.desc()).limit(MOST_KEPT_ROWS)
        with connection.execute(query) as rows:
            for columns in rows:
                with suppress(DamagedBlock):  # the store reports it, if its readings are in no bucket
                    found.append((columns.id, entry := Packed(*columns).entry()))
                    readings += len(entry.batch)
                if readings >= GENERATION:
                    break
    return [entry for _, entry in sorted(found)]


def trim(connection: Connection, done: int) -> None:
    """Removes rows up to `done`, except those that each source delivered in its last minute."""
    finished: ColumnElement[bool] = journal.c.id <= done
    newest = select(journal.c.source, func.max(journal.c.id)).where(finished).group_by(journal.c.source)
    for source, number in connection.execute(newest).all():
        old = (journal.c.source == source) & (journal.c.id < number - int(MEMORY_SECONDS * IDS_PER_SECOND))
        connection.execute(journal.delete().where(finished & old))
