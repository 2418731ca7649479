"""Lines of delimited text to columns of cells, with no I/O.

`numpy.loadtxt` splits a block of lines. It takes only rows of one length and does not say which line each came from,
so a block with anything else in it goes row by row through `csv.reader`.
"""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from typing import NoReturn

import numpy as np

from motemap.drivers.errors import InputError, RowError, quote
from motemap.drivers.limits import MAX_LINE, MAX_TITLE_LINES
from motemap.drivers.tables.cells import unescape
from motemap.drivers.tables.header import Header, Schema, match_header, split_cells
from motemap.drivers.tables.rows import Column, Rows, new_index
from motemap.drivers.text import TOO_LONG, UNDECODABLE, split_lines

Reject = Callable[[int, str], None]  # takes the number of a bad row, and the cause


def raise_at_line(line: int, cause: str) -> NoReturn:
    raise RowError(f"line {line}: {cause}")


def split_columns(text: str, delimiter: str, width: int, recurring: Iterable[int]) -> list[Column] | None:
    """None unless each line has `width` cells. Only the `recurring` columns are worth dictionary-encoding."""
    if not text.strip():  # loadtxt would warn
        return None
    indexes = {at: new_index() for at in recurring}
    dtype = [(str(at), np.int64 if at in indexes else object) for at in range(width)]
    converters: dict[int | str, Callable[[str], int]] = {at: index.__getitem__ for at, index in indexes.items()}
    try:
        table = np.loadtxt(io.StringIO(text), dtype, None, delimiter, converters, quotechar='"', ndmin=1)
    except ValueError:
        return None
    columns = [
        Column(list(indexes[at]), cells) if at in indexes else Column(cells.tolist(), np.arange(len(table)))
        for at, cells in enumerate(table[name] for name, _ in dtype)
    ]
    quote_left_open = str(columns[-1].cell(-1)).endswith("\n")
    return columns if len(table) == text.count("\n") and not quote_left_open else None


class TableParser:
    """Skips titles, empty rows, comments and repeats of the header.

    A `saved` table is a whole file from an editor or a spreadsheet: its rows may leave out empty cells at their end,
    and its quoted cells may span lines. In a captured stream both are signs of damage.
    """

    def __init__(self, schema: Schema, reject: Reject = raise_at_line, *, saved: bool = True) -> None:
        self.header: Header | None = None
        self._schema = schema
        self._reject = reject
        self._saved = saved
        self._line = 0  # the number of the last line that was consumed
        self._open_row = ""  # lines that wait for a closing quote
        self._best_guess = (1, "")  # the line to quote if no header is found

    def feed(self, text: str) -> Rows:
        """`text` is whole lines."""
        text, self._open_row = self._open_row + text, ""
        if not self.header:
            text = self._find_header(text)
        if not (header := self.header) or not text:
            return Rows({}, ())
        return self._read_block(text, header) or self._read_rows(split_lines(text), header)

    def finish(self) -> None:
        if self._open_row:
            self._reject(self._line + 1, "a quote is opened and never closed")
        if not self.header:
            self._reject_header()

    def _find_header(self, text: str) -> str:
        """Returns the text below the header."""
        lines = split_lines(text)
        for number, line in enumerate(lines, 1):
            self._line += 1
            try:
                self.header = match_header(line, self._schema)
            except InputError as error:
                self._reject(self._line, str(error))
            if self.header:
                return "\n".join([*lines[number:], ""])
            if _header_score(line) > _header_score(self._best_guess[1]):
                self._best_guess = (self._line, line)
            if self._line % MAX_TITLE_LINES == 0 or line == TOO_LONG:
                self._reject_header()
        return ""

    def _reject_header(self) -> None:
        number, line = self._best_guess
        found = quote(line) if line else "an empty file"
        self._reject(number, text_fault(line) or f"expected a header with the columns {self._schema}, found {found}")

    def _read_block(self, text: str, header: Header) -> Rows | None:
        """None unless every line is one full row of data."""
        if header.delimiter == " " or "\0" in text or ('"' in text and ' "' in text):
            return None  # loadtxt skips no spaces, between aligned cells or before a quote, and takes NUL for text
        recurring = [at for name, at in header.columns.items() if name != "time"]  # times seldom repeat
        columns = split_columns(text, header.delimiter, len(header.cells), recurring)
        if not columns or _may_skip_a_row(columns, header):
            return None
        first, self._line = self._line + 1, self._line + len(columns[0].codes)
        return Rows({name: columns[at] for name, at in header.columns.items()}, range(first, self._line + 1), unescape)

    def _read_rows(self, lines: list[str], header: Header) -> Rows:
        width, numbers, rows = len(header.cells), [], []
        for number, row in self._split(lines, header.delimiter):
            if not "".join(row).strip() or row == header.cells or _is_comment(row, width):
                continue
            if fault := self._row_fault(row, header):
                self._reject(number, fault)
            else:
                numbers.append(number)
                rows.append(row + [""] * (width - len(row)))
        columns = {name: Column.of(row[at] for row in rows) for name, at in header.columns.items()}
        return Rows(columns, numbers, unescape)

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


def _header_score(line: str) -> int:
    """How likely the line was meant as the header: 0 if empty, 1 for a title, 2 if it has cells or is not text."""
    return 1 + any(mark in line for mark in ",;\t\0") if line.strip(",;\t ") else 0


def _may_skip_a_row(columns: list[Column], header: Header) -> bool:
    """An empty row, a comment or a repeated header has a blank or a heading in one of any two columns."""
    first_two = list(header.columns.values())[:2]  # required ones, which a row of data fills
    return any(str(cell).strip() in ("", header.cells[at].strip()) for at in first_two for cell in columns[at].cells)


def _is_comment(row: list[str], width: int) -> bool:
    """An id may start with # too, but then it is in a full row."""
    return row[0].startswith("#") and (not any(row[1:]) or (row[0].startswith("# ") and len(row) != width))


def text_fault(line: str) -> str | None:
    if line == TOO_LONG:
        return f"the line is longer than the limit of {MAX_LINE:,} characters"
    return "this is not UTF-8 text; save the file as CSV UTF-8" if "\0" in line or UNDECODABLE in line else None
