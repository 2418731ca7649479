"""On SQLite and on PostgreSQL."""

from dataclasses import replace

import numpy as np
import pytest

from motemap.storage import ledger
from motemap.storage.average import average
from motemap.storage.importing import Importer
from motemap.storage.journal import Entry
from motemap.storage.store import Store
from tests.storage.filling import START, batch, fill, latest, same

NOW = START + 86400


def entries(steps, timed=True):
    """Three to a minute."""
    times = {step: START + 20 * step for step in steps}
    return [
        Entry("trace", time, replace(batch(step), time=np.full(30, time if timed else np.nan)))
        for step, time in times.items()
    ]


def imported(store, offered, checkpoint=None, recorded=False):
    importer = Importer(Store(store.database, 600), NOW, recorded=recorded)
    importer.add_readings(offered)
    importer.finish(checkpoint)
    return importer.stored


def test_a_trace_that_has_grown_or_lost_its_start_adds_only_what_is_new(store):
    assert [imported(store, entries(range(*ends))) for ends in [(5,), (5,), (8,), (3, 11)]] == [150, 0, 90, 90]
    same(store.recent(np.inf), average(map(batch, range(11))))


def test_a_trace_without_times_is_known_however_it_is_cut(store, monkeypatch):
    monkeypatch.setattr(ledger, "BLOCK_ROWS", 40)
    whole = entries(range(5), timed=False)
    halves = [entry._replace(batch=entry.batch.select(rows)) for entry in whole for rows in (slice(7), slice(7, 30))]
    assert [imported(store, offered) for offered in (whole[:3], halves, whole)] == [90, 60, 0]
    assert imported(store, entries(range(5, 7), timed=False)) == 60


def test_a_stores_own_recording_adds_only_what_a_backup_lacks(store):
    fill(store, START + 20 * np.arange(5))
    assert imported(store, entries(range(9)), recorded=True) == 4 * 30
    same(store.recent(np.inf), average(map(batch, range(9))))
    elsewhere = [entry._replace(batch=entry.batch.renamed(list("vwxyz"))) for entry in entries(range(2))]
    assert imported(store, elsewhere, recorded=True) == 60


@pytest.mark.parametrize(("time", "clock"), [(START - 50, START), (START + 50, START + 50), (NOW + 1e6, NOW)])
def test_the_clock_and_the_last_solve_move_only_forward_and_not_past_the_present(store, time, clock):
    fill(store, [START])
    store.history.save(latest(START, 1.0), START)
    imported(store, [Entry("trace", time, batch(1))], latest(time, 9.0))
    assert Store(store.database, 600).last_time == clock
    assert store.history.latest().last_heard == {"a": clock}
