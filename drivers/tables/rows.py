"""The cells of a table, in the form that every source gives them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np

from motemap.drivers.errors import InputError
from motemap.drivers.ids import clean_id
from motemap.drivers.readings import Integers
from motemap.drivers.tables.cells import Cell, to_cell
from motemap.drivers.tables.header import Schema, match_cells


def new_index() -> defaultdict[Cell, int]:
    """Numbers each key when it is first looked up."""
    return defaultdict(count().__next__)


@dataclass(frozen=True)
class Column:
    """Dictionary-encoded: row `i` holds `cells[codes[i]]`, so that a cell which recurs is parsed and checked once."""

    cells: Sequence[Cell]
    codes: Integers

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> Self:
        index = new_index()
        codes = np.fromiter(map(index.__getitem__, cells), np.int64)
        return cls(list(index), codes)

    def cell(self, row: int) -> Cell:
        return self.cells[int(self.codes[row])]


@dataclass(frozen=True)
class Rows:
    """Some rows, held as columns under the names of their schema."""

    columns: Mapping[str, Column]
    numbers: Sequence[int]  # of each row's line in a file, or of the row in memory
    read_id: Callable[[str], str] = clean_id

    def __len__(self) -> int:
        return len(self.numbers)


@dataclass(frozen=True)
class MemoryTable:
    """Columns of equal length by heading, with a name that stands in messages where a file's would."""

    name: str
    columns: Mapping[str, Iterable[object]]

    def rows(self, schema: Schema) -> Rows:
        headings = list(self.columns)
        if not (positions := match_cells(headings, schema)):
            raise InputError(f"the rows need the columns {schema}, and have {', '.join(headings)}")
        columns = {name: Column.of(map(to_cell, self.columns[headings[at]])) for name, at in positions.items()}
        return Rows(columns, range(1, max(len(column.codes) for column in columns.values()) + 1))

    def __str__(self) -> str:
        return self.name
