"""The small tables with a row per node: anchors, truth, heights and aliases."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import inf, isnan
from typing import NamedTuple, NoReturn, TypeVar

from motemap.drivers.errors import InputError, RowError, quote
from motemap.drivers.files import Pathname, errors_in, read_chunks
from motemap.drivers.ids import id_fault
from motemap.drivers.limits import MAX_TABLE_ROWS
from motemap.drivers.tables.cells import GROUPED, Cell, is_blank, parse_number
from motemap.drivers.tables.header import Schema
from motemap.drivers.tables.parser import TableParser
from motemap.drivers.tables.rows import MemoryTable, Rows
from motemap.drivers.text import LineBuffer

TableSource = Pathname | MemoryTable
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


class PositionTable(NamedTuple):
    points: dict[str, tuple[float, ...]]  # (x, y) or (x, y, z)
    geographic: bool  # points start with latitude and longitude instead


class Row(NamedTuple):
    place: str  # such as "line 4"
    cells: Mapping[str, Cell]
    read_id: Callable[[str], str]

    def text(self, column: str) -> str:
        return str(self.cells[column])

    def fail(self, cause: str) -> NoReturn:
        raise RowError(f"{self.place}: {cause}")

    def node(self, column: str = "node") -> str:
        node = self.read_id(self.text(column))
        if fault := id_fault(node):
            self.fail(fault)
        return node

    def number(self, column: str) -> float:
        try:
            value = parse_number(self.cells[column])
        except ValueError as error:
            self.fail(f"{column} {quote(self.text(column))} {error}")
        if isnan(value):
            self.fail(f"{column} is empty" + ("; give it in every row or in none" if column == "z" else ""))
        if abs(value) > LARGEST.get(column, inf):
            self.fail(f"{column} {quote(self.text(column))} is out of range")
        return value


def read_positions(source: TableSource, aliases: Mapping[str, str] | None = None) -> PositionTable:
    """Anchors or truth."""
    with errors_in(source):
        rows = _read_rows(source, POSITIONS)
        geographic = any("lat" in row.cells for row in rows)
        axes = ["lat", "lon"] if geographic else ["x", "y"]
        if not all(is_blank(row.cells.get("z", "")) for row in rows):
            axes.append("z")
        _check_decimal_marks(rows, axes)
        points = [(row, row.node(), tuple(map(row.number, axes))) for row in rows]
        return PositionTable(_by_node(points, aliases or {}), geographic)


def read_heights(source: TableSource, aliases: Mapping[str, str] | None = None) -> dict[str, float]:
    with errors_in(source):
        rows = [row for row in _read_rows(source, HEIGHTS) if not is_blank(row.cells["z"])]
        _check_decimal_marks(rows, ["z"])
        return _by_node([(row, row.node(), row.number("z")) for row in rows], aliases or {})


def read_aliases(source: TableSource) -> dict[str, str]:
    """Maps each alias to its node's id."""
    with errors_in(source):
        rows = [row for row in _read_rows(source, ALIASES) if row.text("alias").strip()]
        aliases = _by_node([(row, row.node("alias"), row.node()) for row in rows], {})
        for row in rows:
            if (other := aliases.get(node := row.node(), node)) != node:
                row.fail(f"{quote(node)} is itself an alias of {quote(other)}; use that name here")
        return aliases


def _read_rows(source: TableSource, schema: Schema) -> list[Row]:
    rows: Iterable[Row]
    if isinstance(source, MemoryTable):  # its empty rows are skipped, as the parser skips a file's
        rows = (row for row in _each_row(source.rows(schema), "row") if set(row.cells.values()) != {""})
    else:
        rows = (row for block in _parse(source, schema) for row in _each_row(block, "line"))
    if len(rows := list(islice(rows, MAX_TABLE_ROWS + 1))) > MAX_TABLE_ROWS:
        raise InputError(f"there are more than {MAX_TABLE_ROWS:,} rows, which is the limit")
    return rows


def _each_row(block: Rows, unit: str) -> Iterator[Row]:
    for at, number in enumerate(block.numbers):
        yield Row(f"{unit} {number}", {name: column.cell(at) for name, column in block.columns.items()}, block.read_id)


def _parse(path: Pathname, schema: Schema) -> Iterator[Rows]:
    lines, parser = LineBuffer(), TableParser(schema)
    for chunk in read_chunks(path):
        yield parser.feed(lines.feed(chunk))
    yield parser.feed(lines.feed(b"\n", final=True))
    parser.finish()


def _by_node(entries: Iterable[tuple[Row, str, T]], aliases: Mapping[str, str]) -> dict[str, T]:
    """A node may be listed again only if the rows agree."""
    found: dict[str, tuple[str, T]] = {}
    for row, name, value in entries:
        place, earlier = found.setdefault(aliases.get(name, name), (row.place, value))
        if earlier != value:
            row.fail(f"{quote(name)} is given as {value!r}, but as {earlier!r} on {place}")
    return {node: value for node, (_, value) in found.items()}


def _check_decimal_marks(rows: Sequence[Row], columns: Sequence[str]) -> None:
    """In a table with both decimal marks, `1,234` and `1.234` may each have a thousands separator."""
    cells = [(row, name, cell.strip()) for row in rows for name in columns if isinstance(cell := row.cells[name], str)]
    if all(any(mark in cell for _, _, cell in cells) for mark in ",."):
        for row, column, cell in cells:
            if GROUPED.fullmatch(cell.replace(".", ",")):
                row.fail(f"{column} {quote(cell)} is ambiguous in a table with both decimal points and commas")
