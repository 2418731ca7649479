"""Splits regular delimited text into columns with numpy, and reads plain numbers and times with no Python loop."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from motemap.drivers.readings import Floats, Integers

Octets = NDArray[np.uint8]
WORD = 8  # bytes
WIDEST_CELL = 8 * WORD
FIRST_BYTES = np.tri(WIDEST_CELL + 1, WIDEST_CELL + WORD, -1, np.uint8) * 255  # row n is a mask that keeps n bytes
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # the multiplier of Fibonacci hashing
SLOT_BITS = 17
NEWLINE, QUOTE, SPACE = b'\n" '
UTC_TIMES = re.compile(rb"(?:\d{4}-\d\d-\d\d[T _]\d\d:\d\d:\d\d(?:\.\d{1,9})?Z?\0++)++")

_decode_numbers = msgspec.json.Decoder(list[float]).decode


class Column:
    """Cells as indices into their `spellings`, so that a cell which recurs is parsed and checked once."""

    def __init__(self, spellings: Sequence[str] | Octets, codes: Integers) -> None:
        """Spellings may be rows of bytes, each padded with at least one NUL, which become text only on demand."""
        self._given, self.codes = spellings, codes

    @classmethod
    def of(cls, cells: Iterable[str]) -> Self:
        index: defaultdict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, cells), np.int64)
        return cls(list(index), codes)

    @cached_property
    def spellings(self) -> Sequence[str]:
        if not isinstance(self._given, np.ndarray):
            return self._given
        return b"\n".join(_strings(self._given).tolist()).decode().split("\n")

    def starting_with(self, initials: NDArray[np.bool_]) -> Sequence[str]:
        """At least those spellings whose first byte is marked in `initials`."""
        known = isinstance(self._given, np.ndarray) and not initials[self._given[:, 0]].any()
        return () if known else self.spellings

    def numbers(self) -> Floats:
        """Of each spelling. Raises ValueError unless all are plain numbers."""
        if not isinstance(self._given, np.ndarray):
            return np.fromiter(map(float, self._given), np.float64)
        items = np.where(self._given, self._given, np.uint8(SPACE))
        items[:, -1] = ord(",")
        numbers = _decode_numbers(b"[%b]" % items.tobytes()[:-1])
        if len(numbers) != len(items):
            raise ValueError("a cell is empty, or has a comma of its own")
        return np.fromiter(numbers, np.float64, len(numbers))

    def times(self) -> Floats:
        """As `numbers`, but all may also be ISO 8601 times in UTC."""
        if not isinstance(self._given, np.ndarray) or not UTC_TIMES.fullmatch(self._given.tobytes()):
            return self.numbers()
        octets = np.where(self._given == ord("Z"), np.uint8(0), self._given)
        octets[:, len("2024-03-01")] = ord("T")
        # Through a list, because casting a long array with a bad date in it crashes numpy 2.4.
        return np.array(_strings(octets).tolist(), "datetime64[us]").view(np.int64) / 1e6

    def __getitem__(self, row: int) -> str:
        return self.spellings[int(self.codes[row])]

    def __len__(self) -> int:
        return len(self.codes)


def split_regular(text: str, delimiter: str, width: int, wanted: Iterable[int]) -> dict[int, Column] | None:
    """The `wanted` columns, if every line has `width` cells, and quotes stand only around whole cells."""
    if "\0" in text or delimiter == " ":
        return None
    data = text.encode() + bytes(WIDEST_CELL + WORD)
    octets = np.frombuffer(data, np.uint8)
    newline = octets == NEWLINE
    marks = newline | (octets == ord(delimiter))
    quotes = octets == QUOTE if '"' in text else None
    ends = np.flatnonzero(marks if quotes is None else marks & ~np.logical_xor.accumulate(quotes))
    if len(ends) != np.count_nonzero(newline) * width or not newline[ends[width - 1 :: width]].all():
        return None
    starts = np.concatenate([[0], ends[:-1] + 1])
    if quotes is not None:
        quoted = quotes[starts] & quotes[ends - 1]
        if 2 * np.count_nonzero(quoted) != np.count_nonzero(quotes):
            return None
        starts, ends = starts + quoted, ends - quoted
    sizes = ends - starts
    spans = {at: (starts[at::width].copy(), sizes[at::width].copy()) for at in wanted}
    if any(sizes.max() > WIDEST_CELL for _, sizes in spans.values()):
        return None
    return {at: _column(data, *span) for at, span in spans.items()}


def _column(data: bytes, starts: Integers, sizes: Integers) -> Column:
    """Cells are hashed a machine word at a time. One that loses its slot to another is spelt out again."""
    length = (sizes.max() // WORD + 1) * WORD
    cells = np.ndarray(len(data) - length, f"V{length}", data, strides=1)[starts].view("<u8").reshape(len(starts), -1)
    cells &= FIRST_BYTES[:, :length].view("<u8").take(sizes, axis=0)
    words = cells.T
    digest = words[0] * GOLDEN
    for word in words[1:]:
        digest = (digest ^ digest >> 32 ^ word) * GOLDEN
    slots = (digest >> 64 - SLOT_BITS).view(np.int64)
    rows, holders = np.arange(len(slots)), np.empty(1 << SLOT_BITS, np.int64)
    holders[slots] = rows
    twins = holders[slots]
    lost = np.flatnonzero(cells.take(twins, axis=0) != cells) // len(words)
    twins[lost] = lost
    spelt = np.flatnonzero(twins == rows)
    rows[spelt] = np.arange(len(spelt))
    return Column(cells.take(spelt, axis=0).view(np.uint8), rows[twins])


def _strings(octets: Octets) -> NDArray[np.bytes_]:
    return octets.view(f"S{octets.shape[1]}").ravel()
