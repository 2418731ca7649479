"""The bytes of a file or of standard input, unpacked if they are gzip."""

import gzip
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import BinaryIO

from motemap.drivers.errors import InputError, RowError
from motemap.drivers.limits import MAX_COMPRESSION, UNPACKED_ALLOWANCE

Pathname = str | os.PathLike[str]
Progress = Callable[[int], object]  # takes the number of bytes just read
CHUNK = 1 << 19
GZIP = b"\x1f\x8b"


class _CountingReader:
    """The `head` already read from a file, and then the rest. It counts the bytes, since a pipe cannot seek or tell."""

    def __init__(self, head: bytes, file: BinaryIO, progress: Progress | None) -> None:
        self._head, self._file, self._progress = head, file, progress
        self.position = 0

    def read(self, size: int) -> bytes:
        data, self._head = self._head[:size], self._head[size:]
        data += self._file.read(size - len(data))
        self.position += len(data)
        if self._progress:
            self._progress(len(data))
        return data

    def seek(self, offset: int) -> int:
        raise NotImplementedError


def read_chunks(path: Pathname, progress: Progress | None = None) -> Iterator[bytes]:
    """`-` is standard input. Raises InputError, which does not name the file."""
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            head = file.read(len(GZIP))
            packed = _CountingReader(head, file, progress)
            stream = gzip.GzipFile(fileobj=packed, mode="rb") if head == GZIP else packed
            unpacked = 0
            while chunk := stream.read(CHUNK):
                unpacked += len(chunk)
                if unpacked > UNPACKED_ALLOWANCE + MAX_COMPRESSION * packed.position:
                    raise InputError(f"it unpacks to over {MAX_COMPRESSION} times its size, which is the limit")
                yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip file is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from None


def file_name(path: object) -> str:
    return "standard input" if path == "-" else str(path)


@contextmanager
def errors_in(path: object) -> Iterator[None]:
    """Put the name of a file, or of a table in memory, before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file_name(path)}{',' if isinstance(error, RowError) else ':'} {error}") from None
