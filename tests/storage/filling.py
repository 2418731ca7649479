"""Readings and maps to fill a store with."""

from dataclasses import astuple

import numpy as np
from sqlalchemy import func, select

from motemap.drivers.readings import Batch
from motemap.localization.solution import Gain, Position, Solution, Status
from motemap.storage.average import average
from motemap.storage.history import Checkpoint
from motemap.storage.journal import Entry
from motemap.storage.site_map import MapPosition, SiteMap

START = 1_800_000_000.0


def batch(seed, rows=30):
    rng = np.random.default_rng(seed)
    columns = {"tx": rng.integers(3, size=rows), "rx": rng.integers(3, 5, rows), "channel": rng.integers(-1, 1, rows)}
    return Batch.from_columns(["a", "007", "7", "é", str(2**64)], value=rng.integers(-90, -40, rows), **columns)


def fill(store, times):
    for seed, time in enumerate(map(float, times)):
        store.append([Entry("mote", time, batch(seed))], time)
    return average(map(batch, range(len(times))))


def same(measures, *expected):
    np.testing.assert_equal(list(map(astuple, measures)), list(map(astuple, expected)))


def rows_in(store, table):
    with store.database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def latest(time, x):
    row = {"node": "a", "x": x, "y": 2.0, "z": None, "radius95": 1.0, "status": Status.OK}
    solution = Solution((Position(**row),), "auto", gains={"a": Gain(1 / 3, 0)})
    return Checkpoint(solution, (), {"a": time}, "digest", SiteMap(time, "auto", (MapPosition(**row),)))
