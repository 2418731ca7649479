"""Mercator raw traces: a line of JSON, then a row for each packet received."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from drivers.columns import parse_column, to_batch
from drivers.formats.csv import Table, has_header
from drivers.grid import Rows
from drivers.header import Schema
from drivers.readings import Batch

COLUMNS = Schema(
    required=[("tx", "rx", "rssi", "crc", "expected")],
    optional=("time", "channel", "transaction_id", "pkctr"),
    synonyms={"src": "tx", "dst": "rx", "datetime": "time"},
)
FOREIGN = "a corrupt or foreign frame (crc or expected is not 1)"


class Mercator(Table):
    schema = COLUMNS

    @staticmethod
    def recognizes(lines: Sequence[str]) -> bool:
        return has_header(lines[:2], COLUMNS)

    def convert(self, rows: Rows) -> Batch:
        cells = dict(rows.cells)
        # Mercator names the scheduled sender even for a frame that did not come from it.
        ours = ((parse_column(cells["crc"])[0] == 1) & (parse_column(cells["expected"])[0] == 1)).tolist()
        if "transaction_id" in cells and "pkctr" in cells:
            with np.errstate(all="ignore"):
                seq = parse_column(cells["transaction_id"])[0] * 65536 + parse_column(cells["pkctr"])[0]
            cells["seq"] = list(map(str, seq.tolist()))
        self.rejected += [FOREIGN] * ours.count(False)
        kept = {name: list(compress(column, ours)) for name, column in cells.items()}
        return to_batch(Rows(kept, list(compress(rows.lines, ours))), self.reject_row)
