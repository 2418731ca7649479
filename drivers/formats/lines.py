"""Lines of `tx,rx,rssi`, or of JSON."""

import re
from collections.abc import Sequence
from itertools import groupby

from drivers.columns import to_batch
from drivers.decoder import Message, TextDecoder
from drivers.formats.json import Json
from drivers.grid import Rows, split_regular
from drivers.readings import Batch
from drivers.text import split_lines

LINE = re.compile(r"[^,{]+,[^,]+,\s*-?[\d.]+\s*")
JSON_START = re.compile(r"\s*(\{|\[\s*[{\]])")


class Lines(Json):
    @staticmethod
    def recognizes(lines: Sequence[str]) -> bool:
        """A first row of three words is the header of some other table, whose columns may be in any order."""
        is_other_header = lines[0].count(",") == 2 and not LINE.fullmatch(lines[0]) and "{" not in lines[0]
        return not is_other_header and 2 * sum(bool(LINE.fullmatch(line)) for line in lines) >= len(lines)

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
        columns = split_regular(text, ",", 3) or self._sift(text)
        rows = Rows(dict(zip(("tx", "rx", "rssi"), columns, strict=True)), range(len(columns[0])))
        return to_batch(rows, lambda _, cause: self.rejected.append(cause))

    def _sift(self, text: str) -> list[list[str]]:
        cells = []
        for line in split_lines(text):
            if line.count(",") == 2 and '"' not in line:
                cells += line.split(",")
            else:
                self.reject_line(line, "is not tx,rx,rssi")
        return [cells[column::3] for column in range(3)]
