"""On SQLite and on PostgreSQL."""

import sqlite3

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, select

from motemap.drivers.readings import Batch, Reading
from motemap.storage import journal, migrations, schema, upkeep
from motemap.storage.archive import Archive
from motemap.storage.average import average
from motemap.storage.backup import back_up
from motemap.storage.database import Database, StoreError, StoreNotSetUp, in_use
from motemap.storage.engines import backend
from motemap.storage.journal import Entry
from motemap.storage.store import Store
from motemap.storage.upkeep import DAY, HOUR
from tests.storage.filling import START, batch, fill, latest, rows_in, same


def test_the_window_holds_the_last_ten_minutes_also_after_a_restart(store):
    everything = fill(store, START + 20 * np.arange(60.0))
    expected = average(map(batch, range(27, 60)))  # ten buckets and the open one
    same(store.window(START + 1190, 600).links(), expected)
    again = Store(store.database, 600)
    same(again.window(START + 1190, 600).links(), expected)
    same(again.recent(np.inf), everything)
    assert (again.identity, again.last_time) == (store.identity, START + 1180)
    assert not again.window(START + 1900, 600).links()
    assert rows_in(store, schema.journal) <= 7


def test_a_late_reading_is_filed_under_its_own_time(store):
    store.append([Entry("edge", START - HOUR, batch(0)), Entry("mote", START, batch(1))], START)
    same(store.window(START, 600).links(), average([batch(1)]))
    same(store.recent(np.inf), average([batch(0), batch(1)]))


def test_a_backlog_sets_no_clock_back_and_stays_in_the_journal_for_its_redelivery(store):
    fill(store, [START - 1])
    for now in START - 0.5, START + 1:  # the second commit folds and trims the journal
        store.append([Entry("mote", now, batch(0)), Entry("mote", now - HOUR, batch(1))], now)
    assert rows_in(store, schema.journal) == 5 and Store(store.database, 600).last_time == START + 1


def test_a_window_keeps_every_measure_apart(store):
    others = [Batch.of([Reading("a", "é", 1)], measure) for measure in ("lqi", "range", "connectivity")]
    for time in START, START + 100:  # the first are then in a bucket, and the second in the journal
        store.append([Entry("mote", time, part) for part in (*others, batch(0))], time)
    expected = [average([part, part]) for part in (batch(0), *others)]
    same(store.window(START + 100, 600).links(), *expected)
    same(store.recent(np.inf), *expected)


@pytest.mark.parametrize("committed", [False, True])
def test_repeating_a_failed_commit_stores_it_once_whether_or_not_it_went_through(store, committed):
    def fail(connection):
        if committed:
            connection.connection.commit()
        raise OSError("the connection broke")

    fill(store, [START])
    event.listen(store.database._connection, "commit", fail)
    entries = [Entry("mote", START + 100, batch(1))]
    with pytest.raises(StoreError, match="the connection broke"):
        store.append(entries, START + 100)
    store.append(entries, START + 100)
    same(store.recent(np.inf), average([batch(0), batch(1)]))
    same(store.window(START + 100, 600).links(), average([batch(0), batch(1)]))


def test_an_edge_keeps_what_it_has_not_forwarded(store):
    store.mark_forwarded(0)
    fill(store, START + 60 * np.arange(150.0))
    with store.database.reading() as connection:
        assert [row.time for row in journal.after(connection, 0)] == list(START + 60 * np.arange(150))
    store.mark_forwarded(store.last_id)
    fill(store, [START + DAY])
    assert rows_in(store, schema.journal) <= 3


def test_coarsening_keeps_every_reading_in_few_rows(store):
    times = np.concatenate(
        [START + np.arange(0, 200 * DAY, 2 * DAY), START + 200 * DAY + np.arange(0, 8 * HOUR, 120.0)]
    )
    everything = fill(store, times)
    (window,) = store.window(times[-1], 600).links()
    list(upkeep.coarsen(store.database, times[-1]))
    assert rows_in(store, schema.buckets) < 140 < len(times) / 2
    same(store.recent(np.inf), everything)
    same(store.window(times[-1], 600).links(), window)
    assert not list(upkeep.coarsen(store.database, times[-1]))


