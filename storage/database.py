"""Transactions on a store, with every failure turned into a sentence."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import RLock
from typing import Any, Self

import msgspec
from sqlalchemy import Connection, Engine, Table, select
from sqlalchemy.exc import DatabaseError, SQLAlchemyError

from motemap.drivers.readings import InputError
from motemap.storage import migrations
from motemap.storage.damage import Damage, DamagedBlock
from motemap.storage.engines import backend
from motemap.storage.schema import REVISION, state

RESTORE = "nothing more is written to it; move it aside, and restore a backup or start afresh"
ADVICE = {
    "malformed": RESTORE,
    "not a database": RESTORE,
    "is locked": "another program is writing to it",
    "disk I/O error": "the disk may be full or failing",
    "unable to open": "check that this user may write to the file and its folder",
}


class StoreError(InputError):
    """The store cannot be used just now. What was being written has not been stored."""


class StoreLost(StoreError):
    """Trying again cannot help."""


class Database:
    """Any thread may read. One that is opened with `write` shuts out other writers, and is created or upgraded."""

    def __init__(self, url: str, *, write: bool = False, durable: bool = True) -> None:
        self.backend = backend(url, durable=durable)
        self.damage = Damage()
        self._writer: Engine | None = None
        self._reader: Engine | None = None
        self._connection: Connection | None = None
        self._turn = RLock()
        try:
            with self._explained():
                self._open_to_write() if write else self._open_to_read()
        except StoreError:
            self.close()
            raise

    def _open_to_write(self) -> None:
        self._writer = self.backend.writer()
        with self.writing() as connection:
            migrations.prepare(connection)
        self.backend.settle(connection)
        self._reader = self.backend.reader()

    def _open_to_read(self) -> None:
        self._reader = self.backend.reader()
        with self.reading() as connection:
            if migrations.revision(connection) != REVISION:
                raise InputError("it is empty or from an earlier version; `motemap run` sets it up")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view. Keep it short: SQLite's log grows while it lasts."""
        # It ends in a rollback, since SQLite refuses to commit once it has met a damaged page.
        assert self._reader
        with self._explained(), self._reader.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        assert self._writer
        with self._turn, self._explained():
            if self.backend.vanished():
                raise StoreLost(f"store {self.backend.name}: the file was deleted or replaced while in use")
            try:
                if self._connection is None:
                    self._connection = self._writer.connect()
                    self.backend.claim(self._connection)
                with self._connection.begin():
                    yield self._connection
            except BaseException:
                self._disconnect()
                raise

    def close(self) -> None:
        if self._reader:
            self._reader.dispose()
        with self._turn:
            self._disconnect()
        self.backend.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.invalidate()
            with suppress(SQLAlchemyError):
                self._connection.close()
        self._connection = None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        except (SQLAlchemyError, sqlite3.Error, OSError, InputError, msgspec.DecodeError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            advice = next((advice for sign, advice in ADVICE.items() if sign in cause), None)
            if advice == RESTORE:
                raise StoreLost(f"store {self.backend.name} is damaged ({cause}); {advice}") from error
            raise StoreError(f"store {self.backend.name}: {cause}" + (f"; {advice}" if advice else "")) from error


def in_use(url: str) -> bool:
    """Whether a service is running on the store."""
    try:
        return backend(url).in_use()
    except SQLAlchemyError:
        return False


def get_block(connection: Connection, table: Table, row: int) -> bytes:
    """A row's `data`. Fetched by itself, a block on damaged pages spoils the reading of no other."""
    try:
        return bytes(connection.execute(select(table.c.data).where(table.c.id == row)).scalar_one())
    except DatabaseError as error:
        if "malformed" in str(error.orig):
            raise DamagedBlock(str(error.orig)) from error
        raise


def get_state(connection: Connection, key: str, default: Any = None) -> Any:
    value = connection.scalar(select(state.c.value).where(state.c.key == key))
    return default if value is None else msgspec.msgpack.decode(value)


def put_state(connection: Connection, key: str, value: object) -> None:
    data = msgspec.msgpack.encode(value)
    if not connection.execute(state.update().where(state.c.key == key).values(value=data)).rowcount:
        connection.execute(state.insert().values(key=key, value=data))
