"""Brings a store of any earlier version up to the present schema."""

import logging
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from motemap.drivers.readings import InputError
from motemap.storage.schema import REVISION, metadata

log = logging.getLogger(__name__)

version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def revision(connection: Connection) -> str | None:
    """The store's schema version, or None if the database is empty."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    found = connection.scalar(select(version)) if version.name in tables and "journal" in tables else None
    if not isinstance(found, str):
        raise InputError("the database holds another program's tables; give motemap one of its own")
    if found > REVISION:
        raise InputError(f"the store has schema {found}, from a later version of motemap; upgrade motemap to open it")
    return found


def prepare(connection: Connection) -> None:
    """Alembic is loaded only for an old store, since it would hold a tenth of the service's memory."""
    found = revision(connection)
    if found is None:
        metadata.create_all(connection)
        version.create(connection)
        connection.execute(version.insert().values(version_num=REVISION))
    elif found != REVISION:
        log.info("Migrating the store from schema %s to %s", found, REVISION)
        upgrade(connection)


def upgrade(connection: Connection, to: str = REVISION) -> None:
    logging.getLogger("alembic").setLevel(logging.WARNING)  # before the import, which lists its plugins
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, to)
