"""Lines of `tx,rx,rssi`, or of JSON."""

import re
from collections.abc import Sequence
from itertools import groupby

from motemap.drivers.decoder import Message, TextDecoder
from motemap.drivers.formats.json import Json
from motemap.drivers.readings import Batch
from motemap.drivers.tables.parser import split_columns
from motemap.drivers.tables.readings import to_batch
from motemap.drivers.tables.rows import Rows
from motemap.drivers.text import split_lines

LINE = re.compile(r"[^,{]+,[^,]+,\s*-?[\d.]+\s*")
JSON_START = re.compile(r"\s*(\{|\[\s*[{\]])")


class Lines(Json):
    @staticmethod
    def recognizes(lines: Sequence[str]) -> bool:
        """Not if the first line is three words: that is a header, and its columns may be in any order."""
        good = [bool(LINE.fullmatch(line) or (JSON_START.match(line) and '"rx"' in line)) for line in lines]
        return (good[0] or lines[0].count(",") != 2) and 2 * sum(good) >= len(lines)

    def decode_lines(self, text: str) -> Batch:
        if "{" not in text:
            return self._decode_plain(text)
        runs = groupby(split_lines(text), lambda line: bool(JSON_START.match(line)))
        decode = {True: super().decode_lines, False: self._decode_plain}
        return Batch.join([decode[is_json]("\n".join(lines) + "\n") for is_json, lines in runs])

    def decode_messages(self, messages: Sequence[Message]) -> Batch:
        runs = groupby(messages, lambda message: bool(JSON_START.match(message.payload[:64].decode("latin-1"))))
        decode = {True: Json.decode_messages, False: TextDecoder.decode_messages}
        return Batch.join([decode[is_json](self, list(run)) for is_json, run in runs])

    def _decode_plain(self, text: str) -> Batch:
        if '"' in text or not (columns := split_columns(text, ",", 3, range(3))):
            good = "".join(f"{line}\n" for line in split_lines(text) if self._accept(line))
            columns = split_columns(good, ",", 3, range(3))
        if not columns:
            return Batch.of()
        tx, rx, rssi = columns
        rows = Rows({"tx": tx, "rx": rx, "rssi": rssi}, range(len(tx.codes)))
        return to_batch(rows, lambda _, cause: self.rejected.append(cause))

    def _accept(self, line: str) -> bool:
        """Whether the line has three cells and no quotes. If not, it is rejected."""
        if line.count(",") == 2 and '"' not in line:
            return True
        self.reject_line(line, "is not tx,rx,rssi")
        return False
