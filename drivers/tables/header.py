"""Finding a table's header, however it is spelt and delimited."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from motemap.drivers.errors import InputError, quote

DELIMITERS = (",", ";", "\t", "|", " ")
HEADING = re.compile(r"(?P<name>.*?)(?:_?[(\[]_?(?P<unit>[^()\[\]]*?)_?[)\]]|_(?P<suffix>m|dbm))?")
METRES = {"m", "metre", "metres", "meter", "meters"}
UNITS = dict.fromkeys(("x", "y", "z", "range", "radius95"), METRES) | {"rssi": {"dbm", "db"}}


@dataclass(frozen=True)
class Schema:
    """The columns of one kind of table. A header has all those of one `required` set."""

    required: Sequence[Sequence[str]]
    optional: Sequence[str] = ()
    synonyms: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return " or ".join(",".join(names) for names in self.required)


@dataclass(frozen=True)
class Header:
    delimiter: str
    cells: Sequence[str]
    columns: Mapping[str, int]  # the schema's names, and where they are


def split_cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]


def match_header(line: str, schema: Schema) -> Header | None:
    """The header that `line` is, if it is one. Raises InputError for one that contradicts itself."""
    for delimiter in DELIMITERS:
        cells = split_cells(line, delimiter)
        if columns := match_cells(cells, schema):
            return Header(delimiter, cells, columns)
    return None


def match_cells(cells: Sequence[str], schema: Schema) -> dict[str, int]:
    """Where the schema's columns are among these headings; empty if a required one is absent."""
    names = _names(cells, schema)
    for required in schema.required:
        if set(required) <= set(names):
            return {name: _position(name, names, cells) for name in (*required, *schema.optional) if name in names}
    return {}


def _name_and_unit(cell: str) -> tuple[str, str | None]:
    match = HEADING.fullmatch("_".join(cell[:80].lower().lstrip("#").replace("-", " ").split()))
    assert match  # every part of the pattern is optional
    return match["name"], match["unit"] or match["suffix"]


def _names(cells: Sequence[str], schema: Schema) -> list[str]:
    """A synonym counts only where the proper name is absent, since `id` beside `node` is something else."""
    names = [_name_and_unit(cell)[0] for cell in cells[:1000]]
    synonyms = {other: name for other, name in schema.synonyms.items() if name not in names}
    return [synonyms.get(name, name) for name in names]


def _position(name: str, names: Sequence[str], cells: Sequence[str]) -> int:
    first, *others = (position for position, found in enumerate(names) if found == name)
    if others:
        raise InputError(f"columns {quote(cells[first])} and {quote(cells[others[0]])} both give {name}; keep one")
    unit = _name_and_unit(cells[first])[1]
    if unit and unit not in UNITS.get(name, {unit}):
        raise InputError(f"column {quote(cells[first])} must be in {'dBm' if name == 'rssi' else 'metres'}")
    return first
