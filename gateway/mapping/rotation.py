"""Keeps a growing file from filling its disk: it is cut into numbered parts, which are compressed and at last deleted.

`trace.csv` becomes `trace.part-20260101120000.csv`, by the time in UTC, and then that with `.gz`. The parts take no
more space than they leave free, and none of the store's reserve.
"""

import errno
import gzip
import logging
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from motemap.gateway.problems import Problems
from motemap.storage import disk

log = logging.getLogger(__name__)

PARTS_IN_RESERVE = 16
CHUNK = 1 << 20


def parts(path: Path) -> dict[int, Path]:
    """By number, the oldest first. A part whose compression was cut short is there in its plain form."""
    name = re.compile(rf"{re.escape(path.stem)}\.part-(\d{{14}}){re.escape(path.suffix)}(\.gz)?")
    files = sorted(path.parent.iterdir(), reverse=True)
    return dict(sorted({int(match[1]): file for file in files if (match := name.fullmatch(file.name))}.items()))


def in_order(names: Sequence[str]) -> Iterator[str]:
    """Each file once, after its parts. A part is looked up when its turn comes, since a service may be adding more."""
    paths = [Path(name) for name in names]
    implied = {part for path in paths for part in parts(path).values()}
    for path in (path for path in paths if path not in implied):
        last = 0
        while later := [(number, part) for number, part in parts(path).items() if number > last]:
            last, part = later[0]
            yield str(part)
        yield str(path)


class Rotation:
    def __init__(self, path: Path, problems: Problems) -> None:
        self._path, self._problems = path, problems
        self._worker: threading.Thread | None = None

    def make_room(self, size: int) -> None:
        """Call it before appending so many bytes. Raises OSError if the disk has no room to spare."""
        folder = self._path.parent
        if self._path.exists() and self._path.stat().st_size >= disk.reserve(folder) // PARTS_IN_RESERVE:
            number = max(int(time.strftime("%Y%m%d%H%M%S", time.gmtime())), max(parts(self._path), default=0) + 1)
            self._path.rename(self._path.with_stem(f"{self._path.stem}.part-{number}"))
            self._tidy_soon()
        if disk.spare(folder) < size + disk.reserve(folder) // PARTS_IN_RESERVE:  # early, so that nothing is missed
            self._tidy_soon()
        _check_room(folder, size)

    def tidy(self) -> None:
        with self._problems.watch("rotation", OSError, f"Cannot compress or delete the parts of {self._path}"):
            try:
                for part in parts(self._path).values():
                    if part.suffix == self._path.suffix:
                        _compress(part)
            finally:
                self._delete_oldest()

    def _tidy_soon(self) -> None:
        """In a thread, since compressing would hold up ingestion."""
        if not (self._worker and self._worker.is_alive()):
            self._worker = threading.Thread(target=self.tidy, name="rotation", daemon=True)
            self._worker.start()

    def _delete_oldest(self) -> None:
        folder, sizes = self._path.parent, {part: part.stat().st_size for part in parts(self._path).values()}
        total, headroom = sum(sizes.values()), 2 * disk.reserve(folder) // PARTS_IN_RESERVE
        for part, size in sizes.items():
            if disk.spare(folder) >= max(total, headroom):
                break
            part.unlink()
            log.info("Deleted %s, to keep space free", part)
            total -= size


def _compress(part: Path) -> None:
    draft = part.with_name(f"{part.name}.tmp")
    try:
        with part.open("rb") as plain, draft.open("wb") as file:
            with gzip.GzipFile(part.name, "wb", 6, file) as packed:
                while chunk := plain.read(CHUNK):
                    _check_room(part.parent, 0)
                    packed.write(chunk)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(f"{part}.gz")
        part.unlink()
    finally:
        draft.unlink(missing_ok=True)


def _check_room(folder: Path, size: int) -> None:
    if disk.spare(folder) < size:
        raise OSError(errno.ENOSPC, "the disk is nearly full, and what is left is kept for the store")
