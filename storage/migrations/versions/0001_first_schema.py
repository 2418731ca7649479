"""The journal, buckets, maps and state."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    row_id = BigInteger().with_variant(Integer(), "sqlite")
    op.create_table(
        "journal",
        Column("id", row_id, primary_key=True, autoincrement=False),
        Column("source", Text, nullable=False),
        Column("time", Double, nullable=False),
        Column("measure", Text, nullable=False),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "buckets",
        Column("id", row_id, primary_key=True),
        Column("start", Double, nullable=False),
        Column("finish", Double, nullable=False, index=True),
        Column("measure", Text, nullable=False),
        Column("nodes", Integer, nullable=False),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "maps",
        Column("id", row_id, primary_key=True),
        Column("clock", Double, nullable=False, index=True),
        Column("time", Double, nullable=False, index=True),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table("state", Column("key", Text, primary_key=True), Column("value", LargeBinary, nullable=False))
