"""The small tables that users keep by hand, and the writing of any table."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import inf, isnan
from typing import NamedTuple, NoReturn, TextIO, TypeVar

from motemap.drivers.cells import GROUPED, escape, id_fault, is_blank, parse_number, unescape
from motemap.drivers.errors import InputError, quote
from motemap.drivers.files import Pathname, blaming, read_chunks
from motemap.drivers.grid import Rows, TableParser, fail
from motemap.drivers.header import Schema
from motemap.drivers.limits import MAX_TABLE_ROWS
from motemap.drivers.text import LineBuffer

T = TypeVar("T")
NODE = dict.fromkeys(("id", "node_id", "nodeid", "anchor", "mote", "mac"), "node")
HEIGHT = dict.fromkeys(("height", "alt", "altitude"), "z")
POSITIONS = Schema(
    required=[("node", "x", "y"), ("node", "lat", "lon")],
    optional=("z",),
    synonyms=NODE | HEIGHT | {"latitude": "lat", "longitude": "lon", "lng": "lon", "long": "lon"},
)
HEIGHTS = Schema([("node", "z")], synonyms=NODE | HEIGHT)
ALIASES = Schema([("node", "alias")])
LARGEST = {"lat": 90, "lon": 180, "x": 1e8, "y": 1e8, "z": 1e8}  # map grids run to 1e7 m


class Positions(NamedTuple):
    points: dict[str, tuple[float, ...]]  # (x, y) or (x, y, z)
    geographic: bool  # points start with latitude and longitude instead


class Row(NamedTuple):
    line: int
    cells: Mapping[str, str]

    def fail(self, cause: str) -> NoReturn:
        fail(self.line, cause)

    def node(self, column: str = "node") -> str:
        node = unescape(self.cells[column])
        if fault := id_fault(node):
            self.fail(fault)
        return node

    def number(self, column: str) -> float:
        try:
            value = parse_number(self.cells[column])
        except ValueError as error:
            self.fail(f"{column} {quote(self.cells[column])} {error}")
        if isnan(value):
            self.fail(f"{column} is empty" + ("; give it in every row or in none" if column == "z" else ""))
        if abs(value) > LARGEST.get(column, inf):
            self.fail(f"{column} {quote(self.cells[column])} is out of range")
        return value


def read_positions(path: Pathname, aliases: Mapping[str, str] | None = None) -> Positions:
    """Anchors or truth."""
    with blaming(path):
        rows = read_rows(path, POSITIONS)
        geographic = any("lat" in row.cells for row in rows)
        axes = ["lat", "lon"] if geographic else ["x", "y"]
        if not all(is_blank(row.cells.get("z", "")) for row in rows):
            axes.append("z")
        _check_decimal_marks(rows, axes)
        points = [(row, row.node(), tuple(map(row.number, axes))) for row in rows]
        return Positions(_by_node(points, aliases or {}), geographic)


def read_heights(path: Pathname, aliases: Mapping[str, str] | None = None) -> dict[str, float]:
    with blaming(path):
        rows = [row for row in read_rows(path, HEIGHTS) if not is_blank(row.cells["z"])]
        _check_decimal_marks(rows, ["z"])
        return _by_node([(row, row.node(), row.number("z")) for row in rows], aliases or {})


def read_aliases(path: Pathname) -> dict[str, str]:
    """From each other name of a node to the name that it is to go by."""
    with blaming(path):
        rows = [row for row in read_rows(path, ALIASES) if row.cells["alias"].strip()]
        aliases = _by_node([(row, row.node("alias"), row.node()) for row in rows], {})
        for row in rows:
            if (other := aliases.get(node := row.node(), node)) != node:
                row.fail(f"{quote(node)} is itself an alias of {quote(other)}; use that name here")
        return aliases


def read_rows(path: Pathname, schema: Schema) -> list[Row]:
    rows: list[Row] = []
    for block in _blocks(path, TableParser(schema)):
        rows += [
            Row(line, {name: column[at] for name, column in block.cells.items()}) for at, line in enumerate(block.lines)
        ]
        if len(rows) > MAX_TABLE_ROWS:
            raise InputError(f"there are more than {MAX_TABLE_ROWS:,} rows, which is the limit")
    return rows


def write_table(file: TextIO, header: Sequence[str] | None, rows: Iterable[Iterable[object]]) -> None:
    """None and NaN are left empty, and text stays text in a spreadsheet."""
    writer = csv.writer(file, lineterminator="\n")
    if header:
        writer.writerow(header)
    writer.writerows(
        [escape(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row] for row in rows
    )


def _blocks(path: Pathname, parser: TableParser) -> Iterator[Rows]:
    lines = LineBuffer()
    for chunk in read_chunks(path):
        yield parser.feed(lines.feed(chunk))
    yield parser.feed(lines.feed(b"\n", final=True))
    parser.finish()


def _by_node(entries: Iterable[tuple[Row, str, T]], aliases: Mapping[str, str]) -> dict[str, T]:
    """A node may be listed again only if the rows agree."""
    found: dict[str, tuple[int, T]] = {}
    for row, name, value in entries:
        line, earlier = found.setdefault(aliases.get(name, name), (row.line, value))
        if earlier != value:
            row.fail(f"{quote(name)} is given as {value!r}, but as {earlier!r} on line {line}")
    return {node: value for node, (_, value) in found.items()}


def _check_decimal_marks(rows: Sequence[Row], columns: Sequence[str]) -> None:
    """Beside `2.5`, the comma of `1,234` may group thousands; beside `2,5`, so may the point of `1.234`."""
    cells = [(row, column, row.cells[column].strip()) for row in rows for column in columns]
    if all(any(mark in cell for _, _, cell in cells) for mark in ",."):
        for row, column, cell in cells:
            if GROUPED.fullmatch(cell.replace(".", ",")):
                row.fail(f"{column} {quote(cell)} is ambiguous in a table with both decimal points and commas")
