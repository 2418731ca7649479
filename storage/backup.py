"""A consistent copy of a store as one SQLite file, taken while the service runs."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, select

from drivers.readings import InputError
from storage.damage import Damage
from storage.database import Database, get_block
from storage.packing import inflate
from storage.schema import buckets, journal, maps, state

PAGE_ROWS = 1000


def back_up(url: str, destination: Path) -> Damage:
    """The file appears whole or not at all, and never takes the place of another. Gives what was left out."""
    if destination.exists():
        raise InputError(f"{destination} exists already; name a new file")
    try:
        with Database(url) as store, TemporaryDirectory(dir=destination.parent, prefix=".backup-") as folder:
            draft = Path(folder, "store.db")
            with Database(f"sqlite:///{draft}", write=True) as copy:
                _copy(store, copy)
            os.rename(draft, destination)
    except OSError as error:
        raise InputError(f"cannot write {destination}: {error.strerror}") from error
    return store.damage


def _copy(store: Database, copy: Database) -> None:
    with store.reading() as source, copy.writing() as target:
        for row in source.execute(select(state)).mappings():
            target.execute(state.insert(), dict(row))
        for table, time in (journal, "time"), (buckets, "start"), (maps, "time"):
            _copy_blocks(source, target, table, time, store.damage)


def _copy_blocks(source: Connection, target: Connection, table: Table, time: str, damage: Damage) -> None:
    outline = select(*(column for column in table.c if column is not table.c.data))
    for row in source.execute(outline.execution_options(yield_per=PAGE_ROWS)).mappings():
        with damage.passing_over(table.name, row["id"], row[time]):
            inflate(data := get_block(source, table, row["id"]))
            target.execute(table.insert(), {**row, "data": data})
