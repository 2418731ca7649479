"""Columns of text to a batch of readings, with no Python loop over the rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from math import nan

import numpy as np

from drivers.cells import clean_id, id_fault, parse_number, parse_time, parse_whole
from drivers.errors import quote
from drivers.grid import Reject, Rows
from drivers.readings import DEFAULTS, Batch, Floats, Integers, Mask, Measure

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


def distinct(*columns: Sequence[str]) -> tuple[list[str], list[Integers]]:
    """The different cells, and each column as indices into them."""
    index: defaultdict[str, int] = defaultdict(count().__next__)
    codes = [np.fromiter(map(index.__getitem__, cells), np.int64, len(cells)) for cells in columns]
    return list(index), codes


def parse_column(cells: Sequence[str], parse: Callable[[str], float] = parse_number) -> tuple[Floats, dict[int, str]]:
    """The values, which are NaN for blanks and faults, and the cause of each fault by row."""
    try:
        return np.fromiter(map(float, cells), np.float64, len(cells)), {}
    except ValueError:
        different, (codes,) = distinct(cells)
    values, causes = np.full(len(different), nan), {}
    for code, cell in enumerate(different):
        try:
            values[code] = parse(cell)
        except ValueError as error:
            causes[code] = str(error)
    return values[codes], _by_row(causes, codes)


def to_batch(rows: Rows, reject: Reject, read_id: Callable[[str], str] = clean_id) -> Batch:
    """The good rows as readings, with levels as they were written. Each other row goes to `reject`."""
    if not rows.lines:
        return Batch.of()
    cells = rows.cells
    measure: Measure = "rssi" if "rssi" in cells else "range" if "range" in cells else "connectivity"
    spellings, (tx, rx) = distinct(cells["tx"], cells["rx"])
    nodes = list(map(read_id, spellings))
    bad_ids = {code: fault for code, fault in enumerate(map(id_fault, nodes)) if fault}
    faults = _by_row(bad_ids, rx) | _by_row(bad_ids, tx)
    columns: dict[str, Floats] = {"value": np.ones(len(tx))}
    for name in NUMBERS:
        if name in cells and (name != "range" or measure == "range"):
            columns[NUMBERS[name][0]], found = _numbers(name, cells[name])
            faults = found | faults
    for row in sorted(faults):
        reject(rows.lines[row], faults[row])
    batch = Batch.from_columns(nodes, measure, (), tx=tx, rx=rx, **columns)
    return batch.select(np.delete(np.arange(len(tx)), list(faults))) if faults else batch


def _numbers(name: str, cells: Sequence[str]) -> tuple[Floats, dict[int, str]]:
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
