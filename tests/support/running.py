"""A program that runs until it is interrupted, and what it has printed so far."""

import os
import subprocess
from contextlib import contextmanager, suppress

from tests.support.waiting import DEADLINE, until


@contextmanager
def running(arguments, terminal=False):
    """Gives a function that waits for some words on standard output, and returns all that has come."""
    reader, writer = os.openpty() if terminal else os.pipe()
    os.set_blocking(reader, False)
    screen = {"TERM": "xterm", "COLUMNS": "100", "LINES": "24"}
    process = subprocess.Popen(arguments, stdout=writer, env=os.environ | screen)
    output = bytearray()

    def read():
        with suppress(BlockingIOError):
            output.extend(os.read(reader, 65536))
        return output.decode(errors="replace")

    def printed(words):
        until(lambda: words in read(), read)
        return read()

    try:
        yield printed
    finally:
        process.terminate()
        process.wait(DEADLINE)
        os.close(reader)
        os.close(writer)
