"""Splits plain delimited text into columns with numpy, making a Python string only for each different cell."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Self

import numpy as np

from drivers.readings import Integers

WORD = 8  # bytes
WIDEST_CELL = 8 * WORD
LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(WORD + 1)], np.uint64)


class Column:
    """Cells as indices into their `spellings`, so that each of those is parsed and checked once."""

    def __init__(self, spellings: Sequence[str], codes: Integers) -> None:
        self.spellings, self.codes = spellings, codes

    @classmethod
    def of(cls, cells: Iterable[str]) -> Self:
        index: defaultdict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, cells), np.int64)
        return cls(list(index), codes)

    def __getitem__(self, row: int) -> str:
        return self.spellings[int(self.codes[row])]

    def __len__(self) -> int:
        return len(self.codes)


def split_regular(text: str, delimiter: str, width: int, wanted: Iterable[int]) -> dict[int, Column] | None:
    """The `wanted` columns, if every line has `width` cells that need no unquoting."""
    if '"' in text or "\0" in text or delimiter == " ":
        return None
    data = text.encode() + bytes(WIDEST_CELL + WORD)
    octets = np.frombuffer(data, np.uint8)
    newline = octets == ord("\n")
    ends = np.flatnonzero(newline | (octets == ord(delimiter)))
    if len(ends) != np.count_nonzero(newline) * width or not newline[ends[width - 1 :: width]].all():
        return None
    starts = np.concatenate([[0], ends[:-1] + 1])
    spans = {at: (starts[at::width], ends[at::width] - starts[at::width]) for at in wanted}
    if any(sizes.max() > WIDEST_CELL for _, sizes in spans.values()):
        return None
    return {at: _column(data, *span) for at, span in spans.items()}


def _column(data: bytes, starts: Integers, sizes: Integers) -> Column:
    """A cell that fits one machine word is compared as a number."""
    word_at = np.ndarray(len(data) - WORD, "<u8", data, strides=1)
    offsets = range(0, max(sizes.max(), 1), WORD)
    words = [word_at[starts + offset] & LOW_BYTES[np.clip(sizes - offset, 0, WORD)] for offset in offsets]
    if len(words) == 1:
        different, codes = np.unique(words[0], return_inverse=True)
        return Column(_strings(different[:, None]), codes)
    return Column.of(_strings(np.stack(words, axis=1)))


def _strings(words: np.typing.NDArray[np.uint64]) -> list[str]:
    return b"\n".join(words.view(f"S{words.shape[1] * WORD}").ravel().tolist()).decode().split("\n")
