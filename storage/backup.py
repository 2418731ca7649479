"""A consistent copy of a store as one SQLite file, taken while the service runs.

The copy has the store's own schema version, so the motemap that wrote the store opens it too. It is not put in WAL
mode, in which even a reader creates files beside it.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection, MetaData, Table, create_engine, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.pool import NullPool

from motemap.drivers.readings import InputError
from motemap.storage import disk, migrations
from motemap.storage.damage import Damage
from motemap.storage.database import Database, get_block
from motemap.storage.engines import Sqlite
from motemap.storage.packing import inflate

PAGE_ROWS = 1000


def back_up(url: str, destination: Path) -> Damage:
    """The file appears whole or not at all, and never takes the place of another. Gives what was left out."""
    if destination.exists():
        raise InputError(f"{destination} exists already; name a new file")
    try:
        with Database(url) as store, TemporaryDirectory(dir=destination.parent, prefix=".backup-") as folder:
            _check_room(store, destination)
            draft = Path(folder, "store.db")
            with create_engine(f"sqlite:///{draft}", poolclass=NullPool).begin() as copy:
                migrations.upgrade(copy, store.revision)
                for table, row in _undamaged_rows(store):
                    copy.execute(table.insert(), row)
            os.rename(draft, destination)
    except OSError as error:
        raise InputError(f"cannot write {destination}: {error.strerror}") from error
    except OperationalError as error:
        raise InputError(f"cannot write {destination}: {error.orig}") from error
    return store.damage


def _check_room(store: Database, destination: Path) -> None:
    if isinstance(store.backend, Sqlite):
        status, folder = store.backend.path.stat(), destination.parent
        if status.st_dev == folder.stat().st_dev and status.st_size > disk.spare(folder):
            raise InputError(f"{destination} would take the space that the store needs; name a file on another disk")


def _tables(connection: Connection) -> list[Table]:
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != migrations.version.name]


def _undamaged_rows(store: Database) -> Iterator[tuple[Table, dict[str, Any]]]:
    with store.reading() as connection:
        for table in _tables(connection):
            headers = select(*(column for column in table.c if column.name != "data"))
            headers = headers.order_by(*table.primary_key).execution_options(yield_per=PAGE_ROWS)
            broken = None  # the chain of maps whose later changes are of no use
            for row in connection.execute(headers).mappings():
                if "data" not in table.c:
                    yield table, dict(row)
                elif not broken or row.get("base") != broken:
                    broken = row.get("base") or row["id"]
                    with store.damage.skipping(table.name, row["id"], row.get("start", row.get("time"))):
                        inflate(data := get_block(connection, table, row["id"]))
                        broken = None
                        yield table, {**row, "data": data}
