"""The rows of summed readings, a row per stretch of time."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from motemap.drivers.readings import Measure
from motemap.storage.schema import buckets

HEADERS = select(buckets.c.id, buckets.c.start, buckets.c.finish, buckets.c.measure, buckets.c.nodes)

Header = Any  # a row of HEADERS: a bucket without its data


def between(connection: Connection, since: float, until: float) -> Sequence[Header]:
    return connection.execute(HEADERS.where(buckets.c.finish > since, buckets.c.start <= until)).all()


def insert(connection: Connection, start: float, finish: float, measure: Measure, nodes: int, data: bytes) -> None:
    connection.execute(buckets.insert().values(start=start, finish=finish, measure=measure, nodes=nodes, data=data))
