"""A trace of all that the service stored, with its solves marked, from which a replay repeats the run exactly.

It is a CSV file of readings. Comment lines tell where the service started and where it took each window.
"""

import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import repeat
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from motemap.drivers.errors import InputError
from motemap.drivers.files import Progress, errors_in, read_chunks
from motemap.drivers.formats import make_decoder
from motemap.drivers.limits import MAX_LINE
from motemap.drivers.readings import NO_CHANNEL, Batch, Floats
from motemap.drivers.tables import write_table
from motemap.drivers.tables.readings import HEADINGS
from motemap.gateway.mapping.rotation import Rotation
from motemap.gateway.problems import Problems
from motemap.storage.journal import Entry

HEADER = "time,tx,rx,rssi,channel,count,spread,lqi,range,link\n"
START = "# motemap started\n"
CONTINUED = "# motemap continued\n"  # begins a file that follows on from another
SOLVE = "# solve "
OPENING = re.compile(f"time,tx,rx,[a-z,]+\n({START}|{CONTINUED})".encode())


class Solved(NamedTuple):
    time: float


class Restarted(NamedTuple):
    pass


class Recorder:
    """Appends to the file. A failure is reported in the health, and does not stop the service."""

    def __init__(self, path: Path, header: str, problems: Problems) -> None:
        self._path, self._header, self._problems = path, header, problems
        self._opening = START  # to write before the next rows
        self._rotation = Rotation(path, problems)

    @classmethod
    def open(cls, path: Path, problems: Problems) -> Self:
        """Creates the file, or checks that it holds a recording."""
        try:
            with path.open("a+b") as file:
                file.seek(0)
                header = file.readline(100).decode(errors="replace")
        except OSError as error:
            raise InputError(f"record: cannot write {path}: {error.strerror}") from error
        if header and not is_recording(path):
            raise InputError(f"record: {path} holds something other than a recording; name another file")
        return cls(path, header, problems)

    def readings(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self._header = self._header or HEADER
            if (heading := HEADINGS[entry.batch.measure]) in (columns := self._header.strip().split(",")):
                self._append(_rows(entry, columns))
            else:
                self._problems.set("measure", f"{self._path} has no column for {heading}; record to a new file")

    def solve(self, time: float) -> None:
        if self._header:
            self._append(f"{SOLVE}{time!r}\n")

    def _append(self, text: str) -> None:
        opening, self._opening = self._opening, START  # which stays if this write fails
        with self._problems.watch("recording", OSError, f"Cannot record to {self._path}"):
            self._rotation.make_room(len(text))
            with self._path.open("a+b") as file:
                if not (size := file.seek(0, os.SEEK_END)):  # new, or rotated away
                    opening = self._header + (opening or CONTINUED)
                elif opening:
                    file.seek(max(0, size - MAX_LINE))
                    file.truncate(file.tell() + file.read().rfind(b"\n") + 1)  # a line that a crash cut short
                file.write((opening + text).encode())
            self._opening = ""


def _rows(entry: Entry, columns: Sequence[str]) -> str:
    batch, text = entry.batch, io.StringIO()
    tx, rx = ([batch.nodes[number] for number in column.tolist()] for column in (batch.tx, batch.rx))
    channels = [None if channel == NO_CHANNEL else channel for channel in batch.channel.tolist()]
    cells: dict[str, Iterable[object]] = {"time": repeat(entry.time), "tx": tx, "rx": rx, "channel": channels}
    numbers = {HEADINGS[batch.measure]: batch.value, "count": batch.readings, "spread": batch.spread}
    cells |= {name: _plain_numbers(column) for name, column in numbers.items()}
    write_table(text, None, zip(*(cells.get(name, repeat(None)) for name in columns), strict=False))
    return text.getvalue()


def _plain_numbers(column: Floats) -> list[float]:
    """As integers if all are whole, so that they are written without `.0`."""
    whole = np.all((column == np.rint(column)) & (np.abs(column) < 2**53))
    numbers: list[float] = (column.astype(np.int64) if whole else column).tolist()
    return numbers


def is_recording(path: str | Path) -> bool:
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    with errors_in(path), closing(read_chunks(path)) as chunks:  # type: ignore[type-var]
        return bool(OPENING.match(next(chunks, b"")))


def read_recording(path: str, progress: Progress) -> Iterator[Batch | Solved | Restarted]:
    decoder, unended = make_decoder("csv"), b""
    with errors_in(path):
        for chunk in read_chunks(path, progress):
            text, newline, unended = (unended[-MAX_LINE:] + chunk).rpartition(b"\n")
            first, *marked = (b"\n" + text + newline).split(b"\n# ")
            yield decoder.feed(first[1:] + b"\n")
            for piece in marked:
                mark, _, rows = piece.partition(b"\n")
                yield from _parse_mark(f"# {mark.decode(errors='replace')}\n")
                yield decoder.feed(rows + b"\n")


def _parse_mark(mark: str) -> Iterator[Solved | Restarted]:
    if mark == START:
        yield Restarted()
    elif mark.startswith(SOLVE):
        time = mark.removeprefix(SOLVE).strip()
        if not time.replace(".", "", 1).isdecimal():
            raise InputError(f"the mark {mark.strip()[:40]!r} has no time")
        yield Solved(float(time))
