"""A trace file and standard input, each read once to its end."""

from motemap.drivers.errors import InputError
from motemap.drivers.files import read_chunks
from motemap.drivers.transports.base import Stream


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
            self.pump(0)
        except OSError as error:
            raise InputError(f"standard input cannot be read: {error.strerror}") from None

    def can_reopen(self) -> bool:
        return False
