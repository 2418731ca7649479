"""A consistent copy of a store as one SQLite file, taken while the service runs."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select

from drivers.readings import InputError
from storage.database import Database
from storage.schema import metadata

PAGE_ROWS = 20


def back_up(url: str, destination: Path) -> None:
    """The file appears whole or not at all, and never takes the place of another."""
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


def _copy(store: Database, copy: Database) -> None:
    with store.reading() as source:
        for table in metadata.sorted_tables:
            pages = source.execute(select(table).execution_options(yield_per=PAGE_ROWS)).mappings().partitions()
            with copy.writing() as target:
                for page in pages:
                    target.execute(table.insert(), [dict(row) for row in page])
