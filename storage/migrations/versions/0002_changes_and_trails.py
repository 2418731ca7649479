"""A row of `maps` may hold only changes, and trails get a table. The rows that are there stay, as whole maps."""

import json
import zlib
from contextlib import suppress

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Text, text

revision = "0002"
down_revision = "0001"

TRAIL_MAPS = 50  # as far back as trails reached


def upgrade() -> None:
    op.add_column("maps", Column("base", BigInteger))
    figures = (Column(name, Double, nullable=False) for name in ("clock", "time", "x", "y"))
    trails = op.create_table("trails", Column("node", Text, nullable=False), *figures)
    op.create_index("ix_trails_node_clock", "trails", ["node", "clock"])
    recent = text(f"SELECT clock, time, data FROM maps ORDER BY id DESC LIMIT {TRAIL_MAPS}")
    for clock, time, data in op.get_bind().execute(recent).all():
        with suppress(zlib.error):  # a damaged map is reported when it is asked for
            positions = json.loads(zlib.decompress(data))["positions"]
            placed = [row for row in positions if row["x"] is not None and row["status"] not in ("silent", "relative")]
            points = [
                {"node": row["node"], "clock": clock, "time": time, "x": row["x"], "y": row["y"]} for row in placed
            ]
            op.bulk_insert(trails, points)
