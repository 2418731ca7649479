"""The store's clock."""

import time


class Clock:
    """Starts from the time of day, or from where the store left off if that is later, and then ignores it.

    A Raspberry Pi has no clock battery, so the time of day may jump by years at any moment.
    """

    def __init__(self, not_before: float) -> None:
        self._offset = max(time.time(), not_before) - time.monotonic()

    def now(self) -> float:
        """In whole milliseconds, which a recording holds exactly."""
        return round(time.monotonic() + self._offset, 3)

    def time_of_day(self, reading: float) -> float:
        return round(reading + time.time() - self.now(), 3)
