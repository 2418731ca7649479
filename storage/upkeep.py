"""Keeps the store small: old buckets are merged into longer ones, which loses no reading, only when it was made."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select

from storage.database import Database
from storage.schema import buckets, maps
from storage.sums import Sums

HOUR = 3600
DAY = 24 * HOUR
LADDER = ((90 * DAY, 30 * DAY), (3 * DAY, DAY), (6 * HOUR, HOUR), (HOUR, 600))  # from this age on, buckets this long
MOST_NODES = 50_000  # in one bucket, or months of ever-new ids would merge into more than memory holds

OUTLINE = select(buckets.c.id, buckets.c.start, buckets.c.finish, buckets.c.measure, buckets.c.nodes)


def coarsen(database: Database, now: float) -> Iterator[None]:
    """Yields after each merge, so that the caller can stop. The work is done outside any write transaction."""
    with database.reading() as connection:
        rows = connection.execute(OUTLINE.where(buckets.c.finish <= now - HOUR).order_by(buckets.c.start)).all()
    groups = defaultdict(list)
    for row in rows:
        for age, length in LADDER:
            number = math.floor(row.start / length)
            if (number + 1) * length <= now - age:
                if row.nodes < MOST_NODES:
                    groups[row.measure, length, number].append(row)
                break
    for group in groups.values():
        while len(group) > 1:
            group = group[_merge(database, group) :]
            yield


def _merge(database: Database, rows: Sequence[Any]) -> int:
    """Replaces as many of the first rows as fit in one bucket, and says how many."""
    sums, taken = Sums(), []
    for row in rows:
        with database.reading() as connection:
            sums.add_packed(connection.execute(select(buckets.c.data).where(buckets.c.id == row.id)).scalar_one())
        taken.append(row)
        if sums.node_count >= MOST_NODES:
            break
    times = {"start": taken[0].start, "finish": max(row.finish for row in taken)}
    bucket = times | {"measure": taken[0].measure, "nodes": sums.node_count, "data": sums.packed()}
    with database.writing() as connection:
        connection.execute(buckets.delete().where(buckets.c.id.in_([row.id for row in taken])))
        connection.execute(buckets.insert(), bucket)
    return len(taken)


def expire(database: Database, keep: float) -> None:
    """Deletes what lies behind `keep` seconds' worth of readings. Gaps do not count, so no clock jump brings it on."""
    with database.reading() as connection:
        rows = connection.execute(OUTLINE.order_by(buckets.c.finish.desc())).all()
    covered, reached = 0.0, math.inf
    for row in rows:
        if covered >= keep and row.finish <= reached:
            with database.writing() as connection:
                connection.execute(
                    buckets.delete().where(buckets.c.id.in_([r.id for r in rows if r.finish <= reached]))
                )
                connection.execute(maps.delete().where(maps.c.clock < reached))
            return
        covered += max(0, min(row.finish, reached) - row.start)
        reached = min(reached, row.start)