def test_ever_new_ids_do_not_merge_into_one_huge_bucket(store, monkeypatch):
    monkeypatch.setattr(upkeep, "MOST_NODES", 4)
    for minute in range(9):
        time = START + 60 * minute
        store.append([Entry("mote", time, Batch.of([Reading(f"x{minute}", "a", -60)]))], time)
    list(upkeep.coarsen(store.database, START + DAY))
    with store.database.reading() as connection:
        assert sorted(connection.scalars(select(schema.buckets.c.nodes))) == [3, 4, 4]
    assert store.recent(np.inf)[0].count.sum() == 9


def test_a_limit_deletes_the_oldest_and_a_clock_jump_does_not_hasten_it(store):
    fill(store, [*(START + 60 * np.arange(20.0)), *(START + 3650 * DAY + 60 * np.arange(6.0))])
    upkeep.expire(store.database, 25 * 60)
    assert store.recent(np.inf)[0].count.sum() == 26 * 30
    upkeep.expire(store.database, 15 * 60)
    same(store.recent(np.inf), average(map(batch, range(10, 26))))


def test_a_backup_is_a_whole_store(store, store_url, tmp_path):
    everything = fill(store, START + 20 * np.arange(50.0))
    store.history.save(latest(START, 1.0), START)
    back_up(store_url, tmp_path / "copy.db")
    with Archive.open(f"sqlite:///{tmp_path}/copy.db") as copy:
        copy.check()
        same(copy.recent(np.inf), everything)
        assert copy.history.latest() == latest(START, 1.0) and copy.size() > 0


def test_only_one_writer_at_a_time(store_url):
    with Database(store_url, write=True):
        assert in_use(store_url)
        with pytest.raises(StoreError, match="another motemap"), Database(store_url, write=True):
            pass


def test_the_migrations_lead_to_the_present_schema(store_url):
    engine = backend(store_url).writer()
    with engine.begin() as connection:
        migrations.upgrade(connection)
        assert migrations.revision(connection) == schema.REVISION
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    engine.dispose()


def spoil_header(path):
    path.write_bytes(b"garbage " * 4 + path.read_bytes()[32:])


def spoil_middle(path):
    data = path.read_bytes()
    path.write_bytes(data[:8192] + b"\xff" * 8192 + data[16384:])


def run_sql(statement):
    return lambda path: sqlite3.connect(path).executescript(statement).connection.close()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (spoil_header, "is damaged.*move it aside"),
        (spoil_middle, "is damaged.*move it aside"),
        (lambda path: path.write_bytes(path.read_bytes()[:10_000]), "is damaged"),
        (run_sql("UPDATE alembic_version SET version_num = '9999'"), "later version"),
        (run_sql("DROP TABLE alembic_version"), "another program's tables"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_as_it_is(spoil, words, tmp_path):
    path = tmp_path / "motemap.db"
    with Database(f"sqlite:///{path}", write=True) as database:
        fill(Store(database, 600), START + 60 * np.arange(5.0))
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=words), Database(f"sqlite:///{path}", write=True):
        pass
    assert path.read_bytes() == before


def test_an_empty_database_is_told_apart_from_a_faulty_one(tmp_path):
    (tmp_path / "motemap.db").touch()
    with pytest.raises(StoreNotSetUp, match="sets it up"), Database(f"sqlite:///{tmp_path}/motemap.db"):
        pass


def test_reading_creates_no_store(tmp_path):
    with pytest.raises(StoreError, match="does not exist yet"), Database(f"sqlite:///{tmp_path}/motemap.db"):
        pass
    assert not list(tmp_path.iterdir())
