"""How far each `file` source has been read, so that a restart stores none of its readings again.

A file is known by its first bytes, not by its name: one that has grown or been moved goes on where it left off, and
another one under the same name is read whole. The bookmark is committed with the readings that it counts.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from motemap.drivers.readings import Batch
from motemap.drivers.settings import Source
from motemap.storage.database import Database, get_state

HEAD_BYTES = 1 << 20
KEY = "files"


@dataclass
class _Bookmark:
    digest: str
    head_bytes: int
    stored: int  # readings, by earlier runs
    read: int = 0


class Bookmarks:
    def __init__(self, sources: Sequence[Source], database: Database) -> None:
        self._paths = {source.label: source.file for source in sources if source.file}
        self._bookmarks: dict[str, _Bookmark | None] = {}
        with database.reading() as connection:
            self._earlier: dict[str, list[int]] = get_state(connection, KEY, {})  # digest: its bytes, and readings
        self._marks = dict(self._earlier)

    def unread(self, source: str, batch: Batch) -> tuple[Batch, dict[str, object]]:
        """The part of a source's next batch that no earlier run has stored, and the state to commit with it."""
        if source in self._paths and source not in self._bookmarks and len(batch):
            self._bookmarks[source] = self._find(self._paths[source])
        if not (bookmark := self._bookmarks.get(source)):
            return batch, {}
        old, bookmark.read = max(bookmark.stored - bookmark.read, 0), bookmark.read + len(batch)
        if old >= len(batch):
            return Batch.of(), {}
        self._marks[bookmark.digest] = [bookmark.head_bytes, bookmark.read]
        return batch.select(slice(old, None)).renamed(batch.nodes), {KEY: self._marks}

    def _find(self, path: str) -> _Bookmark | None:
        """None for a pipe or a device, which gives nothing twice."""
        if os.path.isfile(path):
            with suppress(OSError), open(path, "rb") as file:
                head = file.read(HEAD_BYTES)
                stored = [count for digest, (size, count) in self._earlier.items() if _digest(head[:size]) == digest]
                return _Bookmark(_digest(head), len(head), max(stored, default=0))
        return None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
