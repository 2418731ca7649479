"""Blocks that cannot be read. Each is skipped and left as it is, so that the rest of the store stays in use."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from motemap.drivers.readings import InputError


class DamagedBlock(InputError):
    pass


class Damage:
    """The damaged blocks that this process has met. Any thread may add to it."""

    def __init__(self) -> None:
        self._times: dict[tuple[str, int], float] = {}

    @contextmanager
    def skipping(self, table: str, row: int, when: float) -> Iterator[None]:
        """Wraps the reading of one row. A `DamagedBlock` is recorded and suppressed."""
        try:
            yield
        except DamagedBlock:
            self._times[table, row] = when

    def __contains__(self, table_and_row: tuple[str, int]) -> bool:
        return table_and_row in self._times

    def forget(self, table: str, row: int) -> None:
        self._times.pop((table, row), None)

    def summary(self) -> str | None:
        if not (times := sorted(self._times.copy().values())):
            return None
        first = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(times[0]))
        blocks = f"{len(times)} damaged blocks, the oldest" if times[1:] else "a damaged block"
        return f"{blocks} from {first}"

    def report(self) -> str | None:
        advice = "the disk may be failing, and `motemap backup` copies all that is sound"
        return (summary := self.summary()) and f"the store is read without {summary}; {advice}"
