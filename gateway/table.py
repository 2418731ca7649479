"""A map's positions as rows of text."""

import re

from gateway.report import Json, plain

COLUMNS = ("node", "x", "y", "z", "radius95", "status")
TEXT_COLUMNS = ("node", "status")
DIGITS = {"latitude": 7, "longitude": 7}


def columns(site_map: Json) -> list[str]:
    """The six that every position has, and any that this map adds."""
    return list(next(iter(site_map["positions"]), COLUMNS))


def cells(site_map: Json) -> tuple[list[str], list[list[str]]]:
    """Headings and rows for people: node 9 comes before node 10, and there is no z on a flat site."""
    positions = sorted(site_map["positions"], key=lambda position: _natural(position["node"]))
    names = [name for name in columns(site_map) if name != "z" or any(row["z"] is not None for row in positions)]
    return names, [[_cell(name, position[name]) for name in names] for position in positions]


def positions_table(site_map: Json) -> str:
    names, rows = cells(site_map)
    widths = [max(map(len, column)) for column in zip(names, *rows, strict=True)]
    layout = [f"{'<' if name in TEXT_COLUMNS else '>'}{width}" for name, width in zip(names, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, layout)).rstrip() for row in [names, *rows])


def _cell(name: str, value: str | float | None) -> str:
    if value is None:
        return "-"
    return plain(value) if isinstance(value, str) else f"{value:z.{DIGITS.get(name, 2)}f}"


def _natural(node: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(24), node)
