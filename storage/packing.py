"""The stored form of a table of numbers about named nodes. It is part of the schema: change it only by a migration.

A zlib stream holds one MessagePack array: the node ids, the column names, their NumPy types and the numbers. Every
number takes eight bytes. They are laid out by column, and within a column by byte position, which compresses well.
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from motemap.storage.damage import DamagedBlock

MAX_UNPACKED_BYTES = 1 << 30

_decode = msgspec.msgpack.Decoder(tuple[list[str], list[str], list[str], memoryview]).decode


def pack(nodes: Sequence[str], columns: Mapping[str, NDArray[Any]]) -> bytes:
    numbers = np.frombuffer(b"".join([column.tobytes() for column in columns.values()]), np.uint8)
    by_position = numbers.reshape(len(columns), -1, 8).transpose(0, 2, 1).tobytes()
    types = [column.dtype.str for column in columns.values()]
    return zlib.compress(msgspec.msgpack.encode((nodes, list(columns), types, by_position)), 1)


def unpack(data: bytes, limit: int = MAX_UNPACKED_BYTES) -> tuple[list[str], dict[str, Any]]:
    try:
        nodes, names, types, by_position = _decode(zlib.decompressobj().decompress(data, limit))
        numbers = np.frombuffer(by_position, np.uint8).reshape(len(names), 8, -1).transpose(0, 2, 1).copy()
        return nodes, {name: row.view(kind).ravel() for name, kind, row in zip(names, types, numbers, strict=True)}
    except (zlib.error, ValueError, TypeError, msgspec.MsgspecError) as error:
        raise DamagedBlock(f"a block of readings is damaged ({error})") from error


def inflate(data: bytes) -> bytes:
    """The content of any stored block, checked against zlib's checksum."""
    try:
        return zlib.decompress(data)
    except zlib.error as error:
        raise DamagedBlock(f"a block is damaged ({error})") from error
