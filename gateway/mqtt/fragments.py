"""A message in fragments, so that it passes a broker's limit on size. If one is lost, the sender repeats them all."""

import zlib
from collections.abc import Iterator

import msgspec

from motemap.drivers.errors import InputError

MOST_BYTES = 32 << 20


class Fragment(msgspec.Struct, array_like=True):
    checksum: int  # of the whole message, like the length
    length: int
    offset: int
    data: bytes


def fragments(message: bytes, size: int) -> Iterator[bytes]:
    checksum = zlib.crc32(message)
    for offset in range(0, len(message), size):
        yield msgspec.msgpack.encode(Fragment(checksum, len(message), offset, message[offset : offset + size]))


class Assembler:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def add(self, payload: bytes) -> bytes | None:
        """The message, if this fragment completes it."""
        try:
            fragment = msgspec.msgpack.decode(payload, type=Fragment)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise InputError("a message that is not a fragment of a parcel; is the edge of this version?") from None
        if fragment.offset == 0:
            self._buffer.clear()
        if fragment.offset != len(self._buffer) or fragment.offset > MOST_BYTES:
            return None
        self._buffer += fragment.data
        whole = len(self._buffer) == fragment.length and zlib.crc32(self._buffer) == fragment.checksum
        return bytes(self._buffer) if whole else None
