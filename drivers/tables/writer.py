"""Any table as CSV."""

import csv
from collections.abc import Iterable, Sequence
from typing import TextIO

from motemap.drivers.tables.cells import escape


def write_table(file: TextIO, header: Sequence[str] | None, rows: Iterable[Iterable[object]]) -> None:
    """None and NaN are left empty, and text stays text in a spreadsheet."""
    writer = csv.writer(file, lineterminator="\n")
    if header:
        writer.writerow(header)
    writer.writerows(
        [escape(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row] for row in rows
    )
