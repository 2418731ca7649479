"""When the embedded Mosquitto is to save its queues, which it otherwise does only every five minutes.

While the store takes no readings, the queue is their only copy. Afterwards a saved queue would bring them again, so
the saves go on until it has stopped shrinking. At other times there are none, which spares an SD card.
"""

from math import inf

PERIOD_SECONDS = 2
BYTES_PER_SECOND = 100_000  # a save writes the whole queue, so a long one is saved less often


class SaveSchedule:
    def __init__(self) -> None:
        self._saved_at = -inf
        self._draining = True  # as a start may find a saved queue
        self._sizes: list[int] = []  # before each save of this drain

    def due(self, now: float, size: int, *, stalled: bool) -> bool:
        """`size` is that of the last save, in bytes."""
        if stalled:
            self._draining, self._sizes = True, []
        period = max(PERIOD_SECONDS, size / BYTES_PER_SECOND) if stalled else PERIOD_SECONDS
        if not self._draining or now - self._saved_at < period:
            return False
        if not stalled:
            # The first size is from before the drain, and says nothing of it.
            self._draining = len(self._sizes) < 2 or size < self._sizes[-1]
            self._sizes.append(size)
        self._saved_at = now
        return self._draining
