"""A consistent copy of a store as one SQLite file, taken while the service runs."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Table, select

from motemap.drivers.readings import InputError
from motemap.storage.damage import Damage
from motemap.storage.database import Database, get_block
from motemap.storage.packing import inflate
from motemap.storage.schema import buckets, journal, maps, state

PAGE_ROWS = 1000


def back_up(url: str, destination: Path) -> Damage:
    """The file appears whole or not at all, and never takes the place of another. Gives what was left out."""
    if destination.exists():
        raise InputError(f"{destination} exists already; name a new file")
    try:
        with Database(url) as store, TemporaryDirectory(dir=destination.parent, prefix=".backup-") as folder:
            draft = Path(folder, "store.db")
            with Database(f"sqlite:///{draft}", write=True) as copy, copy.writing() as target:
                for table, row in _undamaged_rows(store):
                    target.execute(table.insert(), row)
            os.rename(draft, destination)
    except OSError as error:
        raise InputError(f"cannot write {destination}: {error.strerror}") from error
    return store.damage


def _undamaged_rows(store: Database) -> Iterator[tuple[Table, dict[str, Any]]]:
    with store.reading() as connection:
        for row in connection.execute(select(state)).mappings():
            yield state, dict(row)
        for table, time in (journal, "time"), (buckets, "start"), (maps, "time"):
            headers = select(*(column for column in table.c if column is not table.c.data))
            for row in connection.execute(headers.execution_options(yield_per=PAGE_ROWS)).mappings():
                with store.damage.skipping(table.name, row["id"], row[time]):
                    inflate(data := get_block(connection, table, row["id"]))
                    yield table, {**row, "data": data}
