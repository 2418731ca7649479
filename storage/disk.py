"""The space on a disk that is left to the store. Recordings and backups stay out of it."""

import shutil
from pathlib import Path

RESERVE_BYTES = 256_000_000


def reserve(folder: Path) -> int:
    return min(RESERVE_BYTES, shutil.disk_usage(folder).total // 4)


def spare(folder: Path) -> int:
    """The free bytes beyond the reserve. Negative if the reserve is already in use."""
    return shutil.disk_usage(folder).free - reserve(folder)
