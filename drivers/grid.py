"""The one table parser: lines of delimited text to columns of cells, with no I/O."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn, Self

import numpy as np

from motemap.drivers.bulk import Column, split_regular
from motemap.drivers.errors import InputError, quote
from motemap.drivers.header import Header, Schema, match_header, split_cells
from motemap.drivers.limits import MAX_LINE, MAX_TITLE_LINES
from motemap.drivers.text import TOO_LONG, UNDECODABLE, split_lines

Reject = Callable[[int, str], None]  # told the number of a bad line, and the cause
NOT_TEXT = "this is not UTF-8 text; save the file as CSV UTF-8"
PAST_LIMIT = f"the line is longer than the limit of {MAX_LINE:,} characters"


@dataclass(frozen=True)
class Rows:
    cells: Mapping[str, Column]
    lines: Sequence[int]

    @classmethod
    def of(cls, cells: Mapping[str, Iterable[str]], lines: Sequence[int]) -> Self:
        return cls({name: Column.of(column) for name, column in cells.items()}, lines)


def fail(line: int, cause: str) -> NoReturn:
    raise InputError(f"line {line}: {cause}")


class TableParser:
    """Skips titles, empty rows, comments and repeats of the header.

    A `saved` table is a whole file from an editor or a spreadsheet: its rows may leave out empty cells at their end,
    and its quoted cells may span lines. In a captured stream both are signs of damage.
    """

    def __init__(self, schema: Schema, reject: Reject = fail, *, saved: bool = True) -> None:
        self.header: Header | None = None
        self._schema = schema
        self._reject = reject
        self._saved = saved
        self._line = 0  # lines dealt with
        self._open_row = ""  # lines that wait for a closing quote
        self._likeliest = (1, "")  # the title line that looks most like a header

    def feed(self, text: str) -> Rows:
        """`text` is whole lines."""
        text, self._open_row = self._open_row + text, ""
        if not self.header:
            text = self._find_header(text)
        if not (header := self.header) or not text:
            return Rows({}, ())
        columns = split_regular(text, header.delimiter, len(header.cells), {0, *header.columns.values()})
        if columns is None or _needs_sifting(columns[0], header):
            return self._sift(split_lines(text), header)
        first, self._line = self._line + 1, self._line + len(columns[0])
        return Rows({name: columns[at] for name, at in header.columns.items()}, range(first, self._line + 1))

    def finish(self) -> None:
        if self._open_row:
            self._reject(self._line + 1, "a quote is opened and never closed")
        if not self.header:
            self._reject_header()

    def _find_header(self, text: str) -> str:
        lines = split_lines(text)
        for number, line in enumerate(lines, 1):
            self._line += 1
            try:
                self.header = match_header(line, self._schema)
            except InputError as error:
                self._reject(self._line, str(error))
            if self.header:
                return "\n".join([*lines[number:], ""])
            if _likeness(line) > _likeness(self._likeliest[1]):
                self._likeliest = (self._line, line)
            if self._line % MAX_TITLE_LINES == 0 or line == TOO_LONG:
                self._reject_header()
        return ""

    def _reject_header(self) -> None:
        number, line = self._likeliest
        found = quote(line) if line else "an empty file"
        self._reject(number, text_fault(line) or f"expected a header with the columns {self._schema}, found {found}")

    def _sift(self, lines: list[str], header: Header) -> Rows:
        width, numbers, rows = len(header.cells), [], []
        for number, row in self._split(lines, header.delimiter):
            if not "".join(row).strip() or row == header.cells or _is_comment(row, width):
                continue
            if fault := self._row_fault(row, header):
                self._reject(number, fault)
            else:
                numbers.append(number)
                rows.append(row + [""] * (width - len(row)))
        return Rows.of({name: [row[at] for row in rows] for name, at in header.columns.items()}, numbers)

    def _row_fault(self, row: list[str], header: Header) -> str | None:
        width = len(header.cells)
        if "\0" in row[0]:
            return text_fault(row[0])
        if len(row) > width and "".join(row[width:]).strip():
            hint = "; a decimal comma needs semicolons between the cells" if header.delimiter == "," else ""
        elif len(row) < width and (not self._saved or len(row) < 2):
            hint = ""
        else:
            return None
        return f"{quote(header.delimiter.join(row))} has {len(row)} cells, but the header has {width}{hint}"

    def _split(self, lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
        before, self._line = self._line, self._line + len(lines)
        if not self._saved:
            yield from enumerate((split_cells(line, delimiter) for line in lines), before + 1)
            return
        # The extra empty line is a row of its own unless a quote is still open.
        ended = [line.strip(" ") + "\n" for line in lines]
        reader = csv.reader([*ended, "\n"], delimiter=delimiter, skipinitialspace=True)
        start = 0
        try:
            for row in reader:
                if reader.line_num > len(lines):
                    self._open_row, self._line = "".join(ended[start:]), before + start
                    return
                yield before + start + 1, row
                start = reader.line_num
        except csv.Error:
            self._reject(before + start + 1, "a cell is far too long; is a closing quote missing?")


def _likeness(line: str) -> int:
    """To a header. A line with several cells, or that is not text, says more than a title does."""
    return 1 + any(mark in line for mark in ",;\t\0") if line.strip(",;\t ") else 0


def _needs_sifting(first_column: Column, header: Header) -> bool:
    """Whether a row may be empty, a comment, or the header again."""
    heading = header.cells[0].strip()
    initials = np.ones(256, bool)
    initials[ord("$") : ord("~")] = False
    initials[list(heading.encode()[:1])] = True
    return any(cell in ("", heading) or cell[0] == "#" for cell in map(str.strip, first_column.starting_with(initials)))


def _is_comment(row: list[str], width: int) -> bool:
    """An id may start with # too, but then it is in a full row."""
    return row[0].startswith("#") and (not any(row[1:]) or (row[0].startswith("# ") and len(row) != width))


def text_fault(line: str) -> str | None:
    if line == TOO_LONG:
        return PAST_LIMIT
    return NOT_TEXT if "\0" in line or UNDECODABLE in line else None
