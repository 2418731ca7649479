"""A table of readings or links, with a header."""

import logging
import re
from collections.abc import Sequence

from motemap.drivers.decoder import TextDecoder
from motemap.drivers.errors import InputError, quote
from motemap.drivers.readings import Batch
from motemap.drivers.screening import Options
from motemap.drivers.tables.header import Header, Schema, match_header, split_cells
from motemap.drivers.tables.parser import TableParser, raise_at_line
from motemap.drivers.tables.readings import READINGS, VALUE_COLUMNS, to_batch
from motemap.drivers.tables.rows import Rows

log = logging.getLogger(__name__)

START_OF_A_LEVEL = re.compile(r"-(\d|1[0-2])?")


def has_header(lines: Sequence[str], schema: Schema) -> bool:
    try:
        return any(match_header(line, schema) for line in lines)
    except InputError:  # a faulty header, which the parser will report with its line
        return True


class TableDecoder(TextDecoder[Options]):
    """A table that a program captured: a bad row is counted and skipped."""

    schema = READINGS
    refuses_bad_rows = False

    def prepare(self) -> None:
        super().prepare()
        self.strict = self.refuses_bad_rows and self.origin.strict
        self.parser = TableParser(self.schema, self.reject_row, saved=self.strict)

    def decode(self, data: bytes, final: bool) -> Batch:
        batch = super().decode(data, final)
        if final:
            self.parser.finish()
        return batch

    def decode_lines(self, text: str) -> Batch:
        rows = self.parser.feed(text)
        return self.convert(rows) if rows else Batch.of()

    def convert(self, rows: Rows) -> Batch:
        return to_batch(rows, self.reject_row)

    def reject_row(self, line: int, cause: str) -> None:
        if self.strict:
            raise_at_line(line, cause)
        self.rejected.append(f"line {line}: {cause}")


class Csv(TableDecoder):
    """A user's table: in a file, a bad row is an error."""

    refuses_bad_rows = True

    @staticmethod
    def recognizes(lines: Sequence[str]) -> bool:
        return has_header(lines, READINGS)

    def decode(self, data: bytes, final: bool) -> Batch:
        batch = super().decode(data, final)
        if final and (header := self.parser.header):
            _warn_of_missed_levels(header)
        return batch

    def is_whole(self, fragment: str) -> bool:
        """Editors leave out the last line ending, so only missing cells or a level such as -6 mark a cut."""
        if not self.origin.saved or not (header := self.parser.header):
            return self.origin.saved
        cells = split_cells(fragment, header.delimiter)
        ends_in_level = header.columns.get("rssi") == len(cells) - 1
        cut_level = ends_in_level and START_OF_A_LEVEL.fullmatch(cells[-1])
        ends_quoted_cell = fragment.count('"') % 2 == 1  # which began on an earlier line
        return ends_quoted_cell or (len(cells) >= len(header.cells) and not cut_level)


def _warn_of_missed_levels(header: Header) -> None:
    unused = [cell for at, cell in enumerate(header.cells) if at not in header.columns.values() and cell.strip()]
    if unused and not VALUE_COLUMNS & header.columns.keys():
        names = ", ".join(map(quote, unused[:5]))
        log.warning("No column is called rssi, lqi or range, so the rows are connectivity only. Not used: %s", names)
