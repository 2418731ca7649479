"""A damaged block is reported, kept as it is, and spoils nothing else."""

import numpy as np
import pytest
from sqlalchemy import select

from motemap.drivers.readings import Batch
from motemap.storage import journal, schema, upkeep
from motemap.storage.archive import Archive
from motemap.storage.average import average
from motemap.storage.backup import back_up
from motemap.storage.database import Database, StoreError
from motemap.storage.journal import Entry
from motemap.storage.store import Store
from motemap.storage.upkeep import DAY
from tests.storage.filling import START, batch, fill, rows_in, same

MINUTES = START + 60 * np.arange(8.0)


def blocks(store, table):
    with store.database.reading() as connection:
        return dict(connection.execute(select(table.c.id, table.c.data).order_by(table.c.id)).all())


def spoil(store, table, index):
    """Flips one bit of a row's block, and gives what the block then is."""
    row, data = list(blocks(store, table).items())[index]
    data = data[:30] + bytes([data[30] ^ 4]) + data[31:]
    with store.database.writing() as connection:
        connection.execute(table.update().where(table.c.id == row).values(data=data))
    return data


def all_but(index, of=8):
    return average(batch(seed) for seed in range(of) if seed != index)


@pytest.mark.parametrize("index", [0, 3, 6])
def test_a_bucket(store, store_url, tmp_path, index):
    fill(store, MINUTES)
    assert store.damage.report() is None
    spoilt = spoil(store, schema.buckets, index)
    list(upkeep.coarsen(store.database, START + 9 * DAY))
    assert rows_in(store, schema.buckets) == 2 and f"from 2027-01-15 08:0{index} UTC" in store.damage.report()
    assert not list(upkeep.coarsen(store.database, START + 9 * DAY))
    same(store.window(MINUTES[-1], 600).links(), all_but(index))
    same(store.recent(np.inf), all_but(index))

    assert back_up(store_url, tmp_path / "copy.db").summary() == store.damage.summary()
    with Archive.open(f"sqlite:///{tmp_path}/copy.db") as copy:
        same(copy.recent(np.inf), all_but(index))
        assert copy.damage.report() is None

    fill(store, MINUTES + DAY)
    upkeep.expire(store.database, 60)
    assert spoilt in blocks(store, schema.buckets).values()


@pytest.mark.parametrize("index", [1, 2])
def test_a_row_of_the_journal_outlasts_the_journal(store, index):
    fill(store, START + np.arange(3.0))
    spoilt = spoil(store, schema.journal, index)
    restarted = Store(store.database, 600)
    same(restarted.window(START + 3, 600).links(), all_but(index, of=3))
    with store.database.reading() as connection:
        assert len(journal.tails(connection)) == 2
    for seed, time in (3, START + 200), (4, START + 400):
        restarted.append([Entry("mote", time, batch(seed))], time)
    same(restarted.recent(np.inf), all_but(index, of=5))
    assert spoilt in blocks(store, schema.buckets).values()
    assert store.damage.summary().startswith("a damaged block")


def test_a_page_of_a_sqlite_file(tmp_path):
    path, rng = tmp_path / "motemap.db", np.random.default_rng(0)
    columns = {name: rng.integers(200, size=5000) for name in ("tx", "rx", "channel")}
    large = Batch.from_columns(list(map(str, range(200))), value=rng.normal(-60, 5, 5000), **columns)
    with Database(f"sqlite:///{path}", write=True) as database:
        store = Store(database, 600)
        for time, readings in zip(MINUTES.tolist(), [batch(0), large, batch(2), batch(3)], strict=False):
            store.append([Entry("mote", time, readings)], time)
        middle = blocks(store, schema.buckets)[2][9000:9016]
    content = bytearray(path.read_bytes())
    page = content.index(middle) // 4096 * 4096
    content[page : page + 4096] = b"\xff" * 4096
    path.write_bytes(content)
    with Archive.open(f"sqlite:///{path}") as archive:
        same(archive.recent(np.inf), all_but(1, of=4))
        assert archive.damage.report()
    assert back_up(f"sqlite:///{path}", tmp_path / "copy.db").report()
    assert path.read_bytes() == content


def test_a_backup_of_a_store_that_is_past_reading_blames_the_store(tmp_path):
    path = tmp_path / "motemap.db"
    with Database(f"sqlite:///{path}", write=True) as database:
        fill(Store(database, 600), MINUTES)
    content = path.read_bytes()
    path.write_bytes(content[:4096] + b"\xee" * 8192 + content[12288:])
    with pytest.raises(StoreError, match=r"motemap\.db is damaged"):
        back_up(f"sqlite:///{path}", tmp_path / "copy.db")
    assert not (tmp_path / "copy.db").exists()
