"""A trace file and standard input, each read once to its end."""

import os
import select

from drivers.errors import InputError
from drivers.files import CHUNK, read_chunks
from drivers.transports.base import POLL_S, Stream


class TraceFile(Stream):
    def read(self) -> None:
        for chunk in read_chunks(self.source.file or ""):
            self.report("connected")
            self.put(chunk, len(chunk))
            if self.stopping.is_set():
                return

    def can_reopen(self) -> bool:
        return not self.received


class StandardInput(Stream):
    def read(self) -> None:
        self.report("connected")
        try:
            self._pump()
        except OSError as error:
            raise InputError(f"standard input cannot be read: {error.strerror}") from None

    def _pump(self) -> None:
        last_round = False
        while not last_round:
            last_round = self.stopping.is_set()
            if select.select([0], [], [], 0 if last_round else POLL_S)[0]:
                if not (data := os.read(0, CHUNK)):
                    return
                self.put(data, len(data))

    def can_reopen(self) -> bool:
        return False
