"""What is wrong just now. Each problem is logged when it begins and when it ends, never while it lasts."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)


class Problems:
    def __init__(self) -> None:
        self._current: dict[str, str] = {}

    def set(self, part: str, sentence: str) -> None:
        if self._current.get(part) != sentence:
            log.error("%s", sentence)
        self._current[part] = sentence

    def clear(self, part: str) -> None:
        if self._current.pop(part, None):
            log.info("Recovered: %s", part)

    @contextmanager
    def watch(self, part: str, kind: type[Exception] | tuple[type[Exception], ...], lead: str) -> Iterator[None]:
        """An error of this kind in the block is a problem until the block next succeeds."""
        try:
            yield
        except kind as error:
            self.set(part, f"{lead}: {error}")
        else:
            self.clear(part)

    def current(self) -> dict[str, str]:
        return self._current.copy()
