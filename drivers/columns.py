"""Columns of text to a batch of readings, with no Python loop over the rows."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from math import nan

import numpy as np

from motemap.drivers.bulk import Column
from motemap.drivers.cells import clean_id, id_faults, parse_number, parse_time, parse_whole
from motemap.drivers.errors import quote
from motemap.drivers.grid import Reject, Rows
from motemap.drivers.readings import DEFAULTS, Batch, Floats, Integers, Mask, Measure

MAX_CHANNEL = 65535
MAX_COUNT = 1e12
MAX_SEQ = 2**53


def _whole(values: Floats, low: float, high: float) -> Mask:
    whole: Mask = values == np.floor(values)
    return whole & (values >= low) & (values <= high)


# A column's name in a table: its name in a batch, its parser, and what its values must be.
NUMBERS: Mapping[str, tuple[str, Callable[[str], float], Callable[[Floats], Mask], str]] = {
    "rssi": ("value", parse_number, np.isfinite, "a number"),
    "range": ("value", parse_number, np.isfinite, "a number"),
    "time": ("time", parse_time, np.isfinite, "a time"),
    "channel": ("channel", parse_whole, lambda v: _whole(v, -1, MAX_CHANNEL), "a channel number"),
    "seq": ("seq", parse_whole, lambda v: _whole(v, -MAX_SEQ, MAX_SEQ), "a whole number"),
    "count": ("readings", parse_whole, lambda v: (v >= 0) & (v <= MAX_COUNT), "a number of readings"),
    "spread": ("spread", parse_number, lambda v: (v >= 0) & (v <= 1e6), "a standard deviation"),
}


def parse_column(column: Column, parse: Callable[[str], float] = parse_number) -> tuple[Floats, dict[int, str]]:
    """The values, which are NaN for blanks and faults, and the cause of each fault by row."""
    with suppress(ValueError):
        return (column.times() if parse is parse_time else column.numbers())[column.codes], {}
    values, causes = [], {}
    for code, cell in enumerate(column.spellings):
        try:
            values.append(parse(cell))
        except ValueError as error:
            values.append(nan)
            causes[code] = str(error)
    return np.array(values)[column.codes], _by_row(causes, column.codes)


def to_batch(
    rows: Rows, reject: Reject, read_id: Callable[[str], str] = clean_id, keep: Mask | None = None, **derived: Floats
) -> Batch:
    """The good rows of those to `keep`, with levels as they were written. Each bad row goes to `reject`.

    `derived` are further columns of the batch, which the format has worked out itself.
    """
    if not rows.lines:
        return Batch.of()
    cells, tx, rx = rows.cells, rows.cells["tx"], rows.cells["rx"]
    measure: Measure = "rssi" if "rssi" in cells else "range" if "range" in cells else "connectivity"
    both = Column.of([*tx.spellings, *rx.spellings])
    nodes, ends = list(map(read_id, both.spellings)), (both.codes[tx.codes], both.codes[len(tx.spellings) :][rx.codes])
    bad_ids = id_faults(nodes)
    faults = _by_row(bad_ids, ends[1]) | _by_row(bad_ids, ends[0])
    columns = {"value": np.ones(len(tx)), **derived}
    for name in NUMBERS:
        if name in cells and (name != "range" or measure == "range"):
            columns[NUMBERS[name][0]], found = _numbers(name, cells[name])
            faults = found | faults
    good = np.ones(len(tx), bool) if keep is None else keep.copy()
    for row in sorted(faults):
        if good[row]:
            good[row] = False
            reject(rows.lines[row], faults[row])
    batch = Batch.from_columns(nodes, measure, (), tx=ends[0], rx=ends[1], **columns)
    return batch if good.all() else batch.select(good)


def _numbers(name: str, cells: Column) -> tuple[Floats, dict[int, str]]:
    column, parse, is_valid, expected = NUMBERS[name]
    values, causes = parse_column(cells, parse)
    valid = is_valid(values)
    if name == "seq":  # firmware may print an unsigned counter as signed
        values[valid & (values < 0)] %= 2**32
    if not valid.all():
        causes |= dict.fromkeys(_where(~valid & ~np.isnan(values)), f"is not {expected}")
        values[~valid] = DEFAULTS.get(column, nan)
    return values, {row: f"{name} {quote(cells[row])} {cause}" for row, cause in causes.items()}


def _by_row(causes: Mapping[int, str], codes: Integers) -> dict[int, str]:
    return {row: causes[int(codes[row])] for row in _where(np.isin(codes, list(causes)))} if causes else {}


def _where(mask: Mask) -> Iterable[int]:
    return map(int, np.flatnonzero(mask))
