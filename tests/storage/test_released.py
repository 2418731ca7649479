"""Every version must open the stores that released ones wrote. Add a store for each new schema, and replace none.

0.1.0 holds a replay of 1,210 readings from a simulated site of twelve nodes, over two and a half hours and two
channels. Node n05 falls silent halfway. Every table has rows, and the oldest buckets have been merged.
"""

import gzip
import logging
from pathlib import Path

import pytest
from msgspec.json import encode
from sqlalchemy import MetaData, select

from motemap.drivers.readings import Batch, Reading
from motemap.storage import migrations
from motemap.storage.archive import Archive
from motemap.storage.backup import back_up
from motemap.storage.database import Database
from motemap.storage.engines import backend
from motemap.storage.journal import Entry
from motemap.storage.packing import inflate
from motemap.storage.schema import REVISION, maps
from motemap.storage.store import Store


@pytest.fixture
def released(store_url, tmp_path):
    """The URL of the first release's store. For PostgreSQL its rows are copied into the same schema."""
    path = tmp_path / "motemap.db"
    path.write_bytes(gzip.decompress((Path(__file__).with_name("released") / "0.1.0.db.gz").read_bytes()))
    if store_url.startswith("postgresql"):
        engine, tables = backend(store_url).writer(), MetaData()
        with Database(f"sqlite:///{path}") as source, source.reading() as rows, engine.begin() as connection:
            migrations.upgrade(connection, source.revision)
            tables.reflect(connection, only=["journal", "buckets", "maps", "state"])
            for table in tables.sorted_tables:  # the server numbers buckets and maps itself
                columns = [column for column in table.c if not column.server_default]
                found = rows.execute(select(*columns).order_by(*table.primary_key)).mappings()
                connection.execute(table.insert(), list(map(dict, found)))
        engine.dispose()
    return store_url


def test_the_first_release_is_read_and_backed_up_without_an_upgrade(released, tmp_path):
    back_up(released, tmp_path / "copy.db")
    for url in released, f"sqlite:///{tmp_path}/copy.db":
        with Archive.open(url) as archive:
            assert (archive.database.revision, archive.sums()["rssi"].links().count.sum()) == ("0001", 1210)
            assert archive.history.span() == (1700000400, 1700006400)


def test_a_migration_logs_one_line(released, caplog):
    with caplog.at_level(logging.INFO), Database(released, write=True):
        assert caplog.messages == [f"Migrating the store from schema 0001 to {REVISION}"]


def test_the_first_release_opens_whole_and_takes_more(released):
    with Database(released, write=True) as database:
        store = Store(database, 1800)
        store.check()
        links = store.sums()["rssi"].links()
        assert (len(links.nodes), len(links.tx), links.count.sum()) == (12, 264, 1210)
        assert links.mean @ links.count == pytest.approx(-67264)
        assert (links.nodes[links.rx[0]], links.channel[0], links.mean[0], links.spread[0]) == ("n01", 11, -57.6, 0.8)

        latest = store.history.latest()
        assert len(latest.solution.positions) == 11 and latest.solution.channel.floor_loss_db is None
        assert [(position.node, position.status) for position in latest.kept] == [("n05", "silent")]
        assert store.history.span() == (1700000400, 1700006400)
        assert store.history.trail("n05")[0] == (1700000400, 10.621, 0.477)
        assert len(store.history.map_at(1700002000).positions) == 12

        with database.reading() as connection:
            stored = connection.execute(select(maps.c.time, maps.c.data)).all()
        assert len(stored) > 1
        assert [encode(store.history.map_at(time)) for time, _ in stored] == [inflate(data) for _, data in stored]

        now = store.last_time + 60
        before = store.window(now, 1800).links()[0].count.sum()
        store.append([Entry("mote", now, Batch.of([Reading("n00", "new", -70)]))], now)
        assert store.window(now, 1800).links()[0].count.sum() == before + 1 > 100
        assert store.sums()["rssi"].links().count.sum() == 1211
