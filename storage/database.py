"""Transactions on a store, with every failure turned into a `StoreError`."""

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
CORRUPTION = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
ADVICE: dict[int | None, str] = {
    sqlite3.SQLITE_BUSY: "another program is writing to it",
    sqlite3.SQLITE_LOCKED: "another program is writing to it",
    sqlite3.SQLITE_IOERR: "the disk may be full or failing",
    sqlite3.SQLITE_CANTOPEN: "check that this user may write to the file and its folder",
}


class StoreError(InputError):
    """The store cannot be used just now. What was being written has not been stored."""


class StoreLost(StoreError):
    """Trying again cannot help."""


class StoreNotSetUp(StoreError):
    """The store is empty, and only a writer can change that."""


class Database:
    """Open inside a `with` block. Any thread may read.

    With `write`, opening locks out other writers, and creates or upgrades the tables.
    """

    def __init__(self, url: str, *, write: bool = False, durable: bool = True) -> None:
        self.backend = backend(url, durable=durable)
        self.damage = Damage()
        self.revision = REVISION
        self._writer: Engine | None = None
        self._reader: Engine | None = None
        self._connection: Connection | None = None
        self._lock = RLock()
        self._write = write

    def __enter__(self) -> Self:
        try:
            with self._explained():
                self._open_to_write() if self._write else self._open_to_read()
        except StoreError:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_to_write(self) -> None:
        self._writer = self.backend.writer()
        with self.writing() as connection:
            migrations.prepare(connection)
        self.backend.finish_opening(connection)
        self._reader = self.backend.reader()

    def _open_to_read(self) -> None:
        self._reader = self.backend.reader()
        with self.reading() as connection:
            if not (revision := migrations.revision(connection)):
                raise StoreNotSetUp(f"store {self.backend.name}: it is empty; `motemap run` sets it up")
        self.revision = revision  # every schema so far holds readings alike, so a reader needs no upgrade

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
        with self._lock, self._explained():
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
        with self._lock:
            self._disconnect()
        self.backend.release()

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
            code = _sqlite_code(error)
            if code in CORRUPTION or isinstance(error, msgspec.DecodeError):
                raise StoreLost(f"store {self.backend.name} is damaged ({cause}); {RESTORE}") from error
            advice = ADVICE.get(code)
            raise StoreError(f"store {self.backend.name}: {cause}" + (f"; {advice}" if advice else "")) from error


def _sqlite_code(error: Exception) -> int | None:
    """The primary result code, which is the low byte of the extended one. None if the error is not SQLite's."""
    code: int | None = getattr(getattr(error, "orig", error), "sqlite_errorcode", None)
    return code and code & 0xFF


def in_use(url: str) -> bool:
    """Whether a service is running on the store."""
    try:
        return backend(url).in_use()
    except SQLAlchemyError:
        return False


def get_block(connection: Connection, table: Table, row: int) -> bytes:
    """A row's `data`. Each block is fetched alone, so that a damaged page fails only the block that lies on it."""
    try:
        return bytes(connection.execute(select(table.c.data).where(table.c.id == row)).scalar_one())
    except DatabaseError as error:
        if _sqlite_code(error) == sqlite3.SQLITE_CORRUPT:
            raise DamagedBlock(str(error.orig)) from error
        raise


def get_state(connection: Connection, key: str, default: Any = None) -> Any:
    value = connection.scalar(select(state.c.value).where(state.c.key == key))
    return default if value is None else msgspec.msgpack.decode(value)


def put_state(connection: Connection, key: str, value: object) -> None:
    data = msgspec.msgpack.encode(value)
    if not connection.execute(state.update().where(state.c.key == key).values(value=data)).rowcount:
        connection.execute(state.insert().values(key=key, value=data))
