"""What differs between SQLite and PostgreSQL."""

import fcntl
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError

from motemap.drivers.readings import InputError

BUSY_SECONDS = 1
CHECKED_BYTES = 32 << 20  # a larger file would slow the start, and is left to `motemap doctor`
ADVISORY_LOCK = int.from_bytes(b"motemap")
IN_USE = "another motemap is running on it; stop that one, or give this one a store of its own"


def backend(url: str, *, durable: bool = True) -> "Sqlite | Postgres":
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = URL.create("")
    if parsed.drivername == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return Sqlite(Path(str(parsed.database)), durable)
    if parsed.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return Postgres(parsed.set(drivername="postgresql+psycopg"))
    raise InputError('[store] url must be like "sqlite:///motemap.db" or "postgresql://user@host/database"')


class FailedIntegrityCheck(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


class Sqlite:
    def __init__(self, path: Path, durable: bool = True) -> None:
        self.path = path.resolve()
        self.name = str(path)
        self._durable = durable
        self._lock: BinaryIO | None = None
        self._inode: int | None = None

    def reader(self) -> Engine:
        if not self.path.exists():
            raise InputError("it does not exist yet; `motemap run` creates it")
        # To read in WAL mode, SQLite must create files in the folder. With no log there, the one file is complete.
        sealed = not os.access(self.path.parent, os.W_OK, effective_ids=True) and not Path(f"{self.path}-wal").exists()
        return self._engine("ro&immutable=1" if sealed else "ro", "BEGIN")

    def writer(self) -> Engine:
        """Locks out other instances, and refuses a damaged file before anything is written to it."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = self._locked("ab")
        if self.path.exists() and 0 < self.path.stat().st_size <= CHECKED_BYTES:
            reader = self.reader()
            try:
                with reader.connect() as connection:
                    self.check(connection)
            finally:
                reader.dispose()
        return self._engine("rwc", "BEGIN IMMEDIATE")

    def claim(self, connection: Connection) -> None:
        """Makes a new connection the store's one writer."""
        raw: Any = connection.connection
        # FULL flushes each commit, so that what was acknowledged survives a power cut.
        raw.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'OFF'}")
        raw.execute("PRAGMA journal_size_limit = 8388608")
        raw.execute("PRAGMA secure_delete = OFF")  # Debian's default writes zeros over every freed page

    def finish_opening(self, connection: Connection) -> None:
        """Switching to WAL changes the file, so it waits until the schema shows that the file is a store."""
        raw: Any = connection.connection
        raw.execute("PRAGMA journal_mode = WAL")
        self._inode = self.path.stat().st_ino

    def vanished(self) -> bool:
        """Whether the file was deleted or replaced. SQLite would go on writing to the unlinked file."""
        return self._inode is not None and not (self.path.exists() and self.path.stat().st_ino == self._inode)

    def check(self, connection: Connection) -> None:
        if (verdict := connection.scalar(text("PRAGMA quick_check(1)"))) != "ok":
            raise FailedIntegrityCheck(f"database disk image is malformed ({verdict.splitlines()[-1]})")

    def size(self, connection: Connection) -> int:
        return sum(path.stat().st_size for path in (self.path, Path(f"{self.path}-wal")) if path.exists())

    def in_use(self) -> bool:
        try:
            self._locked("rb").close()
        except InputError:
            return True
        except OSError:
            return False
        return False

    def stable_id(self, store_id: str) -> str:
        """The id of the first store at this path. It is kept in the lock file, so it survives replacing the store."""
        lock = Path(f"{self.path}.lock")
        with suppress(OSError):
            if (first := lock.read_bytes()).isalnum():
                return first.decode()
            lock.write_text(store_id)
        return store_id

    def release(self) -> None:
        if self._lock:
            self._lock.close()

    def _locked(self, mode: str) -> BinaryIO:
        file: Any = open(f"{self.path}.lock", mode)  # noqa: SIM115 (the lock lasts as long as the file is open)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise InputError(IN_USE) from None
        return file  # type: ignore[no-any-return]

    def _engine(self, mode: str, begin: str) -> Engine:
        def connect() -> sqlite3.Connection:
            uri = f"{self.path.as_uri()}?mode={mode}"
            return sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)

        engine = create_engine(URL.create("sqlite", database=str(self.path)), creator=connect, hide_parameters=True)
        # Left to itself, Python's driver starts no transaction for reads or for changes to the schema.
        event.listen(engine, "begin", lambda connection: connection.connection.execute(begin))
        return engine


class Postgres:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.name = url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)

    def reader(self) -> Engine:
        return self._engine().execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)

    def writer(self) -> Engine:
        return self._engine()

    def claim(self, connection: Connection) -> None:
        with connection.begin():
            connection.execute(text(f"SET lock_timeout = '{BUSY_SECONDS}s'"))
            # So that the server frees the lock of a gateway that lost power within a minute, not two hours.
            for setting in "idle = 20", "interval = 10", "count = 3":
                connection.execute(text(f"SET tcp_keepalives_{setting}"))
            if not connection.scalar(text(f"SELECT pg_try_advisory_lock({ADVISORY_LOCK})")):
                raise InputError(IN_USE)

    def finish_opening(self, connection: Connection) -> None:
        pass

    def vanished(self) -> bool:
        return False

    def check(self, connection: Connection) -> None:
        pass

    def size(self, connection: Connection) -> int:
        return int(connection.scalar(text("SELECT pg_database_size(current_database())")))

    def in_use(self) -> bool:
        engine = self._engine()
        try:
            with engine.connect() as connection:
                return not connection.scalar(text(f"SELECT pg_try_advisory_xact_lock({ADVISORY_LOCK})"))
        finally:
            engine.dispose()

    def stable_id(self, store_id: str) -> str:
        return store_id

    def release(self) -> None:
        pass

    def _engine(self) -> Engine:
        timeouts = {"connect_timeout": 5, "tcp_user_timeout": 20_000, "keepalives_idle": 20}
        try:
            return create_engine(self.url, connect_args=timeouts, pool_pre_ping=True, hide_parameters=True)
        except ImportError as error:
            raise InputError("PostgreSQL needs its driver: pip install 'motemap[postgresql]'") from error
